// Which devices a user means, by the owner's records.

import { UserError } from "../common/errors.js";
import { printable } from "../common/units.js";
import { address } from "../common/values.js";
import type { Hex } from "../protocol/bytes.js";
import type { Window } from "./final-batch.js";
import type { AnchoredRecord } from "./owner-records.js";

export const isAddress = (name: string): boolean => /^0x[0-9a-f]{40}$/i.test(name);

/** The names in lists that have commas. Undefined stands for all. */
export function namesIn(texts: string[]): string[] | undefined {
  if (texts.join() === "all") return undefined;
  const names = texts.flatMap((text) => text.split(",")).map((name) => name.trim());
  return names.filter(Boolean).map((name) => {
    try {
      return /^0x/i.test(name) ? address(name) : name;
    } catch (cause) {
      throw new UserError(`${printable(name)}: ${(cause as Error).message}`, { cause });
    }
  });
}

/** The records that stand, and those voided since the scope began: that must not hide a device. */
function inForce(records: AnchoredRecord[], { since = -Infinity }: Window): AnchoredRecord[] {
  const madeAt = new Map(records.map((record) => [record.id, record.madeAt]));
  return records.filter(
    ({ correctedBy }) => !correctedBy || (madeAt.get(correctedBy) ?? 0) >= since,
  );
}

/** Whether the owner had it in service at any moment of the window. */
function isInService(records: AnchoredRecord[], window: Window): boolean {
  const { since = -Infinity, until = Infinity } = window;
  const hadLeft = (record: AnchoredRecord) =>
    (record.type === "retired" ||
      (record.type === "revoked" && Date.parse(record.since) < since)) &&
    !record.correctedBy &&
    record.madeAt < since;
  const overlaps = (record: AnchoredRecord) =>
    record.type === "instrument" &&
    (record.from ? Date.parse(record.from) : record.madeAt) <= until &&
    (!record.until || Date.parse(record.until) > since);
  return !records.some(hadLeft) && records.some(overlaps);
}

function bySerial(fleet: { device: Hex; records: AnchoredRecord[] }[]): Map<string, Hex[]> {
  const found = new Map<string, Hex[]>();
  for (const { device, records } of fleet) {
    for (const record of records) {
      if (record.type !== "instrument") continue;
      if (!found.get(record.serial)?.push(device)) found.set(record.serial, [device]);
    }
  }
  return found;
}

/** A name is an address or a serial. With none, it is all that the owner had in service. */
export async function chooseDevices(
  names: string[] | undefined,
  window: Window,
  readFleet?: () => Promise<Map<Hex, AnchoredRecord[]>>,
): Promise<Hex[]> {
  if (names?.length === 0) throw new UserError("name at least one device");
  const serial = names?.find((name) => !isAddress(name));
  if (names && serial === undefined) return [...new Set(names.map((name) => name.toLowerCase()))];
  if (!readFleet) {
    throw new UserError(
      serial === undefined
        ? "to take all devices, name their owner"
        : `${printable(serial)} is no address or known label; to look it up as a serial, name the owner`,
    );
  }

  const fleet = [...(await readFleet())].map(([device, all]) => ({
    device,
    records: inForce(all, window),
  }));
  const serving = fleet.filter(({ records }) => isInService(records, window));
  if (!names && serving.length === 0)
    throw new UserError("the owner has attested no device for this scope");
  if (!names) return serving.map(({ device }) => device);
  const [inService, ever] = [bySerial(serving), bySerial(fleet)];
  const withSerial = (name: string) => {
    // A replacement may have taken over a serial.
    const found = inService.get(name) ?? ever.get(name);
    if (!found) throw new UserError(`the owner has no record of serial ${printable(name)}`);
    return found;
  };
  return [
    ...new Set(names.flatMap((name) => (isAddress(name) ? name.toLowerCase() : withSerial(name)))),
  ];
}
