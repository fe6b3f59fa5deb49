// The feed's order, on rows that are put straight into the database.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { packagePath } from "../../../relay/src/common/paths.js";
import { Batch, storeLeaves } from "../../../relay/src/domain/batch/batch.js";
import { refill } from "../../../relay/src/service/archive/refill.js";
import { readFeed } from "../../../relay/src/service/feed/feed.js";
import { Archive } from "../../../relay/src/store/archive/archive.js";
import { joinChain } from "../../../relay/src/store/chain-state.js";
import { enrol, revoke } from "../../../relay/src/store/enrolment.js";
import { pruneBatches } from "../../../relay/src/store/final-batches.js";
import { saveFormerStream } from "../../../relay/src/store/holes.js";
import { inTransaction, query } from "../../../relay/src/store/session.js";
import { openStore } from "../../../relay/src/store/store.js";
import { BATCHES } from "../../../relay/src/store/unit-of-work.js";
import { reading } from "../support/device.js";
import { payloadOf } from "../support/fleet.js";
import { batchRecord, STREAM } from "../support/records.js";
import { startPostgres } from "../support/servers.js";
import { scratchFolder } from "../support/waiting.js";

const postgres = await startPostgres();
after(postgres.stop);
const [A, B] = [0, 1].map(() => `0x${randomBytes(20).toString("hex")}`);
let clock = 1;

async function open(t, location = ":memory:", archive?: Archive) {
  const store = await openStore(location, archive);
  t.after(store.close);
  await joinChain(store, 1n, "0x", []);
  await query(store, "update chain set final_block = 1000");
  await enrol(store, [{ address: A }, { address: B }]);
  return store;
}

function batchOf(device, firstIndex, texts: string[], more = {}) {
  const batch = Object.assign(new Batch(), { device, stream: STREAM, firstIndex }, more);
  batch.leafCount = texts.length;
  storeLeaves(
    batch,
    texts.map((text) => reading(Buffer.from(text), 0)),
    clock++,
  );
  return BATCHES.values(batch);
}

const put = (session, ...args: Parameters<typeof batchOf>) =>
  BATCHES.write(session, [batchOf(...args)]);

const anchor = (store, first, variant = 0, block = 1) =>
  query(
    store,
    "update batches set block_number = ?, tx_hash = '0x11' where first_index = ? and variant = ?",
    [block, first, variant],
  );

/** Each call gives all that is new, in few words. */
function consumer(limit = 2) {
  let cursor = "";
  return async (store) => {
    const words: string[] = [];
    for (;;) {
      const { page, size } = await readFeed(store, cursor, limit);
      assert.ok(size <= limit);
      if (size === 0) return words.join(" ");
      words.push(...page.lost.map(({ first, last }) => `lost:${first}-${last}`));
      words.push(...page.entries.map((e) => `${e.index}${e.corrected ? "!" : ""}${e.text ?? ""}`));
      words.push(...page.final.map(({ first, last }) => `final:${first}-${last}`));
      cursor = page.next;
    }
  };
}

for (const [name, database] of Object.entries({
  SQLite: () => ":memory:",
  PostgreSQL: postgres.database,
})) {
  test(`on ${name}, a batch waits for the one before it, and is final only with its block`, async (t) => {
    const [store, news] = [await open(t, await database()), consumer()];
    await put(store, A, 3, ["d"]);
    await put(store, B, 0, ["x"], { stream: `0x${"22".repeat(8)}` });
    await anchor(store, 3);
    assert.equal(await news(store), "0x");
    await put(store, A, 0, ["a", "b", "c"]);
    assert.equal(await news(store), "0a 1b 2c 3d final:3-3");
    await anchor(store, 0, 0, 1001);
    assert.equal(await news(store), "");
    await query(store, "update chain set final_block = 1001");
    assert.deepEqual((await news(store)).split(" ").sort(), ["final:0-0", "final:0-2"]);
  });

  test(`on ${name}, of two versions only what is new, or final and different, comes`, async (t) => {
    const [store, news] = [await open(t, await database()), consumer()];
    await put(store, A, 0, ["a", "b", "c"]);
    assert.equal(await news(store), "0a 1b 2c");
    await put(store, A, 0, ["a", "B"], { variant: 1 });
    await put(store, A, 2, ["c", "d"]);
    assert.equal(await news(store), "3d");
    await anchor(store, 0, 1);
    await anchor(store, 2, 0, 2);
    assert.equal(await news(store), "1!B final:0-1 final:2-3");
  });

  test(`on ${name}, a gap is passed once it cannot be filled, and what is found later still comes`, async (t) => {
    const [store, news] = [await open(t, await database()), consumer()];
    await put(store, A, 2, ["c"]);
    await put(store, A, 4, ["e"]);
    await query(store, "update accounts set stream = ?, journal_first = 2", [STREAM]);
    assert.equal(await news(store), "lost:0-1 2c");
    await query(store, "update accounts set stream = '0x22'");
    await saveFormerStream(store, A, { stream: STREAM, first: 2, end: 5 });
    assert.equal(await news(store), "lost:3-3 4e");
    await put(store, A, 0, ["a", "b"]);
    assert.equal(await news(store), "0a 1b");
  });

  test(`on ${name}, a revoked device's gap is waited for while it is let in to retire`, async (t) => {
    const [store, news] = [await open(t, await database()), consumer()];
    await query(store, "update devices set revoked_at = 1, retired_at = 2 where address = ?", [A]);
    await put(store, A, 2, ["c"]);
    assert.equal(await news(store), "");
    await put(store, A, 0, ["a", "b"]);
    await put(store, A, 4, ["e"]);
    assert.equal(await news(store), "0a 1b 2c");
    await revoke(store, A);
    assert.equal(await news(store), "lost:3-3 4e");
  });

  test(`on ${name}, more waiting batches than a pass holds keep nobody else waiting`, async (t) => {
    const [store, news] = [await open(t, await database()), consumer(700)];
    await BATCHES.write(
      store,
      Array.from({ length: 2100 }, (_, i) => batchOf(A, i + 1, [""])),
    );
    await put(store, B, 0, ["x"]);
    assert.equal(await news(store), "0x");
    await put(store, A, 0, [""]);
    assert.equal(await news(store), Array.from({ length: 2101 }, (_, i) => i).join(" "));
  });
}

test("a transaction that commits after a later one is not passed over", async (t) => {
  const url = await postgres.database();
  const [one, other, news] = [await open(t, url), await open(t, url), consumer()];
  await inTransaction(one, async (slow) => {
    await put(slow, A, 0, ["slow"]);
    await put(other, B, 0, ["quick"]);
    assert.equal(await news(other), "0quick");
  });
  const [first, second] = await Promise.all([news(one), consumer()(other)]);
  assert.deepEqual([first, second], ["0slow", "0quick 0slow"]);
});

test("after a restore, a cursor from the lost database skips nothing", async (t) => {
  const [store, news] = [await open(t), consumer()];
  await put(store, A, 0, ["a"]);
  await news(store);
  const backup = store.sqlite.serialize();
  for (const index of [0, 1, 2]) await put(store, B, index, ["x"]);
  await news(store);
  const restored = await open(t, backup);
  await put(restored, A, 1, ["b"]);
  assert.equal(await news(restored), "1b");
  await assert.rejects(readFeed(restored, "8000000000000000-1", 1), /never gave that cursor/);
  await assert.rejects(readFeed(restored, "yesterday", 1), /must be empty, or a `next`/);
});

test("pruned batches come from the archive, and are not passed over while it is missing", async (t) => {
  const archive = new Archive(scratchFolder());
  await archive.write([batchRecord(A, 0, 2), batchRecord(A, 2, 1)]);
  const store = await open(t, ":memory:", archive);
  await refill(store, archive, 1n);
  const whole = await readFeed(store, "", 10);
  assert.equal(whole.page.entries.length, 3);
  await pruneBatches(store, Date.now());
  assert.deepEqual(await readFeed(store, "", 10), whole);
  rmSync(archive.directory, { recursive: true });
  await assert.rejects(readFeed(store, "", 10), /needs batches that were pruned/);
});

test("a database of version 2 feeds all the readings that it had whole", async (t) => {
  const folder = scratchFolder();
  execFileSync("tar", ["-xzf", packagePath("tests/released/3d1c413/sqlite.tar.gz"), "-C", folder]);
  const store = await openStore(join(folder, "etch.db"));
  t.after(store.close);
  const { entries } = (await readFeed(store, "", 10_000)).page;
  const { devices } = JSON.parse(readFileSync(join(folder, "facts.json"), "utf8"));
  for (const { address, readings } of Object.values(devices)) {
    const fed = entries.filter(({ device, kind }) => device === address && kind === "reading");
    const whole = readings.filter(({ stage }) => ["final", "mined", "stored"].includes(stage));
    assert.ok(whole.length > 0);
    assert.deepEqual(
      fed.map(payloadOf),
      whole.map(({ hex }) => hex),
    );
  }
});
