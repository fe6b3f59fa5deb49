import { UserError } from "../../common/errors.js";
import * as parse from "../../common/parse.js";
import type { Hex } from "../../protocol/bytes.js";
import type { Enrolment } from "../../store/enrolment.js";
import { readSheet } from "../sheet.js";

const MAX_LABEL_LENGTH = 200;

export function label(text: string): string {
  if (text.length > MAX_LABEL_LENGTH)
    throw new UserError(`a label has at most ${MAX_LABEL_LENGTH} characters`);
  if (text.includes("\0")) throw new UserError("a label cannot hold a NUL character");
  return text.replace(/\s+/g, " ").normalize();
}

/** Every row, or an error that names the first bad one. A row may be repeated, but not contradicted. */
export async function readEnrolments(path: string): Promise<Enrolment[]> {
  const found = new Map<Hex, Enrolment & { line: number }>();
  for (const { address, line, cell } of (await readSheet(path)).rows) {
    const row = {
      address,
      line,
      label: cell("label", label) ?? cell("serial", label),
      owner: cell("owner", parse.address),
    };
    const earlier = found.get(address) ?? row;
    if (earlier.label !== row.label || earlier.owner !== row.owner) {
      throw new UserError(
        `${path}: lines ${earlier.line} and ${line} say different things of ${address}`,
      );
    }
    found.set(address, earlier);
  }
  return [...found.values()];
}
