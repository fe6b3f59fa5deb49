// What an owner says of its instruments. A record is permanent, so anything doubtful is refused.
import { UserError } from "../../common/errors.js";
import { printable } from "../../common/units.js";
import {
  type AnchoredRecord,
  describeRecord,
  type OwnerRecord,
} from "../../evidence/owner-records.js";
import type { Hex } from "../../protocol/bytes.js";
import { headingKey, readSheet } from "../sheet.js";
import { type DateOrder, looksLikeDate, orderAmong, sheetDate } from "../sheet-dates.js";
import type { Attestation } from "./attest.js";

export interface Instrument {
  device: Hex;
  serial: string;
  calibration?: string;
  from?: string;
  until?: string;
  /** In its sheet. */
  line?: number;
}

export interface SheetOptions {
  dateOrder?: DateOrder;
  ignoreColumn?: string[];
}

const COLUMNS = ["address", "serial", "calibration", "from", "until"] as const;
const RECORD_HEADING = /valid|expir|until|^from|^to$|date|due|^start|^end|^cal|cert|serial|revok/;

/** A serial number or a calibration's reference, unless a spreadsheet has spoilt it. */
export function identifier(text: string): string {
  if (/^\d([.,]\d+)?E\+\d+$/i.test(text)) {
    throw new UserError(
      "A spreadsheet has rounded it. Format the column as text, and enter the digits again.",
    );
  }
  if (/^#(#+|N\/A|[A-Z/0]+[!?])$/.test(text)) throw new UserError("That is a spreadsheet's error.");
  if (/^=.*["(]|^System\.[\w.]+(\[\]|`\d.*)$/.test(text)) {
    throw new UserError("That is a formula or a PowerShell type, rather than its value.");
  }
  if (/[\p{Cc}\p{Cf}\ufffd]/u.test(text)) {
    throw new UserError("It holds a line break, or a character that cannot be seen.");
  }
  return text.trim();
}

/** Also gives the headings of the columns that it left out. None of them can bear on a verdict. */
export async function readInstruments(
  path: string,
  { dateOrder, ignoreColumn = [] }: SheetOptions = {},
): Promise<{ instruments: Instrument[]; ignored: string[] }> {
  const { rows, otherColumns } = await readSheet(path, ignoreColumn);
  const others = otherColumns(COLUMNS);
  for (const { heading, cells } of others) {
    if (!RECORD_HEADING.test(headingKey(heading)) && !cells.some(looksLikeDate)) continue;
    const name = printable(JSON.stringify(heading));
    throw new UserError(
      `${path}: the column ${name} seems to belong in the records, but is not understood. ` +
        `Head it serial, calibration, from or until, or give --ignore-column ${name}`,
    );
  }
  const dates = rows.flatMap(({ cell }) => [cell("from") ?? "", cell("until") ?? ""]);
  const date = sheetDate(dateOrder ?? orderAmong(dates));
  const instruments = rows.map(({ address: device, line, cell }) => {
    const [serial, calibration] = [cell("serial", identifier), cell("calibration", identifier)];
    if (!serial) throw new UserError(`${path}, line ${line} has no serial`);
    return {
      device,
      line,
      serial,
      calibration,
      from: cell("from", date),
      until: cell("until", date),
    };
  });
  return { instruments, ignored: others.map(({ heading }) => heading) };
}

/** Serial numbers that differ only in case, or in how a character is encoded, are one. */
const serialKey = (serial: string): string => serial.normalize("NFKC").toUpperCase();

const contentOf = ({ serial, calibration, from, until }: Omit<Instrument, "device">): string =>
  JSON.stringify([serial, calibration, from, until]);

type Standing = Extract<AnchoredRecord, { type: "instrument" }>;
type Claim = Instrument & { id?: Hex };

const sourceOf = ({ id, line }: Claim): string =>
  id ? `record ${id} on the chain` : line ? `line ${line}` : "this record";

/** A device has one serial, and a serial has one device in service. */
function checkSerials(
  anchored: Claim[],
  fresh: Claim[],
  isInService: (device: Hex) => boolean,
): void {
  const [byDevice, bySerial] = [new Map<string, Claim[]>(), new Map<string, Claim[]>()];
  const add = (index: Map<string, Claim[]>, key: string, claim: Claim) =>
    index.get(key)?.push(claim) ?? index.set(key, [claim]);
  for (const claim of [...anchored, ...fresh]) {
    const { device, serial, id } = claim;
    const renamed = byDevice.get(device)?.find((other) => other.serial !== serial);
    if (renamed && !id) {
      throw new UserError(
        `${device} would have two serials: "${renamed.serial}" in ${sourceOf(renamed)}, and ` +
          `"${serial}" in ${sourceOf(claim)}${renamed.id ? ". If the first is wrong, give --correct" : ""}`,
      );
    }
    add(byDevice, device, claim);
    if (!isInService(device)) continue;
    const twin = bySerial.get(serialKey(serial))?.find((other) => other.device !== device);
    if (twin && !id) {
      throw new UserError(
        `serial "${serial}" would name two devices: ${twin.device} in ${sourceOf(twin)}, and ` +
          `${device} in ${sourceOf(claim)}${twin.id ? ". Withdraw that record, or revoke or retire its device" : ""}`,
      );
    }
    add(bySerial, serialKey(serial), claim);
  }
}

/**
 * The records to anchor, so that the chain says what the owner does. With `correct`, they take the
 * place of all that the chain says of these devices' instruments; without it, they add to that.
 */
export function planInstruments(
  instruments: Instrument[],
  chain: Map<Hex, AnchoredRecord[]>,
  correct = false,
): Attestation[] {
  const standing = (device: Hex) => chain.get(device)?.filter((r) => !r.correctedBy) ?? [];
  const anchored = [...chain.keys()].flatMap((device) =>
    standing(device).flatMap((r) =>
      r.type === "instrument" ? { ...(r as Standing), device } : [],
    ),
  );
  const keyOf = (claim: Instrument) => claim.device + contentOf(claim);
  const wanted = new Map(instruments.map((instrument) => [keyOf(instrument), instrument]));
  const named = new Set(instruments.map(({ device }) => device));
  const voided = new Map<Hex, Hex[]>();
  const kept = anchored.filter((claim) => {
    if (!correct || !named.has(claim.device) || wanted.has(keyOf(claim))) return true;
    voided.set(claim.device, [...(voided.get(claim.device) ?? []), claim.id]);
    return false;
  });
  for (const claim of kept) wanted.delete(keyOf(claim));
  checkSerials(kept, [...wanted.values()], (device) =>
    standing(device).every(({ type }) => type !== "revoked" && type !== "retired"),
  );

  const plan = [...wanted.values()].map(({ device, serial, calibration, from, until }) => {
    const corrects = voided.get(device);
    voided.delete(device);
    const fields = { serial, calibration, from, until, corrects };
    const record: OwnerRecord = { version: corrects ? 2 : 1, type: "instrument", ...fields };
    return { device, record } as Attestation;
  });
  for (const [device, corrects] of voided) {
    plan.push({ device, record: { version: 2, type: "withdrawn", corrects } });
  }
  return plan;
}

export const describeAttestation = ({ device, record }: Attestation): string =>
  `${device} ${describeRecord(record)}`;
