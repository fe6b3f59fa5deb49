import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import type Database from "better-sqlite3";
import { CompiledQuery, Kysely, PostgresDialect } from "kysely";
import { messageOf, UserError } from "../common/errors.js";
import type { Archive } from "./archive/archive.js";
import { migrate } from "./migrations.js";
import type { Connection, Session } from "./session.js";
import { CachingSqliteDialect, openSqlite } from "./sqlite.js";

export interface Store extends Session {
  close(): Promise<void>;
}

/** Tests reach the database directly, through `db` and `sqlite`. */
type OpenStore = Store & Connection & { sqlite?: Database.Database };

export const isPostgresUrl = (location: string): boolean => /^postgres(ql)?:\/\//.test(location);

async function connectPostgres(url: string): Promise<OpenStore> {
  const { default: pg } = await import("pg");
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  types.setTypeParser(pg.types.builtins.NUMERIC, Number);
  const pool = new pg.Pool({
    connectionString: url,
    types,
    max: 6,
    keepAlive: true,
    connectionTimeoutMillis: 10_000,
    // A relay that freezes must not keep its locks from the others.
    idle_in_transaction_session_timeout: 15_000,
  });
  // A broken connection fails its query, which is where it is handled, and leaves the pool.
  const ignore = () => {};
  pool.on("error", ignore).on("connect", (client) => client.on("error", ignore));
  const db = new Kysely<unknown>({
    dialect: new PostgresDialect({
      pool,
      async onCreateConnection(connection) {
        await connection.executeQuery(
          CompiledQuery.raw(
            `select set_config('synchronous_commit', 'on', false)
             where current_setting('synchronous_commit') = 'off'`,
          ),
        );
      },
    }),
  });
  return { db, dialect: "postgres", close: () => db.destroy() };
}

function connectSqlite(source: string | Buffer): OpenStore {
  if (typeof source === "string") mkdirSync(dirname(source), { recursive: true });
  const sqlite = openSqlite(source);
  const db = new Kysely<unknown>({ dialect: new CachingSqliteDialect(sqlite) });
  return { db, dialect: "sqlite", sqlite, close: () => db.destroy() };
}

export const sqliteOf = (store: Store) => (store as OpenStore).sqlite as Database.Database;

/** Connects, and takes a first step. If either fails, the error says which database it was. */
async function connect<T>(location: string | Buffer, first: (store: OpenStore) => Promise<T>) {
  const postgres = typeof location === "string" && isPostgresUrl(location);
  let store: OpenStore | undefined;
  try {
    store = postgres ? await connectPostgres(location) : connectSqlite(location);
    return { store, result: await first(store) };
  } catch (cause) {
    await store?.close();
    const name = postgres || typeof location !== "string" ? "" : ` ${location}`;
    throw new UserError(`cannot open the database${name}: ${messageOf(cause)}`, { cause });
  }
}

/** For a look at a database that is not to be migrated. */
export async function withConnection<T>(location: string, look: (session: Session) => Promise<T>) {
  const { store, result } = await connect(location, look);
  await store.close();
  return result;
}

/**
 * Opens and migrates a `postgres://` URL, a SQLite file, `:memory:`, or a copy in memory of what
 * `sqlite.serialize()` gave.
 */
export async function openStore(location: string | Buffer, archive?: Archive): Promise<Store> {
  return { ...(await connect(location, migrate)).store, archive };
}
