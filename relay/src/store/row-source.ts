// Many rows for one insert, in the form that each database takes fastest.

import type { Dialect } from "./session.js";

const POSTGRES_ROWS = 500;
const BYTEA_OID = 17;

export interface RowSource {
  /** What follows an insert's list of columns. */
  sql: string;
  parameters: unknown[];
  /** How many rows it took. */
  count: number;
}

export const bindable = (value: unknown) => (typeof value === "bigint" ? value.toString() : value);

/** SQLite caches statements, so it is sent few shapes. */
function forSqlite(rows: readonly unknown[][], at: number, positions: number[]): RowSource {
  const count = [32, 8].find((count) => rows.length - at >= count) ?? 1;
  const parameters: unknown[] = [];
  for (const row of rows.slice(at, at + count)) {
    for (const position of positions) parameters.push(bindable(row[position]));
  }
  const row = `(?${",?".repeat(positions.length - 1)})`;
  return { sql: `values ${row}${`,${row}`.repeat(count - 1)}`, parameters, count };
}

/** In PostgreSQL's binary format. The library would send hex, which is slow for a batch's leaves. */
function byteaArray(values: (Uint8Array | null)[]): Buffer {
  const size = values.reduce((sum, value) => sum + 4 + (value?.length ?? 0), 20);
  const array = Buffer.allocUnsafe(size);
  let at = 0;
  // One dimension, which may hold nulls, and starts at 1.
  for (const word of [1, 1, BYTEA_OID, values.length, 1]) at = array.writeInt32BE(word, at);
  for (const value of values) {
    at = array.writeInt32BE(value?.length ?? -1, at);
    if (value) array.set(value, at);
    at += value?.length ?? 0;
  }
  return array;
}

/** PostgreSQL parses and plans each value in a list of rows, so it is sent an array for each column. */
function forPostgres(rows: readonly unknown[][], at: number, positions: number[]): RowSource {
  const part = rows.slice(at, at + POSTGRES_ROWS);
  const parameters: unknown[] = [];
  const items = positions.map((position) => {
    const values = part.map((row) => bindable(row[position]) ?? null);
    const sample = values.find((value) => value !== null);
    if (sample === undefined) return "null";
    if (sample instanceof Uint8Array) {
      parameters.push(byteaArray(values as (Uint8Array | null)[]));
      return "unnest(?::bytea[])";
    }
    parameters.push(values);
    return typeof sample === "number" ? "unnest(?::bigint[])" : "unnest(?::text[])";
  });
  return { sql: `select ${items}`, parameters, count: part.length };
}

/** Each takes some rows from `at` on, and of each row the values at these positions. */
export const ROW_SOURCES: Record<Dialect, typeof forSqlite> = {
  sqlite: forSqlite,
  postgres: forPostgres,
};
