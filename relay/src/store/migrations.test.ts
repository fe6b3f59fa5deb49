import assert from "node:assert/strict";
import { test } from "node:test";
import { joinChain } from "./chain-state.js";
import { openStore } from "./store.js";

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
