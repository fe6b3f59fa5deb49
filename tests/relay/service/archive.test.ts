import assert from "node:assert/strict";
import { mkdirSync, rmSync } from "node:fs";
import { after, test } from "node:test";
import { DAY_MS } from "../../../relay/src/domain/settings.js";
import { audit } from "../../../relay/src/evidence/audit/audit.js";
import { openEvidence } from "../../../relay/src/service/archive/evidence.js";
import { Archive } from "../../../relay/src/store/archive/archive.js";
import { openStore } from "../../../relay/src/store/store.js";
import { Bench, DEPTH } from "../support/bench.js";
import { startChain } from "../support/chain.js";
import { startPostgres } from "../support/servers.js";
import { scratchFolder } from "../support/waiting.js";

const [chain, postgres] = await Promise.all([startChain(), startPostgres()]);
after(() => Promise.all([chain.stop(), postgres.stop()]));

const DATABASES = { SQLite: async () => ":memory:", PostgreSQL: postgres.database };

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

    const report = await audit({
      ...{
        node: chain.node,
        chainId: BigInt(chain.chainId),
        device: device.address,
        files: openEvidence([directory]),
      },
      ...{ contracts: [chain.contract], finality: DEPTH, fromBlock: 0, range: {} },
    });
    assert.deepEqual(
      [report.passed, report.readings],
      [true, 303],
      JSON.stringify(report.findings),
    );
  });
}
