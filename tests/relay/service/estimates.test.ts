// A gas estimate runs code of a device's choosing on the node, at no cost to the device.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import type { RpcCall } from "../../../relay/src/eth/rpc.js";
import { Outcome, Reason } from "../../../relay/src/protocol/codes.js";
import { Bench } from "../support/bench.js";
import { assertNotarisedOnce, startChain } from "../support/chain.js";
import type { ModelDevice } from "../support/device.js";

const chain = await startChain();
after(() => chain.stop());

const estimatesFor = ({ address }: ModelDevice, calls: readonly RpcCall[]) =>
  calls.filter(
    ({ method, params }) =>
      method === "eth_estimateGas" && JSON.stringify(params).includes(address),
  ).length;

/** A new call at nonce 0, which the account cannot pay for. */
function offerCall(rogue: ModelDevice, serial: number): void {
  const job = { to: rogue.address, value: 0n, gas: 30_000n, data: Buffer.of(serial) };
  rogue.sign(job, { nonce: 0, tip: 1n, fee: 10n ** 10n + BigInt(serial), gas: job.gas });
  rogue.transmit(job);
}

test("calls that are never mined get four estimates, then one a minute, restart or not", async () => {
  const bench = await Bench.open(chain);
  const rogue = await bench.device(0n);
  let estimates = 0;
  bench.beforeAsking = async (calls) => {
    estimates += estimatesFor(rogue, calls);
  };
  for (let serial = 0; serial < 30; serial++) {
    offerCall(rogue, serial);
    await bench.step(1000);
    if (serial === 15) await bench.restart();
  }
  assert.equal(estimates, 4);
  await bench.step(60_000);
  assert.equal(estimates, 5);
});

test("calls that are mined never wait for an estimate", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  for (let serial = 0; serial < 12; serial++)
    device.call(device.address, 30_000n, Buffer.of(serial));
  await bench.until(() => device.idle, 100);
  assert.deepEqual(
    device.outcomes.map(({ outcome }) => outcome),
    Array(12).fill(Outcome.succeeded),
  );
});

test("an estimate that the node never answers holds up no other device", async () => {
  const bench = await Bench.open(chain);
  const [rogue, honest] = [await bench.device(0n), await bench.device()];
  bench.beforeAsking = async (calls) => {
    if (estimatesFor(rogue, calls) > 0) throw new Error("no answer in 20000 ms");
  };
  offerCall(rogue, 0);
  honest.call(honest.address, 30_000n);
  honest.record(3);
  await bench.until(() => honest.idle, 100);
  await assertNotarisedOnce(chain.provider, honest);
  assert.equal(honest.outcomes[0]?.outcome, Outcome.succeeded);
  assert.ok(bench.heard("progress").every(({ hold }) => hold !== Reason.noNode));
});

test("the driver goes on beside a slow estimate, asks once, and uses it when it comes", async () => {
  const bench = await Bench.open(chain, {}, { estimateTimeout: () => sleep(1) });
  const [slow, honest] = [await bench.device(), await bench.device()];
  const answers: (() => void)[] = [];
  bench.beforeAsking = async (calls) => {
    if (estimatesFor(slow, calls) > 0) await new Promise<void>((answer) => answers.push(answer));
  };
  slow.call(slow.address, 30_000n);
  honest.record(3);
  await bench.until(() => honest.idle);
  assert.deepEqual([answers.length, slow.idle], [1, false]);
  answers[0]!();
  await bench.until(() => slow.idle);
  assert.equal(slow.outcomes[0]?.outcome, Outcome.succeeded);
});
