import { UserError } from "../../common/errors.js";
import { printable } from "../../common/units.js";
import { address } from "../../common/values.js";
import { isAddress } from "../../evidence/devices.js";
import type { Hex } from "../../protocol/bytes.js";
import type { Session } from "../../store/session.js";

export const DEVICES_HELP =
  'addresses, labels or serials, joined by commas; or "all" that --owner has attested';

/** Puts the address in place of each name that is a label in the relay's database. */
export async function withoutLabels(session: Session, names: string[]): Promise<string[]> {
  const { devicesLabelled } = await import("../../store/enrolment.js");
  const labels = names.filter((name) => !isAddress(name));
  const labelled = await devicesLabelled(session, labels);
  return names.map((name) => {
    const found = labelled.get(name) ?? [];
    if (found.length < 2) return found[0] ?? name;
    throw new UserError(
      `${found.length} devices have the label ${printable(name)}; give their addresses`,
    );
  });
}

/** One device, by its address or by its label in the relay's database. */
export async function deviceNamed(session: Session, name: string): Promise<Hex> {
  const [found = name] = await withoutLabels(session, [name]);
  if (isAddress(found)) return found;
  throw new UserError(`${printable(name)} is no address or known label`);
}

/** What starts as an address must be one, so that a mistyped one is not taken for a label. */
export const addressOrLabel = (text: string): string => (/^0x/i.test(text) ? address(text) : text);
