import assert from "node:assert/strict";
import { test } from "node:test";
import { joinChain } from "../../../relay/src/store/chain-state.js";
import { enrol } from "../../../relay/src/store/enrolment.js";
import { openStore, type Store } from "../../../relay/src/store/store.js";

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
  const old = await openStore(":memory:");
  await enrol(old, [{ address: "0x01" }]);
  old.sqlite!.exec(`
    alter table accounts drop column estimate_at;
    delete from migrations where version > 1;
    replace into accounts (address, included, balance) values ('0x01', 7, '12345')`);
  const accounts = (store: Store) => store.db.selectFrom("accounts").selectAll().execute();
  const [before] = await accounts(old);
  assert.deepEqual(await accounts(await openStore(old.sqlite!.serialize())), [
    { ...before, included: 7, estimate_at: 0 },
  ]);
});
