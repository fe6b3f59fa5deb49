// Readings as CSV, for spreadsheets. An audit cannot check this form.
import { stringify } from "csv-stringify/sync";
import { summarise } from "../evidence/entry.js";
import { entriesOf } from "../evidence/export.js";
import type { FinalBatch, Range } from "../evidence/final-batch.js";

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
