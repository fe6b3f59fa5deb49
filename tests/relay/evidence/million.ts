// `make audit-bench`: exports and audits a million readings through the command line.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { encode } from "cborg";
import { measured, saved } from "../cli/cli.js";
import { startProxy } from "../support/proxy.js";
import { EPOCH, History, reading, startWorld } from "./history.js";

const READINGS = Number(process.env.READINGS ?? 1_000_000);
/** As on hosted nodes' cheapest plans. */
const MAX_LOG_BLOCKS = 500;

async function measure(name: string, ...args: string[]): Promise<string> {
  const { out, cpuSeconds, megabytes } = await measured(...args);
  console.log(`| ${name} | ${cpuSeconds.toFixed(1)} | ${Math.round(megabytes)} |`);
  return out;
}

const world = await startWorld();
const history = new History(world);
await history.commit(await history.boot(EPOCH));
for (let at = 0; at < READINGS; at += 25_600) {
  const leaves = Array.from({ length: Math.min(25_600, READINGS - at) }, (_, i) => {
    const record = new Map<number, unknown>([
      [0, "temperature"],
      [1, "Cel"],
      [2, 4 + ((at + i) % 997) / 100],
    ]);
    return reading(EPOCH + 10_000 * (at + i), encode([record]));
  });
  await history.commit(leaves);
}

const proxy = await startProxy(world.anvil.url);
proxy.interfere = ([call]) => {
  const { fromBlock, toBlock } = Object(call?.params[0]);
  if (call?.method !== "eth_getLogs" || toBlock - fromBlock < MAX_LOG_BLOCKS) return undefined;
  return [400, { id: call.id, error: { code: -32600, message: "the block range is too wide" } }];
};

const file = saved("");
console.log(`${READINGS} SenML readings\n\n| Command | CPU seconds | Peak MB |\n|---|--:|--:|`);
await measure("etch export", "export", history.address, "-c", world.config, "-o", file);
const report = await measure(
  "etch audit",
  "audit",
  history.address,
  file,
  ...world.trust.with(1, proxy.url),
);
assert.ok(report.includes(`PASSED: ${READINGS} readings verified;`), report);
await measure("etch proof", "proof", history.address, `${READINGS >> 1}`, "-c", world.config);
console.log(`\nThe export is ${Math.round(statSync(file).size / 1e6)} MB.`);
proxy.stop();
await world.stop();
