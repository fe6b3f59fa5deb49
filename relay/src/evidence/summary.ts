// Apart from entry.ts, so that the fleet page can show an entry without loading the hashes.
import type { Hex } from "../protocol/bytes.js";
import type { Entry } from "./entry.js";
import type { Measurement } from "./senml.js";

/** One line for a terminal or a table. */
export function summarise({ kind, text, hex, senml, details }: Entry): string {
  if (text !== undefined) return text;
  if (senml) {
    const show = ({ name, value, sum, unit = "" }: Measurement) =>
      `${name} ${value ?? sum ?? "unreadable"} ${unit}`;
    return senml.map((measurement) => show(measurement).trim()).join(", ");
  }
  if (kind === "reading") return hex as Hex;
  return Object.entries(details ?? {})
    .map(([name, value]) => `${name} ${value}`)
    .join(", ");
}
