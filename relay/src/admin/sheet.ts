// Reads a list of devices from CSV as spreadsheets save it.
import { type Info, parse as parseCsv } from "csv-parse/sync";
import { messageOf, UserError } from "../common/errors.js";
import { readUserText } from "../common/files.js";
import * as parse from "../common/parse.js";
import type { Hex } from "../protocol/bytes.js";

/** Over 200,000 devices. */
const MAX_SIZE = 32 << 20;
const DELIMITERS = [",", ";", "\t", "|"];
/** Where the header is sought. */
const TOP_ONLY = { to_line: 50, skip_records_with_error: true };

/** Headings match whatever their case, spaces or punctuation. */
const HEADINGS = {
  address: ["address", "deviceaddress", "device"],
  label: ["label", "name"],
  owner: ["owner", "owneraddress"],
  serial: ["serial", "serialnumber"],
  calibration: ["calibration", "calibrationreference"],
  from: ["from", "validfrom"],
  until: ["until", "validuntil"],
} as const;

type Column = keyof typeof HEADINGS;

export interface SheetRow {
  address: Hex;
  line: number;
  /** A checked cell, or undefined if it is empty or the sheet has no such column. */
  cell<T = string>(column: Column, check?: (text: string) => T): T | undefined;
}

interface Row {
  record: string[];
  info: Info;
}

function columnIn(header: string[], column: Column): number {
  const names = header.map((cell) => cell.toLowerCase().replace(/[^a-z]/g, ""));
  const name = HEADINGS[column].find((heading) => names.includes(heading));
  if (name && names.indexOf(name) !== names.lastIndexOf(name)) {
    throw new UserError(`two columns are headed "${name}"`);
  }
  return name ? names.indexOf(name) : -1;
}

function readRows(text: string, delimiter: string, more = {}): Row[] {
  const options = {
    delimiter,
    record_delimiter: ["\r\n", "\n", "\r"],
    relax_column_count: true,
    relax_quotes: true,
    trim: true,
    info: true,
  };
  return parseCsv(text, { ...options, ...more }) as unknown as Row[];
}

/** The header is the first row with an address column, and its delimiter is the file's. */
function findTable(text: string): { header: string[]; rows: Row[] } {
  const isHeader = ({ record }: Row) => columnIn(record, "address") >= 0;
  for (const delimiter of DELIMITERS) {
    const top = readRows(text, delimiter, TOP_ONLY);
    if (!top.some(isHeader)) continue;
    const rows = readRows(text, delimiter);
    const at = rows.findIndex(isHeader);
    return { header: (rows[at] as Row).record, rows: rows.slice(at + 1) };
  }
  throw new UserError('no column is headed "address"');
}

function toSheetRow(
  path: string,
  header: string[],
  columns: Map<Column, number>,
  { record, info }: Row,
): SheetRow {
  const where = `${path}, line ${info.lines}`;
  if (record.slice(header.length).some(Boolean)) {
    throw new UserError(
      `${where} has more cells than the header; quote any that holds the delimiter`,
    );
  }
  function cell<T>(column: Column, check = (text: string) => text as T): T | undefined {
    // A leading apostrophe is how a spreadsheet, and our own export, mark text.
    const text = record[columns.get(column) ?? -1]?.trim().replace(/^'(?=0x|[=+\-@])/, "");
    try {
      return text ? check(text) : undefined;
    } catch (cause) {
      const found = `the ${column} is "${text?.slice(0, 60)}"`;
      throw new UserError(`${where}: ${found}. ${messageOf(cause)}`, { cause });
    }
  }
  const address = cell("address", parse.address);
  if (!address) throw new UserError(`${where} has no address`);
  return { address, line: info.lines, cell };
}

export async function readSheet(path: string): Promise<SheetRow[]> {
  const text = await readUserText(path, MAX_SIZE);
  let table: ReturnType<typeof findTable>;
  try {
    table = findTable(text);
  } catch (cause) {
    throw new UserError(`${path}: ${messageOf(cause)}`, { cause });
  }
  const { header } = table;
  const columns = new Map(
    (Object.keys(HEADINGS) as Column[]).map((name) => [name, columnIn(header, name)]),
  );
  const rows = table.rows.filter(
    ({ record }) => record.some((cell) => cell.trim()) && `${record}` !== `${header}`,
  );
  if (rows.length === 0) throw new UserError(`${path} lists no devices`);
  return rows.map((row) => toSheetRow(path, header, columns, row));
}
