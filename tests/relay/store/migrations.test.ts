import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import Database from "better-sqlite3";
import { joinChain } from "../../../relay/src/store/chain-state.js";
import { MIGRATIONS } from "../../../relay/src/store/migrations.js";
import { column, query } from "../../../relay/src/store/session.js";
import { openStore } from "../../../relay/src/store/store.js";
import { startPostgres } from "../support/servers.js";
import { scratchFolder } from "../support/waiting.js";

const firstVersion = (dialect: "sqlite" | "postgres") => [
  ...MIGRATIONS[0]!(dialect),
  "create table migrations (version bigint primary key)",
  "insert into migrations values (1)",
];

test("a database from a later etch is refused", async () => {
  const { sqlite } = await openStore(":memory:");
  sqlite!.exec("insert into migrations values (999)");
  await assert.rejects(openStore(sqlite!.serialize()), /schema version 999.*upgrade etch/);
});

test("a database stays with its chain", async () => {
  const store = await openStore(":memory:");
  await joinChain(store, 1n, "0x", []);
  await assert.rejects(joinChain(store, 2n, "0x", []), /belongs to chain 1, not 2/);
});

test("a database of version 1 opens with its accounts whole", async () => {
  const old = new Database(":memory:");
  for (const statement of firstVersion("sqlite")) old.exec(statement);
  old.exec("insert into accounts (address, included, balance) values ('0x01', 7, '12345')");
  const account = (sqlite: Database.Database) =>
    sqlite.prepare("select * from accounts").get() as object;
  const after = account((await openStore(old.serialize())).sqlite!);
  assert.deepEqual(after, { ...after, ...account(old), estimate_at: 0 });
});

test("a migration that fails leaves the database as it was", async () => {
  const file = join(scratchFolder(), "etch.db");
  const sqlite = new Database(file);
  // The last table that the first migration makes.
  sqlite.exec("create table samples (minute)");
  await assert.rejects(openStore(file), /samples already exists/);
  assert.deepEqual(sqlite.prepare("select name from sqlite_master").pluck().all(), ["samples"]);
});

test("on PostgreSQL, relays that start at once migrate once", async (t) => {
  const postgres = await startPostgres();
  t.after(postgres.stop);
  const url = await postgres.database();
  for (const from of [0, 1]) {
    const stores = await Promise.all([1, 2, 3, 4].map(() => openStore(url)));
    const store = stores[0]!;
    const versions = await column(store, "select version from migrations order by 1");
    assert.deepEqual(versions, [1, 2, 3], `from version ${from}`);
    await query(store, "drop schema public cascade; create schema public");
    for (const statement of firstVersion("postgres")) await query(store, statement);
    for (const each of stores) await each.close();
  }
});
