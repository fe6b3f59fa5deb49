// Export files. docs/auditors/proofs.md describes both formats.
import { stringify } from "csv-stringify/sync";
import { type Entry, entryOf, summarise } from "./entry.js";
import { type FinalBatch, hashesOf, type Range } from "./final-batch.js";

export const EXPORT_FORMAT = "etch-export/1";

export function entriesOf(batch: FinalBatch, { from = 0, to = Infinity }: Range = {}): Entry[] {
  const start = Math.max(from, batch.first);
  return batch.leaves
    .slice(start - batch.first, Math.max(0, to - batch.first + 1))
    .map((leaf, i) => entryOf(batch.anchor.device, batch.stream, start + i, leaf));
}

/**
 * A batch as JSON Lines. Its first line lists each leaf's hash, which lets an audit name the
 * very reading that was altered, and check a batch of which it has only a part.
 */
export function exportLines(batch: FinalBatch, range?: Range): string {
  const hashes = Buffer.concat(hashesOf(batch)).toString("base64");
  const lines = [{ format: EXPORT_FORMAT, ...batch.anchor, hashes }, ...entriesOf(batch, range)];
  return lines.map((line) => `${JSON.stringify(line)}\n`).join("");
}

const COLUMNS = "device,stream,index,kind,time,uptime_ms,name,value,unit,transaction";

/** The byte-order mark makes spreadsheets read the file as UTF-8. */
export const CSV_HEADER = `\ufeff${COLUMNS}\r\n`;

/** A row for each leaf, or for each measurement of a SenML reading. */
export function exportRows(batch: FinalBatch, range?: Range): string {
  const rows = entriesOf(batch, range).flatMap((entry) => {
    const { device, stream, index, kind, time, uptimeMs, senml } = entry;
    const measurements = senml ?? [{ name: "", value: summarise(entry) }];
    return measurements.map(({ name, value, sum, unit }) => [
      ...[device, stream, index, kind, time, uptimeMs, asText(name)],
      ...[typeof value === "string" ? asText(value) : `${value ?? sum}`, asText(unit ?? "")],
      batch.anchor.transaction,
    ]);
  });
  return stringify(rows, { record_delimiter: "windows", quoted_match: /[\r\n]/ });
}

/** Keeps a spreadsheet from running text as a formula. A plain number stays a number. */
export function asText(cell: string): string {
  return /^[\s=+\-@]/.test(cell) && !/^[+-]?\d+(\.\d+)?$/.test(cell) ? `'${cell}` : cell;
}
