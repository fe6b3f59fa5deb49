// The fleet's status says what the device is told, and what it cannot know.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { toBeHex } from "ethers";
import { STATUSES } from "../../../relay/src/domain/status.js";
import { DeviceState, Reason } from "../../../relay/src/protocol/codes.js";
import { LeafKind } from "../../../relay/src/protocol/leaves.js";
import { Metrics } from "../../../relay/src/server/metrics.js";
import { refill } from "../../../relay/src/service/archive/refill.js";
import { Archive } from "../../../relay/src/store/archive/archive.js";
import { markRetiring, revoke, revokedDevices } from "../../../relay/src/store/enrolment.js";
import { showDevice } from "../../../relay/src/store/fleet.js";
import { policyStates } from "../../../relay/src/store/policies.js";
import { Bench } from "../support/bench.js";
import { ETHER, REVERTING_CODE, startChain } from "../support/chain.js";
import type { ModelDevice } from "../support/device.js";
import { scratchFolder } from "../support/waiting.js";

const chain = await startChain();
after(() => chain.stop());

const statusOf = async (bench: Bench, { address }: ModelDevice) =>
  (await showDevice(bench.store, address)).status;

type Cause = (bench: Bench, device: ModelDevice) => unknown;

const HOLDS: [string, number, string, Cause][] = [
  ["nothing", Reason.none, "ok", () => {}],
  [
    "the wrong chain",
    Reason.wrongChain,
    "refused",
    (_, { terms }) => Object.assign(terms, { chainId: 5n }),
  ],
  [
    "the wrong contract",
    Reason.wrongContract,
    "refused",
    (_, { terms }) => Object.assign(terms, { contract: toBeHex(7, 20) }),
  ],
  [
    "an empty account",
    Reason.noFunds,
    "no funds",
    (_, device) => device.call(device.address, 30_000n, undefined, 2n * ETHER),
  ],
  [
    "no node",
    Reason.noNode,
    "no node",
    (bench) => Object.assign(bench, { beforeAsking: () => Promise.reject(new Error("down")) }),
  ],
  [
    "a contract that reverts",
    Reason.commitsRevert,
    "reverting",
    async (_, device) => {
      await chain.rpc("anvil_setCode", chain.contract, REVERTING_CODE);
      device.record();
      // As the firmware does under any hold but for funds.
      device.state = DeviceState.refused;
    },
  ],
];

for (const [name, hold, status, cause] of HOLDS) {
  test(`${name}: the device is told hold ${hold}, and the status is ${status}`, async (t) => {
    const code = await chain.provider.getCode(chain.contract);
    t.after(() => chain.rpc("anvil_setCode", chain.contract, code));
    const bench = await Bench.open(chain);
    const device = await bench.device();
    await cause(bench, device);
    await bench.steps(5);
    assert.deepEqual([device.progress!.hold, await statusOf(bench, device)], [hold, status]);
  });
}

test("a device that heeds no final, or names another key, has the wrong relay", async () => {
  const bench = await Bench.open(chain);
  const [deaf, named] = [await bench.device(), await bench.device()];
  deaf.record();
  bench.deaf = true;
  await bench.steps(10);
  assert.equal(await statusOf(bench, deaf), "wrong relay");
  bench.deaf = false;
  await bench.steps(2);
  assert.equal(await statusOf(bench, deaf), "ok");

  const name = bench.store.sqlite!.prepare(
    "update accounts set relay_prefix = ? where address = ?",
  );
  name.run(bench.key.address.slice(0, 10), named.address);
  assert.equal(await statusOf(bench, named), "ok");
  name.run("0x01020304", named.address);
  assert.equal(await statusOf(bench, named), "wrong relay");
});

test("polls that arrive together, or that name this relay, do not show a wrong relay", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  device.record();
  bench.deaf = true;
  await bench.steps(20, 10);
  assert.equal(await statusOf(bench, device), "ok");
  await bench.steps(5);
  assert.equal(await statusOf(bench, device), "wrong relay");
  const name = bench.store.sqlite!.prepare("update accounts set relay_prefix = ?");
  name.run(bench.key.address.slice(0, 10));
  assert.equal(await statusOf(bench, device), "ok");
});

test("a device that waits for receipts which the node lacks is not ok", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  device.record();
  await bench.submit();
  await chain.mine(30);
  await bench.restart();
  bench.tamper = ({ method }, answer) => {
    if (method === "eth_getLogs") return { result: [] };
    return /Receipt/.test(method) ? { result: null } : answer;
  };
  await bench.steps(12);
  assert.deepEqual([device.idle, await statusOf(bench, device)], [false, "no history"]);
  bench.tamper = (_, answer) => answer;
  await bench.until(() => device.idle);
  assert.equal(await statusOf(bench, device), "ok");
});

test("a device shows as revoked just while the relay refuses it", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  const standing = async () => [await statusOf(bench, device), await revokedDevices(bench.store)];
  await revoke(bench.store, device.address);
  assert.deepEqual(await standing(), ["revoked", [device.address]]);
  await sleep(2);
  await markRetiring(bench.store, device.address);
  await bench.steps(2);
  assert.deepEqual(await standing(), ["retiring", []]);
  device.state = DeviceState.retired;
  await bench.step();
  assert.deepEqual(await standing(), ["retired", []]);
  await revoke(bench.store, device.address);
  assert.deepEqual(await standing(), ["revoked", [device.address]]);
});

test("a device that retired after the backup is retired after the restore", async () => {
  const archive = new Archive(scratchFolder());
  const bench = await Bench.open(chain, {}, { archive });
  const [device, other] = [await bench.device(), await bench.device()];
  const restore = bench.backUp();
  device.record(1, 0, undefined, LeafKind.end);
  other.record();
  await bench.until(() => device.idle && other.idle);
  bench.devices.clear();
  await restore();
  await refill(bench.store, archive, BigInt(chain.chainId));
  await bench.steps(3);
  const { status, balance } = await showDevice(bench.store, device.address);
  assert.deepEqual(
    [status, balance, await statusOf(bench, other)],
    ["retired", `${await chain.provider.getBalance(device.address)}`, "ok"],
  );
  const updatable = (await policyStates(bench.store)).map(({ address }) => address);
  assert.deepEqual(updatable, [other.address]);
});

test("lost bytes show in the status, and each status and the treasury has a gauge", async () => {
  const funding = { amountWei: 1n, belowWei: 1n, deviceDailyWei: 1n, dailyWei: 1n, maxFeeWei: 1n };
  const treasury = chain.wallet(2);
  const key = { address: treasury.address.toLowerCase() };
  const bench = await Bench.open(chain, { funding }, { treasury: key });
  const device = await bench.device();
  device.first = device.end = 5;
  await bench.steps(3);
  const text = await new Metrics(bench.store).registry.metrics();
  for (const status of STATUSES) {
    assert.ok(
      text.includes(`etch_devices{status="${status}"} ${Number(status === "bytes lost")}\n`),
      status,
    );
  }
  assert.ok(text.includes(`etch_treasury_balance_ether{address="${key.address}"} 10000\n`));

  const elsewhere = readFileSync("relay/src/server/relay.ts", "utf8");
  for (const [, name] of readFileSync("relay/deploy/alerts.yaml", "utf8").matchAll(/etch_(\w+)/g)) {
    assert.ok(
      text.includes(`etch_${name}`) || elsewhere.includes(`"${name}"`),
      `no metric ${name}`,
    );
  }
});

test("the alert rules are valid, and fire when they should", () => {
  execFileSync("promtool", ["check", "rules", "relay/deploy/alerts.yaml"]);
  execFileSync("promtool", ["test", "rules", "tests/relay/service/alerts.test.yaml"]);
});
