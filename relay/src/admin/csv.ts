// Readings as CSV, for spreadsheets. An audit cannot check this form.
import { stringify } from "csv-stringify/sync";
import { summarise } from "../evidence/entry.js";
import { entriesOf } from "../evidence/export.js";
import type { FinalBatch, Range } from "../evidence/final-batch.js";
import { type Measurement, timeOf } from "../evidence/senml.js";

const COLUMNS = "device,stream,index,kind,time,uptime_ms,name,value,unit,transaction,sum,recorded";

/** The byte-order mark makes spreadsheets read the file as UTF-8. */
export const CSV_HEADER = `\ufeff${COLUMNS}\r\n`;

const cellOf = (value: Measurement["value"]): string =>
  typeof value === "string" ? asText(value) : `${value ?? ""}`;

/** A row for each leaf, or for each measurement of a SenML reading, at that measurement's time. */
export function exportRows(batch: FinalBatch, range?: Range): string {
  const rows = entriesOf(batch, range).flatMap((entry) => {
    const { device, stream, index, kind, senml } = entry;
    return (senml ?? [{ name: "", value: summarise(entry) }]).map((measurement: Measurement) => {
      const { name, value, sum, unit, unreadable } = measurement;
      const { time, uptimeMs } = measurement.time ? timeOf(measurement, entry) : entry;
      const shown = unreadable ? `unreadable in ${entry.hex}` : (value ?? sum);
      return [
        ...[device, stream, index, kind, time, uptimeMs, asText(name), cellOf(shown)],
        ...[cellOf(unit), batch.anchor.transaction, cellOf(sum), entry.time],
      ];
    });
  });
  return stringify(rows, { record_delimiter: "windows", quoted_match: /[\r\n]/ });
}

/** Keeps a spreadsheet from running text as a formula. A plain number stays a number. */
export function asText(cell: string): string {
  return /^[\s=+\-@]/.test(cell) && !/^[+-]?\d+(\.\d+)?$/.test(cell) ? `'${cell}` : cell;
}
