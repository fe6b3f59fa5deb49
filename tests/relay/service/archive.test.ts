import assert from "node:assert/strict";
import { mkdirSync, readdirSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { after, test } from "node:test";
import { DAY_MS } from "../../../relay/src/domain/settings.js";
import { audit } from "../../../relay/src/evidence/audit/audit.js";
import { archiveChecker } from "../../../relay/src/server/archive.js";
import { openEvidence } from "../../../relay/src/service/archive/evidence.js";
import { refill } from "../../../relay/src/service/archive/refill.js";
import { Archive } from "../../../relay/src/store/archive/archive.js";
import { finalBatches } from "../../../relay/src/store/final-batches.js";
import { openStore } from "../../../relay/src/store/store.js";
import { Bench, DEPTH } from "../support/bench.js";
import { startChain } from "../support/chain.js";
import { startPostgres } from "../support/servers.js";
import { scratchFolder } from "../support/waiting.js";

const [chain, postgres] = await Promise.all([startChain(), startPostgres()]);
after(() => Promise.all([chain.stop(), postgres.stop()]));

const DATABASES = { SQLite: async () => ":memory:", PostgreSQL: postgres.database };

const LOSSES = {
  removed: (directory: string) => rmSync(directory, { recursive: true }),
  "cut short"(directory: string) {
    for (const file of readdirSync(directory)) truncateSync(join(directory, file), 40);
  },
};

const auditOf = (device: string, directory: string) =>
  audit({
    ...{
      node: chain.node,
      chainId: BigInt(chain.chainId),
      device,
      files: openEvidence([directory]),
    },
    ...{ contracts: [chain.contract], finality: DEPTH, fromBlock: 0, range: {} },
  });

for (const [name, database] of Object.entries(DATABASES)) {
  test(`final waits for the archive, which passes an audit after ${name} is pruned`, async (t) => {
    const store = await openStore(await database());
    t.after(store.close);
    const directory = scratchFolder();
    const bench = await Bench.open(
      chain,
      { pruneAfterMs: DAY_MS },
      { store, archive: new Archive(directory) },
    );
    const device = await bench.device();
    rmSync(directory, { recursive: true });
    device.record(300);
    device.record(2);
    await bench.steps(DEPTH + 3);
    assert.deepEqual([device.finalNonce, device.first], [2, 0]);

    mkdirSync(directory);
    await bench.until(() => device.idle);
    const kept = bench.store.db
      .selectFrom("batches")
      .select("first_index")
      .where("leaves", "is not", null);
    assert.equal((await kept.execute()).length, 2);
    bench.now += DAY_MS;
    device.record();
    await bench.until(() => device.idle);
    assert.deepEqual(await kept.execute(), [{ first_index: 302 }]);

    const report = await auditOf(device.address, directory);
    assert.deepEqual(
      [report.passed, report.readings],
      [true, 303],
      JSON.stringify(report.findings),
    );
  });

  for (const [loss, lose] of Object.entries(LOSSES)) {
    test(`when the archive's files are ${loss}, ${name} writes again what they held`, async (t) => {
      const archive = new Archive(scratchFolder());
      const store = await openStore(await database(), archive);
      t.after(store.close);
      const bench = await Bench.open(chain, { pruneAfterMs: DAY_MS }, { store, archive });
      const errors: string[] = [];
      const log = { info() {}, warn() {}, error: (_, text) => errors.push(text) };
      const check = archiveChecker(store, BigInt(chain.chainId), log, true);
      const device = await bench.device();
      const { batch } = device.record(3);
      await bench.until(() => device.idle);
      await check();
      lose(archive.directory);
      await check();
      await bench.steps(3, DAY_MS);
      await check();

      assert.match(`${errors}`, /^files of the archive are missing[^,]*$/);
      const kept = store.db.selectFrom("batches").select("device").where("leaves", "is not", null);
      assert.deepEqual(await kept.execute(), []);
      const [served] = await Readable.from(finalBatches(store, device.address)).toArray();
      assert.deepEqual(served.leaves, batch!.leaves);
      const refilled = await refill(await openStore(":memory:"), archive, BigInt(chain.chainId));
      assert.deepEqual([refilled.enrolments, refilled.batches], [1, 1]);
    });
  }
}

test("a batch that is archived twice passes an audit, unless one copy was altered", async () => {
  const archive = new Archive(scratchFolder());
  const bench = await Bench.open(chain, {}, { archive });
  const device = await bench.device();
  device.record(3);
  await bench.until(() => device.idle);
  const [batch] = await Readable.from(finalBatches(bench.store, device.address)).toArray();
  const passesWith = async (leaves: Buffer[]) => {
    await archive.write([{ ...batch, leaves, type: "batch", storedAt: bench.now }]);
    return (await auditOf(device.address, archive.directory)).passed;
  };
  assert.equal(await passesWith(batch.leaves), true);
  assert.equal(await passesWith(batch.leaves.toReversed()), false);
});
