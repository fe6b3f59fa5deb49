// What the relay takes from a device, and what it says back.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { decodeRlp, encodeRlp, getBytes, N, toBeArray } from "ethers";
import { DeviceState, Reason } from "../../../relay/src/protocol/codes.js";
import { HashId } from "../../../relay/src/protocol/hashes.js";
import { unpackLeaves } from "../../../relay/src/protocol/leaves.js";
import { encodePolicy } from "../../../relay/src/protocol/policy.js";
import { markRetiring, queuePolicy, revoke } from "../../../relay/src/store/enrolment.js";
import { openStore } from "../../../relay/src/store/store.js";
import { Bench, DEPTH } from "../support/bench.js";
import { assertNotarisedOnce, ETHER, startChain } from "../support/chain.js";
import { type Job, type ModelDevice, reading } from "../support/device.js";
import { scratchFolder } from "../support/waiting.js";

const chain = await startChain();
after(() => chain.stop());

const count = async (bench: Bench, table: "transactions" | "batches" | "pieces") =>
  (await bench.store.db.selectFrom(table).select("device").execute()).length;

test("batches of each hash and size are stored, mined and freed, and leave only history", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  const jobs = [
    device.record(1),
    device.record(256, 24, HashId.keccak256),
    device.record(7, 960, HashId.blake2b256),
    device.record(4096, 0),
  ];
  await bench.until(() => device.idle);
  await bench.step();
  await assertNotarisedOnce(chain.provider, device);

  const rows = await bench.store.db
    .selectFrom("batches")
    .selectAll()
    .orderBy("first_index")
    .execute();
  assert.deepEqual(
    rows.map((row) => unpackLeaves(row.leaves!)),
    jobs.map((job) => job.batch!.leaves),
  );
  const receipt = await chain.provider.getTransactionReceipt(rows[1]!.tx_hash!);
  assert.deepEqual(
    [rows[1]!.gas_used, rows[1]!.paid, rows[1]!.block_number, rows[1]!.readings],
    [Number(receipt!.gasUsed), `${receipt!.fee}`, receipt!.blockNumber, 256],
  );
  const account = await bench.store.db.selectFrom("accounts").selectAll().executeTakeFirstOrThrow();
  assert.equal(account.balance, `${await chain.provider.getBalance(device.address)}`);
  assert.deepEqual([await count(bench, "transactions"), await count(bench, "pieces")], [0, 0]);
  const samples = await bench.store.db.selectFrom("samples").selectAll().execute();
  assert.equal(
    samples.reduce((sum, row) => sum + row.readings, 0),
    device.end,
  );
});

test("nothing is final before its block is", async () => {
  const bench = await Bench.open(chain, { finality: 5 });
  const device = await bench.device();
  device.record();
  await bench.steps(5);
  assert.deepEqual([device.progress!.included, bench.heard("final").length], [1, 0]);
  await bench.step();
  assert.ok(device.idle);
});

test("pieces meet in the database, in any order and through any relay", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  device.record(300);
  device.call(device.address, 400_000n, randomBytes(5000));
  const engines = [bench.engine, await bench.openEngine("other")];
  const messages = bench.uplink.splice(0).reverse();
  for (const [i, message] of [...messages, ...messages].entries())
    await engines[i % 2]!.handle([message]);
  assert.equal(device.progress!.stored, 2);
  assert.equal(await count(bench, "pieces"), 0);
});

test("resume names the first leaf or byte that is missing", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  for (const [start, resume] of [
    [() => device.record(300), 3 * 21],
    [() => device.call(device.address, 400_000n, randomBytes(5000)), 3 * 720],
  ] as const) {
    start();
    bench.uplink.splice(3, 1);
    await bench.deliver();
    await bench.restart();
    device.poll();
    await bench.deliver(1);
    assert.equal(device.progress!.resume, resume);
    await bench.deliver();
    assert.equal(device.progress!.stored, device.next);
  }
});

function withHighS(raw: Buffer): Buffer {
  const items = (decodeRlp(raw.subarray(1)) as string[]).slice();
  const [parity, r, s] = items.splice(-3) as [string, string, string];
  const mirrored = [parity === "0x" ? "0x01" : "0x", r, toBeArray(N - BigInt(s))];
  return Buffer.from([2, ...getBytes(encodeRlp([...items, ...mirrored]))]);
}

type Fault = (device: ModelDevice, job: Job, bench: Bench) => void;
const signedAs =
  (change: Partial<Job>, nonce = 0): Fault =>
  (device, job) =>
    device.sign(Object.assign(job, change), { ...job.signed!, nonce });

const FAULTS: [string, number, Fault][] = [
  ["a commit with value", Reason.malformed, signedAs({ value: 1n })],
  ["a commit that is another call", Reason.malformed, signedAs({ data: Buffer.alloc(68) })],
  [
    "a byte after the transaction",
    Reason.malformed,
    (_, { signed }) => {
      signed!.raw = Buffer.from([...signed!.raw, 0]);
    },
  ],
  [
    "another chain",
    Reason.wrongChain,
    (device, job) => {
      device.terms = { ...device.terms, chainId: 1n };
      device.sign(job, job.signed!);
    },
  ],
  [
    "a high s",
    Reason.badSignature,
    (_, { signed }) => {
      signed!.raw = withHighS(signed!.raw);
    },
  ],
  [
    "another device's transaction",
    Reason.wrongSender,
    (_, job, bench) => bench.stranger().sign(job, job.signed!),
  ],
  [
    "a changed leaf",
    Reason.wrongRoot,
    (_, job) => job.batch!.leaves.fill(reading(randomBytes(24)), -1),
  ],
  ["another contract", Reason.wrongContract, signedAs({ to: `0x${"12".repeat(20)}` })],
  ["a nonce far ahead", Reason.overLimit, signedAs({}, 64)],
];

for (const [name, reason, fault] of FAULTS) {
  test(`${name} is refused, and not stored`, async () => {
    const bench = await Bench.open(chain);
    for (const leaves of [2, 100]) {
      const device = await bench.device();
      const job = device.record(leaves);
      bench.uplink = [];
      fault(device, job, bench);
      device.transmit(job);
      await bench.submit();
      assert.deepEqual(
        bench.heard("refused", device).map((m) => m.reason),
        [reason],
      );
      assert.deepEqual([await count(bench, "transactions"), await count(bench, "batches")], [0, 0]);
      assert.deepEqual(await chain.pooled(device.address), []);
    }
  });
}

test("a stranger, and a device revoked through another connection, are turned away", async () => {
  const file = join(scratchFolder(), "etch.db");
  const bench = await Bench.open(chain, {}, { store: await openStore(file) });
  const revoked = await bench.device();
  await revoke(await openStore(file), revoked.address);
  revoked.record();
  const stranger = bench.stranger();
  await bench.step();
  for (const device of [stranger, revoked]) {
    assert.equal(bench.heard("refused", device)[0]!.reason, Reason.notEnrolled);
    assert.deepEqual([device.progress!.hold, device.progress!.gas], [Reason.notEnrolled, 0n]);
  }
  assert.equal(await count(bench, "transactions"), 0);
});

function policyFor({ terms }: ModelDevice, version: number): Buffer {
  return encodePolicy({
    ...{ ...terms, version, owner: terms.relay, flags: 0, calls: [], domains: [], delegates: [] },
    ...{ maxValue: 0n, maxFee: 0n, budget: 0n, refill: 0n },
  });
}

test("a poll is answered with later policies, the clock and progress, in that order", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  const policies = [1, 2, 3].map((version) => policyFor(device, version));
  for (const policy of policies)
    await queuePolicy(bench.store, device.address, policy, randomBytes(65));
  bench.said = [];
  device.poll(true);
  await bench.deliver();
  assert.deepEqual(
    bench.said.map((m) => m.type),
    ["policy", "policy", "clock", "progress"],
  );
  assert.deepEqual(
    bench.heard("policy").map((m) => m.policy),
    policies.slice(1),
  );
  const { timeMs, blockHash } = bench.heard("clock")[0]!;
  assert.deepEqual(
    [timeMs, blockHash],
    [
      bench.now,
      (await chain.provider.getBlock((await chain.provider.getBlockNumber()) - DEPTH))!.hash,
    ],
  );
});

test("the first poll of a retired device gets a sweep of all that it can send, and no second", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  const owner = bench.stranger().address;
  await queuePolicy(bench.store, device.address, policyFor(device, 2), randomBytes(65));
  device.policyVersion = 2;
  await bench.step();
  device.state = DeviceState.retired;
  device.poll();
  await bench.deliver();
  const { value, gas, nonce } = bench.heard("sweep")[0]!;
  assert.deepEqual([nonce, value + 2n * gas * device.progress!.fee], [0, ETHER]);
  device.call(owner, gas, undefined, value);
  await bench.until(() => device.idle);
  assert.equal(await chain.provider.getBalance(owner), value);
  bench.said = [];
  await bench.steps(3);
  assert.deepEqual(bench.heard("sweep"), []);
});

test("a device that retires while connected is sent its sweep unasked", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  await queuePolicy(bench.store, device.address, policyFor(device, 2), randomBytes(65));
  Object.assign(device, { policyVersion: 2, state: DeviceState.retired });
  device.poll();
  await bench.submit();
  assert.equal(bench.heard("sweep").length, 1);
});

test("a queued policy follows a batch that came with no poll", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  await queuePolicy(bench.store, device.address, policyFor(device, 2), randomBytes(65));
  device.record();
  await bench.deliver();
  assert.equal(bench.heard("policy").length, 1);
});

test("a revoked device is served only from an order to retire until it is revoked again", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  const holds = [];
  for (const order of [revoke, markRetiring, revoke]) {
    await sleep(2);
    await order(bench.store, device.address);
    await bench.step();
    holds.push(device.progress!.hold);
  }
  assert.deepEqual(holds, [Reason.notEnrolled, Reason.none, Reason.notEnrolled]);
});

test("a device's backlog and its bytes for a day are bounded, and both free up", async () => {
  const bench = await Bench.open(chain, { backlog: 3, bytesPerDay: 100_000 });
  const [eager, bulky] = [await bench.device(), await bench.device()];
  for (let i = 0; i < 5; i++) eager.record();
  for (let i = 0; i < 3; i++) bulky.record(32, 960);
  await bench.deliver();
  assert.deepEqual([eager.progress!.stored, bulky.progress!.stored], [3, 2]);
  for (const device of [eager, bulky])
    assert.equal(bench.heard("refused", device)[0]!.reason, Reason.overLimit);
  await bench.until(() => eager.idle && bulky.idle, 3_600_000);
});
