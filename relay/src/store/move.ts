// Moves a fleet from SQLite to PostgreSQL.

import { UserError } from "../common/errors.js";
import { requireUnused } from "./backup.js";
import { column, insert, inTransaction, query, type Session } from "./session.js";
import { MOVED } from "./sqlite.js";
import { isPostgresUrl, openStore, type Store, sqliteOf } from "./store.js";

/** PostgreSQL takes 65,535 values in a statement, and a batch's leaves may be megabytes. */
const MAX_VALUES = 30_000;
const MAX_BYTES = 16 << 20;

const countOf = async (session: Session, table: string) =>
  (await column<number>(session, `select count(*) from ${table}`))[0];

async function copyTable(source: Store, target: Session, table: string): Promise<number> {
  const rows = sqliteOf(source).prepare(`select * from ${table}`).iterate();
  let [chunk, bytes, count] = [[] as object[], 0, 0];
  for (const row of rows as Iterable<object>) {
    const values = Object.values(row);
    for (const value of values) bytes += value?.length ?? 0;
    count++;
    if (chunk.push(row) * values.length < MAX_VALUES && bytes < MAX_BYTES) continue;
    await insert(target, table, chunk);
    [chunk, bytes] = [[], 0];
  }
  await insert(target, table, chunk);
  return count;
}

/**
 * Copies every table, all or nothing, and then bars the file so that no relay goes on with it.
 * Gives each table's count of rows.
 */
export async function moveToPostgres(file: string, url: string): Promise<Map<string, number>> {
  if (isPostgresUrl(file)) throw new UserError("the database is PostgreSQL already");
  if (!isPostgresUrl(url)) throw new UserError("the new database must be a postgres:// URL");
  requireUnused(file);
  const source = await openStore(file);
  let target: Store | undefined;
  try {
    // The lock is taken by the next write, and kept until the file is closed.
    await query(source, "pragma locking_mode = exclusive");
    await query(source, "update chain set lease_until = 0");
    // In the order in which they were made, which puts a table before any that refers to it.
    const tables = await column<string>(
      source,
      `select name from sqlite_master where type = 'table' and name <> 'migrations'
        and name not like 'sqlite_%' order by rowid`,
    );
    target = await openStore(url);
    const counts = await inTransaction(target, async (session) => {
      await query(session, "set local idle_in_transaction_session_timeout = 0");
      await query(session, `lock table ${tables}`);
      const counts = new Map<string, number>();
      for (const table of tables) {
        if (await countOf(session, table)) {
          throw new UserError(`the new database is not empty: its table ${table} has rows`);
        }
        counts.set(table, await copyTable(source, session, table));
      }
      return counts;
    });
    await query(target, "analyze");
    await query(source, `pragma user_version = ${MOVED}`);
    return counts;
  } finally {
    await Promise.all([source.close(), target?.close()]);
  }
}
