import { existsSync } from "node:fs";
import { copyFile, mkdir, rename, rm } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import Database from "better-sqlite3";
import { messageOf, UserError } from "../common/errors.js";
import { fileError } from "../common/files.js";
import { install } from "../common/output.js";
import { isPostgresUrl } from "./store.js";

function requireSqlite(database: string, tool: string): void {
  if (isPostgresUrl(database)) throw new UserError(`the database is PostgreSQL: use ${tool}`);
}

/** How many batches a file holds, if it is a sound database of a relay. */
function check(path: string, name: string): number {
  let database: Database.Database | undefined;
  try {
    database = new Database(path, { fileMustExist: true });
    const integrity = database.pragma("integrity_check(1)", { simple: true });
    if (integrity !== "ok") throw new Error(`${integrity}`);
    // A copy of a database that was moved may be used again.
    database.pragma("user_version = 0");
    return database.prepare("select count(*) from batches").pluck().get() as number;
  } catch (cause) {
    throw new UserError(`${name} is not a sound relay database: ${messageOf(cause)}`, { cause });
  } finally {
    database?.close();
  }
}

/** Copies the database as it was at one moment, while the relay runs. Gives its count of batches. */
export async function backUp(database: string, file: string): Promise<number> {
  requireSqlite(database, "pg_dump");
  if (!existsSync(database)) throw new UserError(`there is no database at ${database}`);
  if (existsSync(file)) throw new UserError(`${file} already exists`);
  const draft = `${file}.${process.pid}.part`;
  const source = new Database(database, { readonly: true });
  try {
    source.prepare("vacuum into ?").run(resolve(draft));
    const batches = check(draft, "the copy");
    await install(draft, file);
    return batches;
  } catch (cause) {
    throw new UserError(`cannot back up to ${file}: ${messageOf(cause)}`, { cause });
  } finally {
    source.close();
    await rm(draft, { force: true });
  }
}

/** SQLite leaves WAL mode only if nobody else has the database open. */
export function requireUnused(path: string): void {
  let database: Database.Database | undefined;
  try {
    database = new Database(path, { timeout: 0 });
    database.pragma("journal_mode = delete");
  } catch (cause) {
    // Any other fault is the damage that a restore is for.
    if ((cause as { code?: string }).code === "SQLITE_BUSY") {
      throw new UserError(`${path} is in use: stop the relay first`, { cause });
    }
  } finally {
    database?.close();
  }
}

/** Puts a backup in the database's place, and keeps what was there under the name that it gives. */
export async function restore(database: string, file: string) {
  requireSqlite(database, "pg_restore");
  await mkdir(dirname(database), { recursive: true });
  const draft = `${database}.${process.pid}.part`;
  try {
    await copyFile(file, draft).catch((error) => Promise.reject(fileError(file, error)));
    const batches = check(draft, file);
    const kept = existsSync(database) ? `${database}.replaced-${Date.now()}` : undefined;
    if (kept) requireUnused(database);
    // A log left beside the new file would be played into it.
    for (const suffix of ["", "-wal", "-shm"]) {
      const old = database + suffix;
      if (existsSync(old)) await (kept ? rename(old, kept + suffix) : rm(old));
    }
    await install(draft, database);
    return { batches, kept };
  } finally {
    await rm(draft, { force: true });
  }
}
