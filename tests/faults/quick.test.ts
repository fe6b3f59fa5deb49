import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PLANTED } from "./planted.js";
import { killAtRandom } from "./processes.js";
import { SCENARIOS } from "./simulation/scenarios.js";
import { runSchedule, scenarioOf } from "./simulation/schedule.js";

const SEEDS = Array.from({ length: 1280 }, (_, seed) => seed);

for (const scenario of Object.keys(SCENARIOS)) {
  test(`the promise holds under: ${scenario}`, async () => {
    let readings = 0;
    for (const seed of SEEDS.filter((seed) => scenarioOf(seed) === scenario)) {
      const result = await runSchedule(seed).catch((cause) => {
        throw new Error(`seed ${seed}: ${cause.message}`, { cause });
      });
      readings += result.readings;
    }
    assert(readings > 100);
  });
}

test("a seed replays its schedule exactly", async () => {
  const traces: unknown[][] = [[], []];
  for (const trace of traces) {
    await runSchedule(12_345, (what, detail) => /^(up|down)$/.test(what) && trace.push(detail));
  }
  assert(traces[0]!.length > 10);
  assert.deepEqual(traces[0], traces[1]);
});

test("each planted fault still has its place in the source", () => {
  for (const { name, file, right } of PLANTED) {
    assert.equal(readFileSync(file, "utf8").split(right).length, 2, name);
  }
});

test("killing each real process once loses and repeats nothing", async (t) => {
  const program = join(process.env.ETCH_BUILD ?? "build", "etch-device");
  const { readings, lost, duplicated, faults } = await killAtRandom({ seconds: 1, program });
  assert(readings > 0);
  assert.deepEqual({ lost, duplicated }, { lost: 0, duplicated: 0 });
  const skip = !process.env.ETCH_OWN_MOUNTS && "this system lets no user mount a small disk";
  await t.test("a full disk was among the faults", { skip }, () => assert(faults.disk > 0));
});
