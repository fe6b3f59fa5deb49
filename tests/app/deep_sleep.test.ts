/** Runs the image of tests/app/deep_sleep for a month, on a clock that the relay and chain share. */
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";
import { exportDevice } from "../../relay/src/admin/export.js";
import { POLICY_DEFAULTS } from "../../relay/src/admin/owner/policy.js";
import { openExports } from "../../relay/src/common/files.js";
import { replaceFile } from "../../relay/src/common/output.js";
import { contradictsClock } from "../../relay/src/domain/clock.js";
import { audit, formatReport } from "../../relay/src/evidence/index.js";
import { encodePolicy } from "../../relay/src/protocol/policy.js";
import { readChain } from "../../relay/src/store/chain-state.js";
import { enrol } from "../../relay/src/store/enrolment.js";
import { settledBlock } from "../../relay/src/store/rounds.js";
import { startStack } from "../relay/support/stack.js";
import { scratchFolder, until } from "../relay/support/waiting.js";
import { firmware } from "./support.js";

const HOUR_MS = 3_600_000;
const HOURS = 30 * 24;
const UPLOAD_HOURS = 12;
/** At this fee, the default budget holds about 16 commits. */
const BASE_FEE = 18_000_000_000;

const realNow = Date.now;
let leadMs = 0;
Date.now = () => realNow() + leadMs;

const folder = scratchFolder();
const stack = await startStack(folder);
after(stack.stop);
const { provider } = stack.anvil;
const { store } = stack.relay;

let starts = 0;
let device = "";
/** What the RTC showed at each reading, in order. */
const taken: number[] = [];

async function start(orders: Record<string, string>, rtcMs = Date.now()) {
  const RTC_S = `${Math.floor(rtcMs / 1000)}`;
  const args = ["-flash=flash.bin", `-seed=${++starts}`, orders.UPLOAD ? "-rt" : "-no-rt"];
  const options = { cwd: folder, env: { ...orders, RTC_S } };
  const { stdout } = await promisify(execFile)(firmware().program, args, options);
  if (orders.READING) taken.push(1000 * Number(RTC_S));
  return JSON.parse(/^\{.*\}/m.exec(stdout)?.[0] ?? assert.fail(stdout));
}

const READING = "a reading of 32 bytes, as usual.";
const WOKE = "1";
const UPLOAD = "1";

/** Moves the chain and the relay on, and waits until the relay trusts its clock again. */
async function pass(ms: number) {
  await provider.send("anvil_setNextBlockBaseFeePerGas", [BASE_FEE]);
  await provider.send("evm_mine", [Math.ceil((Date.now() + ms) / 1000) + 1]);
  const head = await provider.getBlock("latest");
  leadMs = 1000 * head!.timestamp - realNow();
  await until(async () => {
    const chain = await readChain(store);
    return chain.finalBlock >= head!.number && !contradictsClock(chain, Date.now());
  });
}

async function drain() {
  await until(async () => (await start({ WOKE, UPLOAD })).final === taken.length);
}

async function auditAll() {
  const file = join(folder, "export.jsonl");
  const selection = { device, ranges: [{}], fromBlock: 0, toBlock: await settledBlock(store) };
  await replaceFile(file, exportDevice(store, selection));
  const leaves = [];
  const report = await audit(openExports([file]), {
    ...{ rpc: stack.anvil.node.rpc, chainId: stack.chainId, contracts: [stack.contract], device },
    failOnHoles: true,
    onLeaf: ({ entry }) => leaves.push(entry),
  });
  return { report, leaves };
}

/** The most that the device's transactions from this block on could have cost. */
async function reservedSince(fromBlock: number) {
  let sum = 0n;
  for (const log of await provider.getLogs({ address: stack.contract, fromBlock })) {
    const { gasLimit, maxFeePerGas } = await log.getTransaction();
    sum += gasLimit * maxFeePerGas!;
  }
  return sum;
}

test("it starts on an RTC that was never set", async () => {
  const POLICY = encodePolicy(stack.policyFor(stack.relay.address)).toString("hex");
  const options = { cwd: scratchFolder(), env: { POLICY, PORT: "1", READING } };
  const { stdout } = await promisify(execFile)(firmware().program, ["-no-rt"], options);
  assert.match(stdout, /"recorded": 1,/);
});

test("a month of deep sleep is dated, has no hole, and is never stopped by the budget", async (t) => {
  const parties = { ...stack.policyFor(stack.relay.address), ...POLICY_DEFAULTS };
  const POLICY = encodePolicy(parties).toString("hex");
  device = (await start({ POLICY, PORT: new URL(stack.relay.brokerUrl).port })).address;
  device = device.toLowerCase();
  await enrol(store, [{ address: device }]);
  await stack.fund(device);

  const most = { journal: 0, settings: 0 };
  for (let hour = 0; hour < HOURS; hour += UPLOAD_HOURS) {
    for (let offline = 1; offline < UPLOAD_HOURS; offline++) {
      const wake = await start({ WOKE, READING }, Date.now() + offline * HOUR_MS);
      if (taken.length === 1) continue;
      assert.equal(wake.curveOperations, 0);
      most.journal = Math.max(most.journal, wake.journalRead);
      most.settings = Math.max(most.settings, wake.flashRead - wake.journalRead);
    }
    await pass(UPLOAD_HOURS * HOUR_MS);
    const wake = await start({ WOKE, READING, UPLOAD });
    assert.equal(wake.upload, "done", `at hour ${hour}`);
    assert(wake.curveOperations > 0);
  }
  t.diagnostic(
    `a wake read at most ${most.journal} bytes of journal, ${most.settings} of settings`,
  );
  assert(most.journal > 0 && most.journal <= 16_000, `${most.journal}`);
  await drain();

  const { report, leaves } = await auditAll();
  assert(report.passed, formatReport(report));
  const readings = leaves.filter(({ kind }) => kind === "reading");
  assert.equal(readings.length, HOURS);
  for (const [i, { time }] of readings.entries()) {
    assert(Math.abs(Date.parse(time) - taken[i]!) < 30_000, `reading ${i} is dated ${time}`);
  }
  assert.equal(leaves.filter(({ kind }) => kind === "boot").length, 1);
  const reserved = await reservedSince(0);
  t.diagnostic(`it reserved ${Number((10n * reserved) / POLICY_DEFAULTS.budget) / 10} budgets`);
  assert(reserved > 2n * POLICY_DEFAULTS.budget);
});

test("an upload with no purpose leaves the link down", async () => {
  const { upload, connected } = await start({ WOKE, UPLOAD });
  assert.deepEqual({ upload, connected }, { upload: "done", connected: 0 });
});

test("a real restart still shows, though the clock was kept", async () => {
  await pass(HOUR_MS);
  await start({ READING, UPLOAD });
  await drain();
  assert.match(formatReport((await auditAll()).report), /it was off or restarted/);
});

test("a false RTC earns nothing, and the upload says at once that it is over budget", async () => {
  const fromBlock = (await provider.getBlockNumber()) + 1;
  const since = Date.now();
  let year = 0;
  for (let upload = "done"; upload !== "over budget"; ) {
    assert(upload === "done" && ++year < 40, upload);
    await pass(10_000);
    ({ upload } = await start({ WOKE, READING, UPLOAD }, since + year * 365 * 24 * HOUR_MS));
  }
  const refill = (POLICY_DEFAULTS.refill * BigInt(Date.now() - since)) / BigInt(24 * HOUR_MS);
  assert((await reservedSince(fromBlock)) <= POLICY_DEFAULTS.budget + refill);

  await pass(24 * HOUR_MS);
  const later = since + (year + 1) * 365 * 24 * HOUR_MS;
  assert.equal((await start({ WOKE, UPLOAD }, later)).upload, "done");
});
