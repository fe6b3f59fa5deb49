// Reads a list of devices from CSV as spreadsheets save it.
import { type InfoRecord, type Options, parse as parseCsv } from "csv-parse/sync";
import { messageOf, UserError } from "../common/errors.js";
import { readUserText } from "../common/files.js";
import * as parse from "../common/parse.js";
import { printable } from "../common/units.js";
import type { Hex } from "../protocol/bytes.js";

/** Over 200,000 devices. */
const MAX_SIZE = 32 << 20;
const DELIMITERS = [",", ";", "\t", "|"];
/** The header is sought among this many rows. */
const TOP_ROWS = 50;
/** Spreadsheets save empty rows by the million, and the parser is slow on each that has cells. */
const EMPTY_ROW = /^[,;\t| ]+$/gm;

/** Headings match whatever their case, spaces or punctuation. A sheet's first in each list wins. */
const HEADINGS = {
  address: ["address", "deviceaddress", "device", "ethereumaddress", "ethaddress"],
  label: ["label", "devicelabel", "name", "devicename"],
  owner: ["owner", "owneraddress"],
  serial: ["serial", "serialnumber", "serialno", "serialnr", "sn", "deviceserial"],
  calibration: [
    ...["calibration", "calibrationreference", "calibrationref", "calibrationid"],
    ...["calibrationcertificate", "calibrationnumber", "calibrationno"],
  ],
  from: ["from", "validfrom", "start", "startdate"],
  until: [
    "until",
    "validuntil",
    "validto",
    "to",
    "end",
    "enddate",
    "expires",
    "expiry",
    "expirydate",
  ],
} as const;

export type Column = keyof typeof HEADINGS;

export interface SheetRow {
  address: Hex;
  line: number;
  /** A checked cell, or undefined if it is empty or the sheet has no such column. */
  cell<T = string>(column: Column, check?: (text: string) => T): T | undefined;
}

export interface Sheet {
  rows: SheetRow[];
  /** The columns that hold something and are none of these, each with its cells. */
  otherColumns(read: readonly Column[]): { heading: string; cells: string[] }[];
}

interface Row {
  cells: string[];
  line: number;
}

export const headingKey = (heading: string): string =>
  heading.toLowerCase().replace(/[^\p{L}]/gu, "");

function columnIn(header: string[], column: Column): number {
  const names = header.map(headingKey);
  const name = HEADINGS[column].find((heading) => names.includes(heading));
  if (name && names.indexOf(name) !== names.lastIndexOf(name)) {
    throw new UserError(`two columns are headed "${name}"`);
  }
  return name ? names.indexOf(name) : -1;
}

function eachRow(text: string, options: Options, take: (row: Row) => void): void {
  parseCsv(text, {
    record_delimiter: ["\r\n", "\n", "\r"],
    relax_column_count: true,
    relax_quotes: true,
    skip_empty_lines: true,
    trim: true,
    ...options,
    on_record: (cells: string[], { lines }: InfoRecord) => void take({ cells, line: lines }),
  });
}

/** The header is the first row with an address column, and its delimiter is the file's. */
function findHeader(text: string): Row & { delimiter: string } {
  const top = new RegExp(`^(?:[\\r\\n]*[^\\r\\n]+){0,${TOP_ROWS}}`).exec(text)?.[0] ?? "";
  for (const delimiter of DELIMITERS) {
    const rows: Row[] = [];
    eachRow(top, { delimiter, skip_records_with_error: true }, (row) => rows.push(row));
    const header = rows.find(({ cells }) => columnIn(cells, "address") >= 0);
    if (header) return { ...header, delimiter };
  }
  throw new UserError('no column is headed "address"');
}

function toSheetRow(path: string, columns: Map<Column, number>, { cells, line }: Row): SheetRow {
  function cell<T>(column: Column, check = (text: string) => text as T): T | undefined {
    // A leading apostrophe is how a spreadsheet, and our own export, mark text.
    const text = cells[columns.get(column) ?? -1]?.trim().replace(/^'(?=0x|[=+\-@])/, "");
    try {
      return text ? check(text) : undefined;
    } catch (cause) {
      const found = `the ${column} is "${printable(text?.slice(0, 60) ?? "")}"`;
      throw new UserError(`${path}, line ${line}: ${found}. ${messageOf(cause)}`, { cause });
    }
  }
  const address = cell("address", parse.address);
  if (!address) throw new UserError(`${path}, line ${line} has no address`);
  return { address, line, cell };
}

function parseSheet(path: string, text: string, ignored: string[]): Sheet {
  const { cells: header, line: headerLine, delimiter } = findHeader(text);
  const skipped = new Set(ignored.map(headingKey));
  const wanted = header.map((heading) => (skipped.has(headingKey(heading)) ? "" : heading));
  const columns = new Map(
    (Object.keys(HEADINGS) as Column[]).map((name) => [name, columnIn(wanted, name)]),
  );
  const rows: SheetRow[] = [];
  const table: string[][] = [];
  eachRow(text, { delimiter }, (row) => {
    const { cells, line } = row;
    // Label records that were appended to one file repeat their header.
    if (line <= headerLine || !cells.some((cell) => cell.trim()) || `${cells}` === `${header}`)
      return;
    if (cells.slice(header.length).some(Boolean)) {
      throw new UserError(
        `${path}, line ${line} has more cells than the header; quote any that holds the delimiter`,
      );
    }
    rows.push(toSheetRow(path, columns, row));
    table.push(cells);
  });
  if (rows.length === 0) throw new UserError(`${path} lists no devices`);
  const otherColumns = (read: readonly Column[]) =>
    header.flatMap((heading, at) => {
      if (skipped.has(headingKey(heading))) return [];
      if (read.some((column) => columns.get(column) === at)) return [];
      const cells = table.flatMap((row) => row[at]?.trim() || []);
      return cells.length > 0 ? { heading, cells } : [];
    });
  return { rows, otherColumns };
}

/** Columns with the `ignored` headings are as good as absent. */
export async function readSheet(path: string, ignored: string[] = []): Promise<Sheet> {
  const text = await readUserText(path, MAX_SIZE);
  try {
    return parseSheet(path, text.replace(EMPTY_ROW, ""), ignored);
  } catch (cause) {
    if (messageOf(cause).startsWith(path)) throw cause;
    throw new UserError(`${path}: ${printable(messageOf(cause))}`, { cause });
  }
}
