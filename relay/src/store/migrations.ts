import { Migrator } from "kysely";
import { UserError } from "../common/errors.js";
import { type Connection, column, type Dialect, insert, query, type Session } from "./session.js";

/** Any number will do, so long as every relay uses the same. */
const MIGRATION_LOCK = 0x65746368;

function firstVersion(dialect: Dialect): string[] {
  const blob = dialect === "sqlite" ? "blob" : "bytea";
  const keyed = dialect === "sqlite" ? "without rowid" : "";
  const zero = "bigint not null default 0";
  return [
    `create table devices (
      address text primary key, label text not null default '', owner text, tls_key text,
      policy_version ${zero}, enrolled_at bigint not null, revoked_at bigint, retired_at bigint
    ) ${keyed}`,
    `create table policies (
      device text not null references devices, version bigint not null,
      policy ${blob} not null, signature ${blob} not null,
      primary key (device, version)
    )`,
    `create table accounts (
      address text primary key, revision ${zero},
      last_contact bigint, stream text, contract text, oldest_nonce ${zero},
      journal_first ${zero}, journal_end ${zero}, state ${zero}, policy_version ${zero},
      hold ${zero}, waiting ${zero}, waiting_since bigint,
      refused_at bigint, refused_reason ${zero}, refused_text text,
      included ${zero}, final_nonce ${zero}, balance text not null default '0', probed_at bigint,
      proven_end ${zero}, seen_until ${zero}, blind_until bigint,
      sent_below ${zero}, sent_at ${zero}, sweep_gas bigint, lookup_at ${zero},
      survey_at bigint, quota_at ${zero}, due_at bigint default 0, due_block bigint
    )`,
    "create index accounts_due_at on accounts (due_at) where due_at is not null",
    "create index accounts_due_block on accounts (due_block) where due_block is not null",
    `create table batches (
      device text not null, stream text not null, first_index bigint not null,
      variant bigint not null, leaf_count bigint not null, hash_id bigint not null,
      root text not null, stored_at bigint, readings bigint not null, size bigint not null,
      block_number bigint, contract text, tx_hash text, gas_used bigint, paid text,
      archived bigint not null, leaves ${blob},
      primary key (device, stream, first_index, variant)
    )`,
    `create index batches_by_block on batches (archived, block_number)
      where block_number is not null and (archived = 0 or leaves is not null)`,
    `create table transactions (
      device text not null, nonce bigint not null, hash text not null, raw ${blob},
      stream text, first_index bigint, variant bigint, intent text not null,
      tip text not null, fee text not null, gas text not null, value text not null,
      stored_at bigint not null, gas_needed bigint, verdict bigint not null,
      block_number bigint, succeeded bigint not null,
      primary key (device, nonce, hash)
    )`,
    `create table pieces (
      device text not null, subject text not null, start bigint not null, length bigint not null,
      stream text not null, nonce bigint, total bigint, bytes ${blob} not null,
      primary key (device, subject, start)
    )`,
    `create table streams (
      device text not null, stream text not null,
      journal_first bigint not null, journal_end bigint not null,
      primary key (device, stream)
    )`,
    `create table holes (
      device text not null, stream text not null,
      first_index bigint not null, end_index bigint not null, kind text not null,
      primary key (device, stream, first_index)
    )`,
    `create table chain (
      id bigint primary key check (id = 1), chain_id text not null, relay text not null,
      contracts text not null, head_block ${zero}, head_hash text, final_block ${zero},
      transaction_type ${zero}, base_fee text not null, tip text not null, l1_fee text not null,
      seen_at ${zero}, fault text, driver text, lease_epoch ${zero}, lease_until ${zero}
    )`,
    "create table blocks (number bigint primary key, hash text not null)",
    `create table fundings (
      treasury text not null, nonce bigint not null, device text not null, value text not null,
      created_at bigint not null, outcome bigint, tx_hash text,
      primary key (treasury, nonce)
    )`,
    "create index fundings_by_time on fundings (created_at)",
    // Whatever the code does, a device cannot have two top-ups under way.
    "create unique index fundings_open on fundings (device) where outcome is null",
    `create table samples (
      minute bigint primary key, stored ${zero}, stored_ms ${zero}, finalised ${zero},
      readings ${zero}, final_ms ${zero}, spent_gwei double precision not null
    )`,
  ];
}

const rationEstimates = (): string[] => [
  "alter table accounts add column estimate_at bigint not null default 0",
];

/** See store/rounds.ts. */
function roundTables(dialect: Dialect): string[] {
  const blob = dialect === "sqlite" ? "blob" : "bytea";
  const keyed = dialect === "sqlite" ? "without rowid" : "";
  return [
    "alter table chain add column aggregators text not null default '[]'",
    "alter table accounts add column transacts bigint not null default 0",
    "alter table batches add column aggregator text",
    "alter table batches add column signed_for text",
    `alter table batches add column signature ${blob}`,
    "alter table batches add column queued bigint not null default 0",
    "alter table batches add column round bigint",
    `create table round_queue (
      aggregator text not null, contract text not null, device text not null,
      signed ${blob} not null, queued_at bigint not null,
      primary key (aggregator, contract, device, signed)
    ) ${keyed}`,
    `create table rounds (
      aggregator text not null, number bigint not null, contract text not null, root text not null,
      commitments bigint not null, closed_at bigint not null, archived bigint not null,
      state bigint not null, block_number bigint, tx_hash text,
      primary key (aggregator, number)
    ) ${keyed}`,
    "create index rounds_by_block on rounds (block_number)",
    "create index rounds_unsettled on rounds (number) where state < 2",
    `create table round_parts (
      aggregator text not null, number bigint not null, start text not null,
      siblings ${blob} not null, entries ${blob} not null,
      primary key (aggregator, number, start)
    )`,
  ];
}

const thirdVersion = (dialect: Dialect): string[] => [
  // The archive: see store/archived.ts.
  "alter table devices add column changed_at bigint not null default 0",
  "alter table devices add column archived bigint not null default 0",
  "create index devices_unarchived on devices (address) where archived = 0",
  "create table archive_files (name text primary key, known_bytes bigint not null)",

  // The feed: see store/feed.ts.
  "alter table batches add column fed bigint not null default 0",
  "create index batches_unfed on batches (stored_at) where fed = 0 and stored_at is not null",
  `create index batches_fed_open on batches (block_number)
      where fed in (1, 2) and block_number is not null`,
  `create table feed (
      position bigint primary key, kind text not null, device text not null, stream text not null,
      first_index bigint not null, variant bigint not null,
      start_index bigint not null, end_index bigint not null
    ) ${dialect === "sqlite" ? "without rowid" : ""}`,
  `create table feed_streams (
      device text not null, stream text not null, end_index bigint not null,
      primary key (device, stream)
    ) ${dialect === "sqlite" ? "without rowid" : ""}`,
  "create table webhooks (id text primary key, delivered text not null, sending bigint not null default 0)",

  "alter table accounts add column relay_prefix text",
  "alter table accounts add column aggregator text",
  "alter table batches add column salted bigint not null default 0",
  "alter table batches add column seed text",
  "alter table chain add column head_time bigint not null default 0",
  "alter table chain add column final_hash text",
  "alter table chain add column min_tip text not null default '0'",
  "alter table chain add column min_tip_at bigint not null default 0",
  "alter table chain add column stale_at bigint not null default 0",
  "alter table chain add column clock_lead bigint not null default 0",
  "alter table accounts add column unheeded bigint not null default 0",
  ...roundTables(dialect),
  "alter table chain add column former_relay text",
  // Room in each page lets PostgreSQL update a row without adding to every index.
  ...(dialect === "postgres" ? ["alter table accounts set (fillfactor = 50)"] : []),
  "create table links (device text primary key, state text not null)",
];

/** Version n is the result of the first n entries. Append; never edit one that was released. */
export const MIGRATIONS = [firstVersion, rationEstimates, thirdVersion];

/** 0 for an empty database. Throws if it is too new. */
export async function versionOf(session: Session): Promise<number> {
  // The version is kept here, because this is where every release of the relay looks for it.
  const exists =
    session.dialect === "sqlite"
      ? "select name from sqlite_master where name = 'migrations'"
      : "select to_regclass('migrations')::text";
  if (!(await column(session, exists))[0]) return 0;
  const version = (await column<number>(session, "select max(version) from migrations"))[0] ?? 0;
  if (version <= MIGRATIONS.length) return version;
  throw new UserError(
    `the database has schema version ${version}, and this etch knows up to ${MIGRATIONS.length}: upgrade etch`,
  );
}

async function upgrade(session: Connection): Promise<void> {
  const from = await versionOf(session);
  if (from === MIGRATIONS.length) return;
  await query(session, "create table if not exists migrations (version bigint primary key)");
  const pending = MIGRATIONS.slice(from).map((statements, i) => {
    const version = from + i + 1;
    const up = async (db: Connection["db"]) => {
      const inner = { ...session, db };
      for (const statement of statements(inner.dialect)) await query(inner, statement);
      await insert(inner, "migrations", [{ version }]);
    };
    return [`${version}`.padStart(4, "0"), { up }];
  });
  const provider = { getMigrations: async () => Object.fromEntries(pending) };
  const migrator = new Migrator({ db: session.db, provider, disableTransactions: true });
  const { error } = await migrator.migrateToLatest();
  if (error) throw error;
  // The Migrator's own record would be a second one, which an earlier release does not keep.
  await query(session, "drop table kysely_migration");
  await query(session, "drop table kysely_migration_lock");
}

/**
 * Brings a database up to date, all or nothing, however many relays start at once. The transaction
 * is opened here because Kysely's Migrator uses none on SQLite, and cannot run inside a Transaction.
 */
export function migrate({ db, dialect }: Connection): Promise<void> {
  return db.connection().execute(async (db) => {
    const run = (statement: string) => query({ db, dialect } as Connection, statement);
    await run(dialect === "sqlite" ? "begin immediate" : "begin");
    try {
      if (dialect === "postgres") await run(`select pg_advisory_xact_lock(${MIGRATION_LOCK})`);
      await upgrade({ db, dialect });
      await run("commit");
    } catch (error) {
      // SQLite may have rolled back by itself, and the first error is the one to report.
      await run("rollback").catch(() => {});
      throw error;
    }
  });
}
