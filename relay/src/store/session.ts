import type { Kysely } from "kysely";
import type { Schema } from "./schema.js";

export type Dialect = "sqlite" | "postgres";

/** The database, or one transaction in it. Outside store/, it is only passed to repositories. */
export interface Session {
  readonly dialect: Dialect;
}

/** What a session really is. Integers come back as numbers from both kinds of database. */
export interface Connection extends Session {
  db: Kysely<Schema>;
}

/** For store/ alone. */
export const dbOf = (session: Session): Kysely<Schema> => (session as Connection).db;

export function inTransaction<T>(store: Session, work: (session: Connection) => Promise<T>) {
  return dbOf(store)
    .transaction()
    .execute((db) => work({ db, dialect: store.dialect }));
}
