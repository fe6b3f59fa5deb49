// Every transaction reaches an end: a whole relay on real anvil, Mosquitto and PostgreSQL.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { after, type TestContext, test } from "node:test";
import { hexlify, keccak256, toBeHex, toQuantity, Wallet } from "ethers";
import { OP_STACK_ORACLE } from "../../../relay/src/eth/quote.js";
import { DeviceState, Outcome, Reason } from "../../../relay/src/protocol/codes.js";
import { signingKey } from "../../../relay/src/protocol/keys.js";
import type { ConfigInput } from "../../../relay/src/server/config.js";
import { startRelay } from "../../../relay/src/server/relay.js";
import { enrol } from "../../../relay/src/store/enrolment.js";
import {
  assertNotarisedOnce,
  ETHER,
  GWEI,
  REVERTING_CODE,
  startChain,
  type TestChain,
} from "../support/chain.js";
import { type Job, ModelDevice } from "../support/device.js";
import { type Call, startProxy } from "../support/proxy.js";
import { startMosquitto, startPostgres } from "../support/servers.js";
import { connect, QUICK } from "../support/site.js";
import { until } from "../support/waiting.js";

const [mosquitto, postgres] = await Promise.all([startMosquitto(), startPostgres()]);
after(() => Promise.all([mosquitto.stop(), postgres.stop()]));

const hashOf = (job: Job) => keccak256(job.signed!.raw);

interface Options {
  anvil?: string[];
  balance?: bigint;
  /** Runs before the relay starts, and may give settings for its `chain` section. */
  prepare?(chain: TestChain): Promise<Partial<ConfigInput["chain"]> | undefined>;
  funding?: ConfigInput["funding"];
}

async function setUp(
  t: TestContext,
  { anvil = [], balance = ETHER, prepare, funding }: Options = {},
) {
  const chain = await startChain(...anvil);
  const { chainId: id, contract } = chain;
  const key = signingKey(randomBytes(32));
  const device = new ModelDevice({ chainId: BigInt(id), contract, relay: key.address });
  await chain.fund(device.address, balance);
  const relay = await startRelay(
    {
      database: await postgres.database(),
      chain: {
        id,
        contract,
        rpc: [chain.url],
        finality: 3,
        pollMs: 20,
        ...(await prepare?.(chain)),
      },
      ...{ broker: mosquitto.broker, timing: QUICK, logLevel: "silent", funding },
    },
    { key, treasury: signingKey(chain.wallet(1).privateKey) },
  );
  await enrol(relay.store, [{ address: device.address }]);
  const link = await connect(
    device,
    mosquitto.deviceUrl,
    await mosquitto.pki.credentials(device.address),
    60,
  );
  t.after(async () => {
    await link.close();
    await relay.stop();
    await chain.stop();
  });
  await until(() => device.progress?.gas);

  const pooled = (job: Job) =>
    until(async () => job.signed && (await chain.pooled(device.address)).includes(hashOf(job)));
  const mineUntil = (done: () => unknown) =>
    until(async () => {
      if (done()) return true;
      await chain.mine();
      return false;
    });
  /** Mines until the device has nothing left, and checks the promise. */
  const finish = async () => {
    await mineUntil(() => device.idle);
    await assertNotarisedOnce(chain.provider, device);
  };
  return { chain, relay, device, pooled, mineUntil, finish };
}

test("a gap is filled first, and what waited behind it follows", async (t) => {
  const { chain, device, finish } = await setUp(t);
  const { send } = device;
  let lost = 1;
  device.send = (payload) => (lost-- > 0 ? undefined : send(payload));
  for (let i = 0; i < 4; i++) device.record();
  await finish();
  assert.equal(await chain.provider.getTransactionCount(device.address), 4);
});

test("a transaction that the node drops is offered again, with no new signature", async (t) => {
  const { chain, device, pooled, finish } = await setUp(t);
  const job = device.record();
  await pooled(job);
  const hash = hashOf(job);
  await chain.rpc("anvil_dropTransaction", hash);
  await finish();
  assert.equal((await chain.provider.getTransactionReceipt(hash))?.status, 1);
});

test("a fee spike gets a new signature, once the device's ceiling allows it", async (t) => {
  const { chain, relay, device, pooled, finish } = await setUp(t);
  const job = device.record();
  await pooled(job);
  const old = job.signed!;
  device.ceiling = 2n * old.gas * old.fee;
  await chain.rpc("anvil_setNextBlockBaseFeePerGas", toQuantity(1000n * GWEI));
  await chain.mine();
  const account = relay.store.db
    .selectFrom("accounts")
    .select("state")
    .where("address", "=", device.address);
  await until(async () => (await account.executeTakeFirst())?.state === DeviceState.overCeiling);
  assert.equal(job.signed, old);

  device.ceiling = ETHER;
  await until(() => job.signed !== old);
  await pooled(job);
  assert.ok(job.signed!.fee >= 1000n * GWEI && job.signed!.tip * 10n >= old.tip * 11n);
  await finish();
});

test("while commits revert the fleet is held, and the batch that failed moves once", async (t) => {
  const { chain, device, pooled, mineUntil, finish } = await setUp(t);
  const job = device.record();
  await pooled(job);
  const hash = hashOf(job);
  const code = await chain.provider.getCode(chain.contract);
  await chain.rpc("anvil_setCode", chain.contract, REVERTING_CODE);
  await mineUntil(() => device.outcomes[0] && device.progress!.stored === 2);
  assert.deepEqual(device.outcomes, [{ nonce: 0, outcome: Outcome.reverted, hash }]);
  assert.equal(device.progress!.hold, Reason.commitsRevert);

  await chain.rpc("anvil_setCode", chain.contract, code);
  await finish();
  assert.equal(await chain.provider.getTransactionCount(device.address), 2);
});

test("calls end with their outcomes, a low guess of gas is corrected, and none strands a batch", async (t) => {
  const { chain, device, finish } = await setUp(t);
  const reverter = hexlify(randomBytes(20));
  await chain.rpc("anvil_setCode", reverter, REVERTING_CODE);
  // Over the intrinsic gas but under EIP-7623's floor: anvil would take it, and then drop it.
  device.call(hexlify(randomBytes(20)), 70_000n, Buffer.alloc(3000, 1));
  device.call(reverter, 21_000n, Buffer.alloc(100, 1));
  device.record();
  await finish();
  assert.deepEqual(
    device.outcomes.map(({ outcome }) => outcome),
    [Outcome.succeeded, Outcome.reverted],
  );
  for (const [i, { hash }] of device.outcomes.entries()) {
    assert.equal((await chain.provider.getTransactionReceipt(hash))?.status, 1 - i);
  }
});

test("a batch whose nonce is taken by another transaction moves", async (t) => {
  const { chain, device, pooled, finish } = await setUp(t);
  await pooled(device.record());
  const fees = { maxFeePerGas: 100n * GWEI, maxPriorityFeePerGas: 50n * GWEI, gasLimit: 21_000 };
  const wallet = new Wallet(hexlify(device.secret), chain.provider);
  const { hash } = await wallet.sendTransaction({ to: device.address, nonce: 0, ...fees });
  await finish();
  assert.deepEqual(device.outcomes, [{ nonce: 0, outcome: Outcome.nonceTaken, hash }]);
});

test("after a reorg nothing is freed until the transaction is back and final", async (t) => {
  const { chain, relay, device, pooled, finish } = await setUp(t);
  await chain.mine();
  const job = device.record();
  await pooled(job);
  await chain.mine(2);
  await until(() => device.progress!.included === 1);
  const before = await chain.provider.getTransactionReceipt(hashOf(job));
  await chain.rpc("anvil_reorg", 2, []);
  await chain.mine();
  await pooled(job);
  assert.equal(device.first, 0);
  await finish();

  const now = await chain.provider.getTransactionReceipt(hashOf(job));
  const row = await relay.store.db.selectFrom("batches").selectAll().executeTakeFirstOrThrow();
  assert.ok(row.block_number === now!.blockNumber && now!.blockNumber > before!.blockNumber);
});

test("an empty account is held, and goes on when it is paid", async (t) => {
  const { chain, device, finish } = await setUp(t, { balance: 0n });
  device.record();
  await until(() => device.progress!.hold === Reason.noFunds);
  await chain.wallet().sendTransaction({ to: device.address, value: ETHER });
  await finish();
  assert.equal(device.progress!.hold, Reason.none);
});

test("the relay fails over between nodes, and stores through an outage of all", async (t) => {
  const proxies: Awaited<ReturnType<typeof startProxy>>[] = [];
  const { relay, device, finish } = await setUp(t, {
    async prepare({ url }) {
      proxies.push(await startProxy(url), await startProxy(url));
      return { rpc: proxies.map((proxy) => proxy.url), timeoutMs: 1500 };
    },
  });
  t.after(() => proxies.map((proxy) => proxy.stop()));
  const [first, second] = proxies as [(typeof proxies)[0], (typeof proxies)[0]];
  first.interfere = () => "hang";
  device.record();
  await finish();
  assert.ok(second.served.includes("eth_sendRawTransaction"));

  first.interfere = second.interfere = () => [502, "Bad Gateway"];
  device.record();
  await until(() => device.progress!.hold === Reason.noNode && device.progress!.stored === 2);
  assert.equal(await relay.ready(), false);
  first.interfere = () => undefined;
  await finish();
  await until(relay.ready);
});

test("a provider that takes no batches, limits its rate and lacks block receipts will do", async (t) => {
  let requests = 0;
  const failure = (id: number | null, code: number, message: string) => ({
    jsonrpc: "2.0",
    id,
    error: { code, message },
  });
  const { device, finish } = await setUp(t, {
    async prepare({ url }) {
      const proxy = await startProxy(url);
      t.after(proxy.stop);
      proxy.interfere = (calls) => {
        const [{ id, method }] = calls as [Call];
        if (calls.length > 1) return [200, failure(null, -32600, "invalid request")];
        if (++requests % 20 === 0) return [429, "slow down"];
        if (requests % 20 === 10) return [200, failure(id, -32005, "daily request rate exceeded")];
        return method === "eth_getBlockReceipts" ? [200, failure(id, -32601, "no")] : undefined;
      };
      return { rpc: [proxy.url] };
    },
  });
  for (let i = 0; i < 5; i++) device.record();
  await finish();
  assert.ok(requests > 20);
});

test("by default, final follows the node's finalized tag", async (t) => {
  const { chain, device, pooled } = await setUp(t, {
    anvil: ["--slots-in-an-epoch", "4"],
    prepare: async () => ({ finality: undefined }),
  });
  await pooled(device.record());
  await chain.mine(8);
  await until(() => device.progress!.included === 1);
  const tag = await until(() => device.progress!.tag);
  await until(() => device.progress!.tag > tag + 2);
  assert.equal(device.first, 0);
  const mined = (await chain.provider.getBlockNumber()) - 7;
  assert.equal((await chain.provider.getBlock("finalized"))!.number, mined - 1);
  await chain.mine();
  await until(() => device.idle);
});

test("a private chain with no fees takes transactions from an empty account", async (t) => {
  const { device, finish } = await setUp(t, {
    anvil: ["--base-fee", "0", "--gas-price", "0", "--disable-min-priority-fee"],
    balance: 0n,
  });
  const job = device.record();
  await finish();
  assert.equal(job.signed!.fee, 0n);
});

test("a chain from before EIP-1559 gets EIP-155 transactions", async (t) => {
  const { device, finish } = await setUp(t, {
    anvil: ["--hardfork", "berlin"],
    // The Notary is built for a later fork. This logs the same event with Berlin's opcodes.
    async prepare({ contract, rpc }) {
      const topic = keccak256(Buffer.from("Committed(address,bytes32,bytes32)")).slice(2);
      await rpc("anvil_setCode", contract, `0x60406004600037337f${topic}60406000a2`);
      return undefined;
    },
  });
  const job = device.record();
  await finish();
  assert.ok(job.signed!.raw[0]! >= 0xc0);
});

test("a rollup's L1 data fee counts towards funding", async (t) => {
  const { chain, relay, device, finish } = await setUp(t, {
    // Ample for gas, and too little for the data.
    balance: ETHER / 100n,
    funding: { amount: "1ether", below: "1gwei", deviceDaily: "5ether", daily: "5ether" },
    async prepare({ rpc }) {
      await rpc(
        "anvil_setCode",
        OP_STACK_ORACLE,
        `0x7f${toBeHex(ETHER / 10n, 32).slice(2)}5f5260205ff3`,
      );
      return undefined;
    },
  });
  device.record();
  await until(() => device.progress!.hold === Reason.noFunds);
  assert.deepEqual(await chain.pooled(device.address), []);
  await finish();
  assert.equal((await relay.store.db.selectFrom("fundings").selectAll().execute()).length, 1);
});

test("the relay outlives its broker and its database", async (t) => {
  const { device, finish } = await setUp(t);
  await mosquitto.restart();
  device.record(100);
  await finish();

  await postgres.stop();
  device.record(100);
  await new Promise<void>((resolve) => {
    device.onMessage = (m) => m.type === "refused" && m.reason === Reason.cannotStore && resolve();
  });
  assert.equal(device.progress!.stored, 1);
  await postgres.resume();
  await finish();
});
