import { setTimeout as sleep } from "node:timers/promises";
import { CompiledQuery, type Kysely } from "kysely";
import type { Archive } from "./archive/archive.js";

export type Dialect = "sqlite" | "postgres";

/** The database, or one transaction in it. Outside store/, it is only passed to repositories. */
export interface Session {
  readonly dialect: Dialect;
  /** Where pruned leaves are. */
  readonly archive?: Archive;
}

/** What a session really is. */
export interface Connection extends Session {
  db: Kysely<unknown>;
}

/**
 * Every repository asks the database through this, in SQL that both kinds understand, with `?` for
 * each value. Integers come back as numbers. Quote an alias that has capitals, for PostgreSQL.
 */
export async function query<Row>(session: Session, sql: string, values: unknown[] = []) {
  const { db, dialect } = session as Connection;
  let count = 0;
  const text = dialect === "postgres" ? sql.replace(/\?/g, () => `$${++count}`) : sql;
  return (await db.executeQuery<Row>(CompiledQuery.raw(text, values))).rows;
}

/** For a query of one column. */
export async function column<Value>(session: Session, sql: string, values?: unknown[]) {
  return (await query<object>(session, sql, values)).map((row) => Object.values(row)[0] as Value);
}

/** Inserts rows that have the same fields. `rest` may say what to do on conflict, or to return. */
export async function insert(session: Session, table: string, rows: readonly object[], rest = "") {
  if (!rows[0]) return [];
  const columns = Object.keys(rows[0]).map(columnOf);
  const tuples = Array(rows.length).fill(`(${columns.map(() => "?")})`);
  const sql = `insert into ${table} (${columns}) values ${tuples} ${rest}`;
  return query(session, sql, rows.flatMap(Object.values));
}

/** The fields whose columns are not simply their names in snake case. */
const COLUMN_NAMES: Record<string, string> = {
  sender: "device",
  payloadIndex: "first_index",
  payloadVariant: "variant",
  sendResult: "verdict",
  unreadUntil: "blind_until",
  holeScanAt: "survey_at",
};

export const columnOf = (field: string): string =>
  COLUMN_NAMES[field] ?? field.replace(/[A-Z]/g, "_$&").toLowerCase();

export function inTransaction<T>(store: Session, work: (session: Session) => Promise<T>) {
  const transaction = (store as Connection).db.transaction();
  const { dialect, archive } = store;
  return transaction.execute((db) => work({ db, dialect, archive } as Connection));
}

export const ROWS_PER_PART = 500;
const MAX_PAUSE_MS = 150;

/** Writes many rows in a transaction for each part, so that a running relay can write too. */
export async function inParts<Row>(
  store: Session,
  rows: readonly Row[],
  write: (session: Session, part: Row[], at: number) => Promise<void>,
): Promise<void> {
  for (let at = 0; at < rows.length; at += ROWS_PER_PART) {
    const part = rows.slice(at, at + ROWS_PER_PART);
    const started = performance.now();
    await inTransaction(store, (session) => write(session, part, at));
    // SQLite has no queue for its lock: a writer that waits only tries again every so often.
    if (part.length === ROWS_PER_PART)
      await sleep(Math.min(2 * (performance.now() - started), MAX_PAUSE_MS));
  }
}
