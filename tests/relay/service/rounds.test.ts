// Rounds on real anvil, with real terms. The fault simulation covers crashes, reorgs and switches.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { Readable } from "node:stream";
import { after, test } from "node:test";
import { Transaction, toQuantity, zeroPadValue } from "ethers";
import { attest, termRecord } from "../../../relay/src/admin/owner/attest.js";
import {
  DEFAULT_ROUNDS,
  engineSettings,
  type Settings,
} from "../../../relay/src/domain/settings.js";
import { localSigner } from "../../../relay/src/eth/transact.js";
import { roundLine } from "../../../relay/src/evidence/export.js";
import { DeviceState, Reason } from "../../../relay/src/protocol/codes.js";
import { signingKey } from "../../../relay/src/protocol/keys.js";
import { rootOfPath } from "../../../relay/src/protocol/round.js";
import { signTransaction } from "../../../relay/src/protocol/transaction.js";
import { openEvidence } from "../../../relay/src/service/archive/evidence.js";
import { refill } from "../../../relay/src/service/archive/refill.js";
import type { EngineOptions } from "../../../relay/src/service/options.js";
import { termReader } from "../../../relay/src/service/rounds/terms.js";
import { showAggregators } from "../../../relay/src/store/aggregators.js";
import { Archive } from "../../../relay/src/store/archive/archive.js";
import { enrol } from "../../../relay/src/store/enrolment.js";
import { finalBatches, proofFromStore } from "../../../relay/src/store/final-batches.js";
import { listDevices } from "../../../relay/src/store/fleet.js";
import { finalRounds, settledBlock } from "../../../relay/src/store/rounds.js";
import { openStore } from "../../../relay/src/store/store.js";
import { Bench, DEPTH } from "../support/bench.js";
import { COMMITTED, ETHER, GWEI, startChain } from "../support/chain.js";
import { startPostgres } from "../support/servers.js";
import { scratchFolder } from "../support/waiting.js";

const [chain, postgres] = await Promise.all([startChain(), startPostgres()]);
after(() => Promise.all([chain.stop(), postgres.stop()]));

const chainId = BigInt(chain.chainId);
const INTERVAL_MS = 6000;
const FUNDING = {
  amountWei: GWEI,
  belowWei: GWEI,
  deviceDailyWei: ETHER,
  dailyWei: ETHER,
  maxFeeWei: ETHER,
};
const all = (items) => Readable.from(items).toArray();
const newKey = () => signingKey(randomBytes(32));

async function openFleet(settings: Partial<Settings> = {}, parts: Partial<EngineOptions> = {}) {
  const [owner, ...keys] = [newKey(), newKey(), newKey()];
  for (const { address } of [owner, ...keys]) await chain.fund(address);
  const terms = engineSettings({ chainId, contract: chain.contract, finality: DEPTH });
  const bench = await Bench.open(
    chain,
    { rounds: { ...DEFAULT_ROUNDS, intervalMs: INTERVAL_MS }, ...settings },
    { aggregation: { keys, readTerms: termReader(chain.node, owner.address, terms) }, ...parts },
  );
  const [aggregator, next] = keys.map(({ address }) => address) as [string, string];
  return {
    ...{ bench, aggregator, next, key: keys[0]! },
    async setTerm(end: "opened" | "closed", address = aggregator) {
      await chain.rpc("evm_setAutomine", true);
      await attest({ node: chain.node, chainId, signer: localSigner(owner) }, chain.contract, [
        termRecord(end, address),
      ]);
      await chain.rpc("evm_setAutomine", false);
    },
    async devices(count: number) {
      const devices = Array.from({ length: count }, () => bench.stranger());
      for (const device of devices) device.terms.aggregator = aggregator;
      await enrol(
        bench.store,
        devices.map(({ address }) => ({ address })),
      );
      return devices;
    },
  };
}

/** The data of each event. */
async function sentBy(address: string) {
  const logs = await chain.provider.getLogs({
    fromBlock: 0,
    topics: [COMMITTED, zeroPadValue(address, 32)],
  });
  return logs.map(({ data }) => data);
}

const DATABASES = { SQLite: async () => ":memory:", PostgreSQL: postgres.database };

for (const [name, database] of Object.entries(DATABASES)) {
  test(`on ${name}, one transaction anchors a fleet, whose devices cost no ether and no node calls`, async (t) => {
    const store = await openStore(await database());
    t.after(store.close);
    const treasury = newKey();
    await chain.fund(treasury.address);
    const archive = new Archive(scratchFolder());
    const { bench, aggregator, setTerm, devices } = await openFleet(
      { funding: FUNDING },
      { store, archive, treasury },
    );
    const fleet = await devices(40);
    const direct = await bench.device();
    let asked = "";
    bench.beforeAsking = async (calls) => {
      asked += JSON.stringify(calls);
    };
    for (const device of [...fleet, direct]) device.record(3);
    fleet[0]!.record(200);
    await bench.steps(4);
    assert.deepEqual(await sentBy(aggregator), [], "there is no term yet");

    await setTerm("opened");
    await bench.until(() => [...fleet, direct].every((device) => device.idle));
    await bench.steps(3);
    const events = await sentBy(aggregator);
    assert.equal(events.length, 1);
    assert.equal(events[0]!.slice(0, 66), "0x8101".padEnd(66, "0"));
    assert.deepEqual(
      fleet.filter(({ address }) => asked.includes(address.slice(2))),
      [],
    );

    for (const { address } of [...fleet, direct]) {
      const [round, ...others] = await all(finalRounds(store, address));
      assert.equal(rootOfPath(address, round!.path).toString("hex"), events[0]!.slice(66));
      assert.deepEqual([others, round!.path.entry === undefined], [[], address === direct.address]);
    }
    const proof = await proofFromStore(store, fleet[0]!.address, 202);
    assert.deepEqual(
      [proof.round?.aggregator, proof.roundEntry?.length],
      [aggregator, 2 + 4 * 129],
    );
    const [view] = await showAggregators(store);
    const { term, devices: count, queued, pending, unknown, rounds } = view!;
    assert.deepEqual([term, count, queued, pending, unknown], ["open", 40, 0, 0, 0]);
    assert.deepEqual([rounds[0]?.commitments, rounds[0]?.state], [41, "settled"]);
    assert.equal(await settledBlock(store), (await chain.provider.getBlockNumber()) - DEPTH);
  });
}

test("a restore takes back from the archive the rounds that the backup lacks", async () => {
  const archive = new Archive(scratchFolder());
  const { bench, aggregator, setTerm, devices } = await openFleet({}, { archive });
  const [device] = await devices(1);
  await setTerm("opened");
  const backup = bench.store.sqlite!.serialize();
  device!.record(2);
  await bench.until(() => device!.idle);
  device!.record(2);
  await bench.until(async () => (await sentBy(aggregator)).length === 2);

  const store = await openStore(backup);
  assert.equal((await refill(store, archive, chainId)).rounds, 2);
  await bench.restart(store);
  device!.record(2);
  await bench.until(() => device!.idle);
  const batches = await all(finalBatches(store, device!.address));
  assert.deepEqual(
    batches.map(({ anchor }) => anchor.round?.number),
    [0, 1, 2],
  );
  assert.equal((await sentBy(aggregator)).length, 3);
});

test("a round that settles while a restore has lost a device's enrolment still anchors its batch", async () => {
  const archive = new Archive(scratchFolder());
  const { bench, aggregator, setTerm, devices } = await openFleet({}, { archive });
  const [device] = await devices(1);
  // As if the segment with the enrolment were gone.
  bench.store.sqlite!.exec("update devices set archived = 1");
  await setTerm("opened");
  device!.record(2);
  await bench.until(async () => (await sentBy(aggregator)).length === 1);

  const store = await openStore(":memory:");
  const { rounds, enrolments } = await refill(store, archive, chainId);
  assert.deepEqual([rounds, enrolments], [1, 0]);
  await bench.restart(store);
  await bench.until(async () => (await showAggregators(store))[0]!.rounds[0]!.state === "settled");
  await enrol(store, [{ address: device!.address }]);
  await bench.until(() => device!.idle);
  const batches = await all(finalBatches(store, device!.address));
  assert.deepEqual([batches.length, (await sentBy(aggregator)).length], [1, 1]);
});

/** Which is mined; and which relay is there to see it, with the archive's files or still without. */
const RIVALS = [
  ["first", "first"],
  ["second", "second"],
  ["first", "second"],
  ["first", "second, still without the files"],
  ["second", "a third, with no database"],
] as const;

for (const [winner, witness] of RIVALS) {
  test(`of two rounds with one number, the ${winner} is mined and counts; relay: ${witness}`, async () => {
    const archive = new Archive(scratchFolder());
    const { bench, aggregator, setTerm, devices } = await openFleet({}, { archive });
    const [absent, present] = await devices(2);
    await setTerm("opened");
    await bench.steps(DEPTH + 1);
    const restore = bench.backUp();
    const offer = async () => {
      let raw: unknown;
      bench.intercept = ({ method, params }) => {
        if (method !== "eth_sendRawTransaction") return undefined;
        raw = params[0];
        return { result: "0x" };
      };
      await bench.until(() => raw);
      return raw;
    };
    const startEmpty = async () => {
      const store = await openStore(":memory:");
      await refill(store, archive, chainId);
      await bench.restart(store);
    };
    absent!.record();
    present!.record();
    const first = await offer();
    const firstDatabase = bench.backUp();

    // With the archive's files out of reach, the round is made again, without the absent device.
    const { list } = archive;
    archive.list = async () => ({ segments: [], days: [] });
    await restore();
    bench.devices.delete(absent!.address);
    const second = await offer();
    bench.intercept = () => undefined;
    await chain.rpc("eth_sendRawTransaction", winner === "first" ? first : second);
    await chain.mine();
    if (!witness.includes("without the files")) archive.list = list;
    if (witness === "first") await firstDatabase();
    if (witness.includes("no database")) await startEmpty();
    await bench.until(() => present!.idle, 30_000);
    archive.list = list;
    await refill(bench.store, archive, chainId);

    const onChain = (await sentBy(aggregator))[0]!.slice(66);
    const firstRound = async () => {
      await bench.steps(8, 30_000);
      const [round] = await all(finalRounds(bench.store, present!.address));
      assert.equal(rootOfPath(present!.address, round!.path).toString("hex"), onChain);
      return round;
    };
    const line = roundLine(await firstRound());
    const lines = [];
    for await (const file of openEvidence([archive.directory], { devices: [present!.address] }))
      lines.push(...(await all(file.stream())));
    assert.ok(lines.includes(line));

    await startEmpty();
    bench.devices.set(absent!.address, absent!);
    await bench.until(() => absent!.idle, 30_000);
    await firstRound();
    // Only the loser's commitments that the winner lacked, or that were sent before it was known.
    const again = winner === "second" || witness.includes("without the files");
    assert.equal((await sentBy(aggregator)).length, again ? 2 : 1);
  });
}

test("a device whose batch arrives before any poll is not taken for one that needs ether", async () => {
  const treasury = newKey();
  await chain.fund(treasury.address);
  const { bench, setTerm, devices } = await openFleet({ funding: FUNDING }, { treasury });
  const [device] = await devices(1);
  await setTerm("opened");
  const restore = bench.backUp();
  await bench.step();
  await restore();
  device!.record();
  assert.ok(bench.uplink.length > 0);
  await bench.engine.handle(bench.uplink.splice(0).slice(-1));
  bench.devices.clear();
  await bench.steps(6);
  assert.equal(await chain.provider.getBalance(device!.address), 0n);
});

test("a round that lost its nonce is made again once, even if a restore brings it back", async () => {
  const archive = new Archive(scratchFolder());
  const { bench, aggregator, key, setTerm, devices } = await openFleet({}, { archive });
  const [device] = await devices(1);
  await setTerm("opened");
  device!.record();
  let offered = false;
  bench.intercept = ({ method }) => {
    if (method !== "eth_sendRawTransaction") return undefined;
    offered = true;
    return { result: "0x" };
  };
  await bench.until(() => offered);
  const backup = bench.store.sqlite!.serialize();
  const fields = { type: 2, chainId, nonce: 0n, tip: GWEI, fee: 100n * GWEI, gas: 21_000n };
  const raw = signTransaction(key, { ...fields, to: aggregator, value: 0n, data: Buffer.alloc(0) });
  await chain.rpc("eth_sendRawTransaction", `0x${raw.toString("hex")}`);
  await chain.mine();
  bench.intercept = () => undefined;
  await bench.until(() => device!.idle, 30_000);

  const store = await openStore(backup);
  await refill(store, archive, chainId);
  await bench.restart(store);
  await bench.steps(14, 30_000);
  assert.equal((await sentBy(aggregator)).length, 1);
  const states = (await showAggregators(store))[0]!.rounds.map(({ state }) => state);
  assert.deepEqual(states, ["settled", "void"]);
});

test("a round that misses its term frees nothing, and the next aggregator takes its batches", async () => {
  const { bench, aggregator, next, setTerm, devices } = await openFleet();
  const [device] = await devices(1);
  await setTerm("opened");
  await setTerm("opened", next);
  await chain.fund(aggregator, 0n);
  device!.record();
  await bench.steps(8);
  await setTerm("closed");
  await bench.steps(DEPTH + 2, 300_000);
  await chain.fund(aggregator);
  device!.record();
  await bench.steps(6, 300_000);
  assert.deepEqual([await sentBy(aggregator), device!.first], [[], 0]);

  assert.equal((await listDevices(bench.store)).devices[0]?.status, "wrong aggregator");
  device!.terms.aggregator = next;
  await bench.until(() => device!.idle);
  assert.equal((await sentBy(next)).length, 1);
});

test("a round's fee rises as far as its ceiling, and its gas is ample", async () => {
  const maxFeeWei = 100_000n * 50n * GWEI;
  const { bench, aggregator, setTerm, devices } = await openFleet({
    rounds: { intervalMs: INTERVAL_MS, maxFeeWei },
  });
  const [device] = await devices(1);
  await setTerm("opened");
  await chain.mine(DEPTH);
  device!.record();
  const offers: Transaction[] = [];
  bench.intercept = ({ method, params }) => {
    if (method !== "eth_sendRawTransaction") return undefined;
    offers.push(Transaction.from(params[0] as string));
    return { error: { code: -32000, message: "replacement transaction underpriced" } };
  };
  await bench.until(() => offers.length > 0);
  for (const gwei of [20n, 500n, 500n, 500n]) {
    await chain.rpc("anvil_setNextBlockBaseFeePerGas", toQuantity(gwei * GWEI));
    await bench.steps(2, 70_000);
  }
  const costs = offers.map(({ gasLimit, maxFeePerGas }) => gasLimit * maxFeePerGas!);
  assert(
    costs.every((cost) => cost <= maxFeeWei) && costs.at(-1)! > (maxFeeWei * 9n) / 10n,
    `${costs}`,
  );
  assert(offers.every(({ gasLimit, data }) => gasLimit > 90_000n && data === offers[0]!.data));

  bench.intercept = () => undefined;
  await chain.rpc("anvil_setNextBlockBaseFeePerGas", toQuantity(GWEI));
  await bench.until(() => device!.idle, 70_000);
  assert.equal((await sentBy(aggregator)).length, 1);
});

test("no round takes a second version of a batch, or what its device did not sign", async () => {
  const { bench, aggregator, setTerm, devices } = await openFleet();
  const [device, other, stray] = await devices(3);
  await setTerm("opened");
  const first = device!.record(4);
  await bench.step();
  const { jobs, end } = device!;
  for (const count of [4, 6]) {
    Object.assign(device!, { jobs: [], end: 0 });
    device!.record(count);
  }
  Object.assign(device!, { jobs, end });
  other!.say(device!.signedMessage(first));
  stray!.terms.aggregator = newKey().address;
  stray!.record();
  await bench.until(() => device!.idle);
  await bench.steps(4);

  const [round] = await all(finalRounds(bench.store, device!.address));
  assert.deepEqual(round!.path.entry!.subarray(0, -65), first.data.subarray(4));
  assert.equal((await sentBy(aggregator)).length, 1);
  assert.equal(bench.heard("refused", other)[0]?.reason, Reason.badSignature);
  assert.match(bench.heard("refused", stray)[0]!.text, /not aggregator/);
});

test("a device with an aggregator can still send a call", async () => {
  const { bench, devices } = await openFleet();
  const [device] = await devices(1);
  await chain.fund(device!.address);
  device!.call(newKey().address, 21_000n);
  device!.state = DeviceState.syncing;
  await bench.until(() => device!.idle);
  assert.equal(await chain.provider.getTransactionCount(device!.address), 1);
});

test("after a large round, nothing is signed for devices that uploaded and fell silent", async (t) => {
  const archive = new Archive(scratchFolder());
  const { bench, setTerm, devices } = await openFleet({}, { archive });
  t.after(() => bench.close());
  await setTerm("opened");
  const fleet = await devices(300);
  const [polling, uploading, ...sleepers] = fleet;
  await bench.engine.tick();
  for (const device of fleet) {
    device.record();
    device.poll();
  }
  await bench.deliver();
  bench.now += 1;
  polling!.poll();
  uploading!.record();
  await bench.deliver();

  // From here on, nobody polls.
  for (const device of fleet) t.mock.method(device, "poll", () => {});
  await bench.until(() => polling!.idle);
  assert.ok(uploading!.idle);
  assert.equal(bench.heard("final").length, 2);
  assert.ok((await listDevices(bench.store)).devices.every(({ backlog }) => backlog === 0));

  t.mock.restoreAll();
  await bench.step();
  assert.ok(sleepers.every((device) => device.idle));
  const restored = await openStore(":memory:");
  t.after(restored.close);
  assert.equal((await refill(restored, archive, chainId)).batches, 301);
});
