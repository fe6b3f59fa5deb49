import Database from "better-sqlite3";
import {
  CompiledQuery,
  type DatabaseConnection,
  type QueryResult,
  SqliteDialect,
  SqliteDriver,
} from "kysely";
import { rowMaker } from "./fields.js";

const MAX_CACHED_STATEMENTS = 256;
/** The `user_version` of a file whose fleet has gone to PostgreSQL. */
export const MOVED = 1;

/** Opens a file, or a database in memory from `:memory:` or from the bytes of another. */
export function openSqlite(source: string | Buffer): Database.Database {
  const database = new Database(source, { timeout: 10_000 });
  if (database.pragma("user_version", { simple: true }) === MOVED) {
    database.close();
    throw new Error("it was moved to PostgreSQL; set database to that URL");
  }
  database.pragma("journal_mode = wal");
  // In WAL mode, anything less lets a power cut undo a commit that the relay has acknowledged.
  database.pragma("synchronous = full");
  database.pragma("fullfsync = on");
  database.pragma("foreign_keys = on");
  database.pragma("cache_size = -32768");
  // Or each statement that writes many rows would first copy their pages to a temporary file.
  database.pragma("temp_store = memory");
  // A checkpoint copies each page once however often it changed, so fewer of them cost less.
  database.pragma("wal_autocheckpoint = 16384");
  return database;
}

type Run = (parameters: readonly unknown[]) => QueryResult<unknown>;

function runnerOf(statement: Database.Statement): Run {
  if (!statement.reader) {
    return (parameters) => {
      return { rows: [], numAffectedRows: BigInt(statement.run(...parameters).changes) };
    };
  }
  // The library's own rows are hash tables, which take twice as long to make and to read.
  const rowOf = rowMaker(statement.columns().map(({ name }) => name));
  statement.raw();
  return (parameters) => ({ rows: (statement.all(...parameters) as unknown[][]).map(rowOf) });
}

/** Keeps prepared statements, where Kysely's own connection would parse each query afresh. */
class CachingConnection implements DatabaseConnection {
  private readonly statements = new Map<string, Run>();

  constructor(private readonly database: Database.Database) {}

  async executeQuery<R>({ sql, parameters }: CompiledQuery): Promise<QueryResult<R>> {
    let run = this.statements.get(sql);
    if (!run) {
      if (this.statements.size >= MAX_CACHED_STATEMENTS) this.statements.clear();
      run = runnerOf(this.database.prepare(sql));
      this.statements.set(sql, run);
    }
    return run(parameters) as QueryResult<R>;
  }

  async *streamQuery<R>({ sql, parameters }: CompiledQuery): AsyncIterableIterator<QueryResult<R>> {
    for (const row of this.database.prepare(sql).iterate(parameters)) yield { rows: [row as R] };
  }
}

class CachingDriver extends SqliteDriver {
  private readonly connection: CachingConnection;

  constructor(private readonly database: Database.Database) {
    super({ database });
    this.connection = new CachingConnection(database);
  }

  override async acquireConnection(): Promise<DatabaseConnection> {
    await super.acquireConnection();
    return this.connection;
  }

  /** Takes the write lock at once: a reader that upgrades later fails instead of waiting. */
  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(CompiledQuery.raw("begin immediate"));
  }

  /** SQLite rolls back by itself on a full disk, and a second try would hide that error. */
  override async rollbackTransaction(connection: DatabaseConnection): Promise<void> {
    if (this.database.inTransaction) await super.rollbackTransaction(connection);
  }
}

export class CachingSqliteDialect extends SqliteDialect {
  constructor(private readonly database: Database.Database) {
    super({ database });
  }

  override createDriver(): SqliteDriver {
    return new CachingDriver(this.database);
  }
}
