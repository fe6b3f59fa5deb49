import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { packagePath } from "../../../relay/src/common/paths.js";
import { proofFromExport } from "../../../relay/src/evidence/audit/extract.js";
import { openEvidence } from "../../../relay/src/service/archive/evidence.js";
import { refill } from "../../../relay/src/service/archive/refill.js";
import { Archive } from "../../../relay/src/store/archive/archive.js";
import { joinChain } from "../../../relay/src/store/chain-state.js";
import { finalBatches, pruneBatches } from "../../../relay/src/store/final-batches.js";
import { column, query } from "../../../relay/src/store/session.js";
import { openStore } from "../../../relay/src/store/store.js";
import { batchRecord } from "../support/records.js";
import { scratchFolder } from "../support/waiting.js";

const [DEVICE, OTHER] = [0, 1].map(() => `0x${randomBytes(20).toString("hex")}`);

/** Three writes, each with a batch of two leaves from each device. */
async function written() {
  const archive = new Archive(scratchFolder());
  const records = [0, 2, 4].map((first) => [DEVICE, OTHER].map((d) => batchRecord(d, first, 2)));
  const writes = [];
  for (const each of records) writes.push(await archive.write(each));
  const segment = join(archive.directory, writes[0].name);
  const leafAt = async (index: number) => {
    const files = openEvidence([archive.directory], { devices: [DEVICE], index });
    return (await proofFromExport(files, DEVICE, index)).leaf.slice(2);
  };
  const leaves = records.flatMap(([own]) => own.leaves.map((leaf) => leaf.toString("hex")));
  return { archive, segment, writes, leafAt, leaves };
}

async function emptyStore(archive: Archive, chainId = 1n) {
  const store = await openStore(":memory:", archive);
  await joinChain(store, chainId, "0x", []);
  await query(store, "update chain set final_block = 1000");
  return store;
}

async function leavesIn(store, device: string) {
  const leaves: string[] = [];
  for await (const batch of finalBatches(store, device))
    leaves.push(...batch.leaves.map((leaf) => leaf.toString("hex")));
  return leaves;
}

test("writes share one file, which gzip reads", async () => {
  const { archive, segment, leaves } = await written();
  assert.equal(readdirSync(archive.directory).length, 2);
  const lines = `${execFileSync("gzip", ["-dc", segment])}`
    .trim()
    .split("\n")
    .map((l) => JSON.parse(l));
  assert.deepEqual(
    lines.filter(({ anchor }) => anchor.device === DEVICE).flatMap((r) => r.leaves),
    leaves,
  );
});

test("a write that was cut short, and an index that is short or gone, lose nothing", async () => {
  const { archive, segment, leafAt, leaves } = await written();
  appendFileSync(segment, readFileSync(segment).subarray(0, 100));
  const index = segment.replace(".jsonl.gz", ".index");
  for (const harm of [
    () => {},
    () => writeFileSync(index, readFileSync(index).subarray(0, 100)),
    () => rmSync(index),
  ]) {
    harm();
    assert.equal(await leafAt(5), leaves[5]);
  }
  const result = await refill(await emptyStore(archive), archive, 1n);
  assert.deepEqual(result, { batches: 6, enrolments: 0, rounds: 0, damaged: new Set() });
});

test("a damaged write, or a batch that is not under its root, is named and left out", async () => {
  const { archive, segment, writes, leafAt, leaves } = await written();
  const bytes = readFileSync(segment);
  bytes[writes[1].offset + 60] ^= 1;
  writeFileSync(segment, bytes);
  const forged = batchRecord(DEVICE, 6, 2);
  forged.leaves[1][10] ^= 1;
  const { name } = await new Archive(archive.directory).write([forged]);

  const store = await emptyStore(archive);
  const { damaged } = await refill(store, archive, 1n);
  assert.deepEqual(damaged, new Set([segment, join(archive.directory, name)]));
  assert.deepEqual(await leavesIn(store, DEVICE), leaves.toSpliced(2, 2));
  await assert.rejects(leafAt(2), /is damaged/);
  assert.equal(await leafAt(4), leaves[4]);
});

test("another chain's batches are not taken, and nothing is read twice", async () => {
  const { archive, segment } = await written();
  assert.equal((await refill(await emptyStore(archive, 2n), archive, 2n)).batches, 0);
  const store = await emptyStore(archive);
  await refill(store, archive, 1n);
  writeFileSync(segment, readFileSync(segment).fill(7));
  assert.equal((await refill(store, archive, 1n)).damaged.size, 0);
});

test("pruned leaves come from the archive, and it is an error if they cannot", async () => {
  const { archive, segment, leaves } = await written();
  const store = await emptyStore(archive);
  await refill(store, archive, 1n);
  await pruneBatches(store, Date.now());
  assert.deepEqual(await column(store, "select count(leaves) from batches"), [0]);
  assert.deepEqual(await leavesIn(store, DEVICE), leaves);
  rmSync(segment);
  await assert.rejects(leavesIn(store, DEVICE), /is empty; is it mounted/);
  await new Archive(archive.directory).write([batchRecord(OTHER, 6, 1)]);
  await assert.rejects(leavesIn(store, DEVICE), /indices 0 to 1 .* were pruned/);
});

test("an archive of version 1 refills a new database with what the old one had, and serves it pruned", async () => {
  const folder = scratchFolder();
  execFileSync("tar", ["-xzf", packagePath("tests/released/3d1c413/sqlite.tar.gz"), "-C", folder]);
  const archive = new Archive(join(folder, "archive"));
  const [old, store] = [
    await openStore(join(folder, "etch.db")),
    await emptyStore(archive, 31337n),
  ];
  assert.equal((await refill(old, archive, 31337n)).batches, 0);
  assert.equal((await refill(store, archive, 31337n)).damaged.size, 0);
  await pruneBatches(store, Number.MAX_SAFE_INTEGER);
  const devices = await column<string>(
    old,
    "select distinct device from batches where archived = 1",
  );
  assert.equal(devices.length, 3);
  for (const device of devices)
    assert.deepEqual(await leavesIn(store, device), await leavesIn(old, device));
});
