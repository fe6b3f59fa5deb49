// Backups, erased journals, rival versions and nodes that mislead.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { after, test } from "node:test";
import { hexlify, keccak256, Wallet } from "ethers";
import { Outcome, Reason } from "../../../relay/src/protocol/codes.js";
import { enrol } from "../../../relay/src/store/enrolment.js";
import { openStore } from "../../../relay/src/store/store.js";
import { Bench, DEPTH } from "../support/bench.js";
import {
  assertNotarisedOnce,
  committed,
  GWEI,
  REVERTING_CODE,
  startChain,
} from "../support/chain.js";
import { type Job, type ModelDevice, reading } from "../support/device.js";
import { deploy } from "../support/stack.js";

const chain = await startChain();
after(() => chain.stop());

/** Signs a job again for twice the fees, and tells nobody. */
function outbid(device: ModelDevice, job: Job): Buffer {
  const { tip, fee, ...rest } = job.signed!;
  return device.sign(job, { ...rest, tip: 2n * tip, fee: 2n * fee });
}

async function mineElsewhere(...raws: Buffer[]): Promise<void> {
  for (const raw of raws) await chain.rpc("eth_sendRawTransaction", hexlify(raw));
  await chain.mine(DEPTH + 1);
}

async function finish(bench: Bench, device: ModelDevice): Promise<void> {
  await bench.until(() => device.idle);
  await assertNotarisedOnce(chain.provider, device);
}

async function loseDatabase(bench: Bench, device: ModelDevice): Promise<void> {
  await bench.restart(await openStore(":memory:"));
  await enrol(bench.store, [{ address: device.address }]);
}

const RESTORES: [string, (bench: Bench, device: ModelDevice) => () => Promise<void>, number?][] = [
  ["an older backup", (bench) => bench.backUp()],
  ["a backup too old to catch up from", (bench) => bench.backUp(), 1],
  ["no backup", (bench, device) => () => loseDatabase(bench, device)],
];

for (const [name, prepare, maxCatchUpBlocks = 1000] of RESTORES) {
  test(`with ${name}, batches long mined in versions that it never sees are not moved`, async () => {
    const bench = await Bench.open(chain, { maxCatchUpBlocks });
    const device = await bench.device();
    const restore = prepare(bench, device);
    const jobs = [device.record(100), device.record(), device.record()];
    await mineElsewhere(...jobs.map((job) => job.signed!.raw));
    for (const job of jobs) outbid(device, job);
    bench.uplink = [];
    await chain.mine(8);
    await restore();
    // A provider that searches only a few blocks at once.
    bench.tamper = ({ method, params }, answer) => {
      const { fromBlock, toBlock } = Object(params[0]);
      const tooWide = method === "eth_getLogs" && toBlock - fromBlock > 20;
      return tooWide ? { error: { code: -32005, message: "range too large" } } : answer;
    };
    await finish(bench, device);
    assert.deepEqual(device.outcomes, []);
  });

  test(`with ${name}, old failures and calls still get their outcomes`, async () => {
    const bench = await Bench.open(chain, { maxCatchUpBlocks });
    const device = await bench.device();
    const restore = prepare(bench, device);
    const [call, batch] = [device.call(device.address, 30_000n), device.record()];
    const hash = keccak256(call.signed!.raw);
    const code = await chain.provider.getCode(chain.contract);
    await chain.rpc("anvil_setCode", chain.contract, REVERTING_CODE);
    await mineElsewhere(call.signed!.raw, batch.signed!.raw);
    await chain.rpc("anvil_setCode", chain.contract, code);
    await chain.mine(8);
    bench.uplink = [];
    await restore();
    await finish(bench, device);
    assert.deepEqual(
      device.outcomes.find(({ nonce }) => nonce === 0),
      { nonce: 0, outcome: Outcome.succeeded, hash },
    );
    assert.equal(device.outcomes.length, 2);
  });
}

test("readings freed after the backup are shown as lost, and the stream goes on", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  device.record(3);
  await finish(bench, device);
  const restore = bench.backUp();
  device.record(4);
  await finish(bench, device);
  await restore();
  device.record(5);
  await finish(bench, device);
  await bench.steps(2);
  assert.deepEqual(await bench.holes(), [[device.stream, 3, 7, "bytes_lost"]]);
});

test("a call that is mined in a version that the relay never held has succeeded", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  const call = device.call(device.address, 30_000n);
  await bench.deliver();
  const raw = outbid(device, call);
  await mineElsewhere(raw);
  await bench.until(() => device.idle);
  assert.deepEqual(device.outcomes, [
    { nonce: 0, outcome: Outcome.succeeded, hash: keccak256(raw) },
  ]);
});

test("the cheaper rival may be the one that is mined, even with another root", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  const job = device.record(2);
  const [first, root] = [job.signed!.raw, hexlify(job.data.subarray(36))];
  await bench.deliver();
  job.batch!.leaves[1] = reading(Buffer.from("damaged"));
  job.data = device.commitData(0, job.batch!.leaves);
  outbid(device, job);
  device.transmit(job);
  await bench.deliver();
  await mineElsewhere(first);
  await finish(bench, device);
  const mined = bench.store.db
    .selectFrom("batches")
    .select("root")
    .where("block_number", "is not", null);
  assert.deepEqual([await mined.execute(), device.outcomes], [[{ root }], []]);
});

test("after an erasure, what the relay holds is mined first, and the rest is shown as erased", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  const old = device.stream;
  device.record(2);
  await bench.deliver();
  device.end += 3;
  device.poll();
  await bench.deliver();
  device.erase();
  device.poll();
  device.record(7);
  await bench.deliver();
  await finish(bench, device);
  await bench.steps(2);
  assert.deepEqual(await committed(chain.provider, device.address, old), [[0, 2]]);
  assert.deepEqual(
    device.outcomes.map(({ outcome }) => outcome),
    [Outcome.nonceTaken],
  );
  assert.deepEqual(await bench.holes(), [[old, 2, 5, "erased"]]);
});

test("an erased journal's batch that cannot be mined gives way, and is shown", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  const old = device.stream;
  const job = device.record(2);
  bench.uplink = [];
  device.sign(job, { ...job.signed!, tip: 0n, fee: 0n });
  device.transmit(job);
  bench.deaf = true;
  await bench.deliver();
  bench.deaf = false;
  device.erase();
  device.record();
  await finish(bench, device);
  await bench.steps(2);
  assert.deepEqual(await bench.holes(), [[old, 0, 2, "not_notarised"]]);
});

test("after a change of contract, a commit to the former one still counts", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  device.record();
  await bench.deliver();
  await chain.rpc("evm_setAutomine", true);
  const contract = (await deploy(chain.wallet(), "StoringNotary")).address.toLowerCase();
  await chain.rpc("evm_setAutomine", false);
  bench.settings.contract = contract;
  await bench.restart();
  device.terms = { ...device.terms, contract };
  device.record();
  await finish(bench, device);
  assert.deepEqual([bench.heard("final").at(-1)!.body.contract, device.outcomes], [contract, []]);
});

test("a receipt from a block that was reorganised away frees nothing", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  const stale = (receipt: object) => ({ ...receipt, blockHash: hexlify(randomBytes(32)) });
  bench.tamper = ({ method }, answer) => {
    if (method === "eth_getLogs") return { result: [] };
    if (method === "eth_getBlockReceipts") return { result: answer.result.map(stale) };
    return method === "eth_getTransactionReceipt" ? { result: stale(answer.result) } : answer;
  };
  device.record();
  await bench.steps(DEPTH + 3);
  assert.equal(device.first, 0);
  bench.tamper = (_, answer) => answer;
  await finish(bench, device);
});

test("a node that lags changes nothing, and a chain that loses a final block halts the relay", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  const behind = await chain.rpc("eth_getBlockByNumber", "latest", false);
  device.record();
  await bench.step();
  bench.tamper = ({ params }, answer) => (params[0] === "latest" ? { result: behind } : answer);
  await bench.engine.tick();
  device.poll();
  await bench.deliver();
  assert.deepEqual([device.progress!.included, device.progress!.hold], [1, Reason.none]);

  bench.tamper = (_, answer) => answer;
  await finish(bench, device);
  await chain.rpc("anvil_reorg", DEPTH + 2, []);
  await bench.steps(2);
  const { fault } = await bench.store.db
    .selectFrom("chain")
    .select("fault")
    .executeTakeFirstOrThrow();
  assert.match(fault!, /lacks block \d+, which was final/);
});

test("a relay that wakes after losing its lease changes nothing", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  device.record();
  await bench.submit();
  await chain.mine();
  const state = () =>
    bench.store.db.selectFrom("accounts").select("included").executeTakeFirstOrThrow();
  // The lease passes to another while this relay waits for the node.
  bench.tamper = ({ method }, answer) => {
    if (method === "eth_getBlockReceipts") {
      bench.store.sqlite!.exec("update chain set lease_epoch = lease_epoch + 1");
    }
    return answer;
  };
  await bench.engine.tick();
  await bench.engine.tick();
  assert.deepEqual([await state(), bench.engine.driving], [{ included: 0 }, false]);
  bench.tamper = (_, answer) => answer;
  await finish(bench, device);
});

test("a commit with absurd gas is signed again with what it needs", async () => {
  const bench = await Bench.open(chain);
  for (const gas of [1n, 10n ** 8n, 10n ** 12n]) {
    const device = await bench.device();
    const job = device.record();
    bench.uplink = [];
    device.sign(job, { ...job.signed!, gas });
    await finish(bench, device);
    assert.equal(job.signed!.gas, device.progress!.gas);
  }
});

test("a batch moves from a nonce that an authorisation used", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  const wallet = new Wallet(hexlify(device.secret), chain.provider);
  const authorizationList = [await wallet.authorize({ address: chain.contract, nonce: 1 })];
  const fees = { gasLimit: 100_000, maxFeePerGas: 100n * GWEI, maxPriorityFeePerGas: GWEI };
  await wallet.sendTransaction({
    type: 4,
    to: chain.contract,
    nonce: 0,
    authorizationList,
    ...fees,
  });
  await chain.mine();
  device.record();
  device.record();
  await finish(bench, device);
  assert.deepEqual(
    device.outcomes.map(({ nonce, outcome, hash }) => [nonce, outcome, BigInt(hash) === 0n]),
    [
      [0, Outcome.nonceTaken, false],
      [1, Outcome.nonceTaken, true],
    ],
  );
});

test("a search of history that is too long for the node is made in shorter steps", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  await mineElsewhere(outbid(device, device.record(2)));
  await chain.mine(40);
  await loseDatabase(bench, device);
  let timeouts = 0;
  bench.beforeAsking = async (calls) => {
    const [filter] = calls.find(({ method }) => method === "eth_getLogs")?.params ?? [];
    if (filter && filter.toBlock - filter.fromBlock > 32) throw new Error(`timeout ${++timeouts}`);
  };
  await bench.until(() => device.idle, 20_000);
  await assertNotarisedOnce(chain.provider, device);
  assert.ok(timeouts > 0);
});
