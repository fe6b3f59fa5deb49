// `make audit-bench`: one day from the middle of histories of several lengths, on a modelled chain.
import assert from "node:assert/strict";
import type { Rpc } from "../../../relay/src/eth/rpc.js";
import { pageOfReadings } from "../../../relay/src/transport/http/readings.js";
import { balancer, GENESIS, MINUTE } from "./shipper/chain.js";
import { audited } from "./shipper/checks.js";
import { exportWindow, storeOf } from "./shipper/store.js";
import { AGGREGATORS, DEVICE, Story } from "./shipper/story.js";

const SIZES = (process.env.HISTORIES ?? "30000,300000").split(",").map(Number);
const BATCH = 240;
const RUNS = 9;

const cpuMs = () => (process.cpuUsage().user + process.cpuUsage().system) / 1000;

/** The least CPU time of some runs, without the modelled node's own, and the requests of one. */
async function measure(story: Story, work: (rpc: Rpc) => Promise<unknown>): Promise<string> {
  const node = balancer(story.chain);
  let [least, requests] = [Infinity, 0];
  for (let run = 0; run < RUNS; run++) {
    let start = cpuMs();
    requests = 0;
    await work({
      batch(calls) {
        const before = cpuMs();
        const answers = node.batch(calls);
        start += cpuMs() - before;
        requests += calls.length;
        return answers;
      },
    });
    least = Math.min(least, cpuMs() - start);
  }
  return `${least.toFixed(0)} ms, ${requests} requests`;
}

console.log("| Commits | Readings | Export | Audit | A page of the API |\n|---|--:|--:|--:|--:|");
for (const aggregator of [undefined, AGGREGATORS[0]]) {
  for (const size of SIZES) {
    const story = new Story().clock();
    story.aggregator = aggregator;
    for (let done = 0; done < size; done += BATCH)
      story.read(BATCH).clock().commit().facts.length = 0;
    const store = await storeOf(story);
    const since = GENESIS + (BATCH * Math.floor(size / BATCH / 2) + 100) * MINUTE;
    const window = { since, until: since + 1440 * MINUTE };
    const lines = (await exportWindow(store, story, window))!;
    const options = { ...window, aggregators: aggregator && [aggregator] };
    const costs = [
      await measure(story, (rpc) => exportWindow(store, story, window, rpc)),
      await measure(story, async (rpc) =>
        assert.match(await audited(story, { ...options, rpc }, lines), /^PASSED: 14[34]\d /m),
      ),
      await measure(story, () =>
        pageOfReadings(store, DEVICE, { ...window, from: 0, limit: 1000 }),
      ),
    ];
    console.log(`| ${[aggregator ? "Rounds" : "Direct", size, ...costs].join(" | ")} |`);
    await store.close();
  }
}
