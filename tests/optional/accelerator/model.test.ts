import assert from "node:assert/strict";
import { test } from "node:test";
import { getBytes, Transaction, ZeroAddress } from "ethers";
import { countJob } from "../../../optional/accelerator/count.js";
import * as model from "../../../optional/accelerator/model.js";

const near = (actual: number, expected: number, share: number) =>
  assert.ok(Math.abs(actual - expected) <= share * expected, `${actual} is not near ${expected}`);

test("it gives the speed-ups that the paper works out in its table 3", () => {
  const none = { keccak: 0, sha256: 0, sha512: 0 };
  const job: model.Job = {
    total: 2600,
    each: { ...none, point: 0.85 * 2600 },
    calls: [{ unit: "point", blocks: 1 }],
  };
  const designs = [
    [650, 2.5],
    [206, 4.36],
    [158, 4.74],
    [2010, 1.08],
    [176, 4.59],
    [250, 4.06],
    [1010, 1.85],
  ];
  for (const [point, speedUp] of designs) {
    const hardware = { latency: { ...none, point }, depth: 1, wake: 0, word: 0 };
    near(job.total / model.timeWith(job, hardware, ["point"]), speedUp, 0.005);
  }
});

/** The paper's figure 4, a word at a time: fill the buffer, start, sleep, and at the end read. */
function playOut(bytes: number, hash: model.Hash, hardware: model.Hardware): number {
  const [block, padding, digest] = {
    keccak: [136, 1, 8],
    sha256: [64, 9, 8],
    sha512: [128, 17, 16],
  }[hash];
  let [now, buffered] = [0, 0];
  for (let sent = 4; ; sent += 4) {
    now += hardware.word;
    if (sent % block !== 0) continue;
    const isLast = sent >= bytes + padding;
    if (++buffered === hardware.depth || isLast) {
      now += hardware.word + buffered * hardware.latency[hash] + hardware.wake;
      buffered = 0;
    }
    if (isLast) return now + digest * hardware.word;
  }
}

test("its formula is what the driver's steps add up to, and break-even saves nothing", () => {
  const latency = { point: 0, keccak: 3, sha256: 5, sha512: 7 };
  for (const unit of ["keccak", "sha256", "sha512"] as const) {
    for (let bytes = 0; bytes < 1500; bytes++) {
      const hardware = { latency, depth: 1 + (bytes % 11), wake: 1000, word: 2 };
      const calls = [{ unit, blocks: model.blocksOf(unit, bytes) }];
      const job = { total: 9 + 500 * calls[0].blocks, each: { ...latency, [unit]: 500 }, calls };
      assert.equal(model.timeWith(job, hardware, [unit]), 9 + playOut(bytes, unit, hardware));
      const wake = model.breakEvenWake(job, hardware, [unit]);
      near(model.timeWith(job, { ...hardware, wake }, [unit]), job.total, 1e-9);
    }
  }
});

test("an Ethereum transaction hashes as many blocks as ethers would", () => {
  const fees = { gasLimit: 30_000, maxPriorityFeePerGas: 1e9, maxFeePerGas: 2e9 };
  for (const size of [32, 87, 88, 89, 90, 4096]) {
    const data = `0x${"00".repeat(size)}`;
    const tx = Transaction.from({
      type: 2,
      chainId: 31337,
      nonce: 1000,
      to: ZeroAddress,
      ...fees,
      data,
    });
    const blocks = Math.floor(getBytes(tx.unsignedSerialized).length / 136) + 1;
    assert.deepEqual(countJob("ethereum", size, 1).calls, [
      { unit: "keccak", blocks },
      { unit: "point", blocks: 1 },
    ]);
  }
});

test("Sawtooth signs twice, and a tree of 256 has 255 nodes", () => {
  const sawtooth = countJob("sawtooth", 32, 1).calls.map(({ unit }) => unit);
  assert.deepEqual(sawtooth, ["sha512", "sha512", "sha256", "point", "sha256", "point"]);
  assert.equal(model.blocksFor(countJob("batch", 32, 1).calls, "sha256"), 256 + 2 * 255);
});

test("the cost of a block explains the cost of a large payload", () => {
  const [small, large] = [32, 32_768].map((payload) => countJob("ethereum", payload, 1));
  const blocks = model.blocksFor(large.calls, "keccak") - 1;
  near(large.total - small.total, blocks * large.each.keccak, 0.1);
});
