// What hosted nodes and rollups do, played by changing what real anvil says.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { after, test } from "node:test";
import { hexlify, keccak256, SigningKey, Transaction, toQuantity } from "ethers";
import { Outcome } from "../../../relay/src/protocol/codes.js";
import { signingKey } from "../../../relay/src/protocol/keys.js";
import { Bench } from "../support/bench.js";
import { assertNotarisedOnce, ETHER, GWEI, startChain } from "../support/chain.js";

const chain = await startChain();
after(() => chain.stop());

const failure = (message: string, code = -32000) => ({ error: { code, message } });
const anyone = () => hexlify(randomBytes(20));

async function withTreasury() {
  const treasury = signingKey(randomBytes(32));
  await chain.fund(treasury.address, 10n * ETHER);
  const caps = { deviceDailyWei: ETHER, dailyWei: ETHER, maxFeeWei: ETHER };
  const funding = { amountWei: ETHER / 10n, belowWei: ETHER / 1000n, ...caps };
  return Bench.open(chain, { funding }, { treasury });
}

test("block receipts may be refused in any words", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  for (const answer of [failure("rpc method is not whitelisted", -32001), { result: [] }]) {
    bench.tamper = ({ method }, honest) => (method === "eth_getBlockReceipts" ? answer : honest);
    device.record();
    await bench.until(() => device.idle, 100);
  }
  await assertNotarisedOnce(chain.provider, device);
});

for (const hasState of [true, false]) {
  test(`null receipts and empty logs mislead nobody, ${hasState ? "with" : "without"} old state`, async () => {
    const bench = await Bench.open(chain);
    const device = await bench.device();
    const jobs = [device.call(anyone(), 30_000n, undefined, 1000n), device.record()];
    await bench.submit();
    await chain.mine(30);
    await bench.restart();
    bench.tamper = ({ method, params }, answer) => {
      if (method === "eth_getTransactionReceipt") return { result: null };
      if (method === "eth_getLogs") return { result: [] };
      const isOld = method === "eth_getTransactionCount" && typeof params[1] === "string";
      return isOld && !hasState ? failure("missing trie node") : answer;
    };
    const hash = keccak256(jobs[0]!.signed!.raw);
    await bench.until(() => device.idle);
    assert.deepEqual(device.outcomes, [{ nonce: 0, outcome: Outcome.succeeded, hash }]);
    await assertNotarisedOnce(chain.provider, device);
  });
}

test("a commit that is mined unseen as a search of history ends is not committed again", async () => {
  const bench = await Bench.open(chain, { finality: 0 });
  const device = await bench.device();
  const mineUnseen = async (raw) => {
    await chain.rpc("eth_sendRawTransaction", hexlify(raw));
    await chain.mine();
  };
  // Another transaction takes the first commit's nonce, and the search for it waits on the node.
  const taken = Transaction.from(hexlify(device.record().signed!.raw));
  const other = Object.assign(taken.clone(), { signature: null, to: anyone() });
  other.signature = new SigningKey(device.secret).sign(other.unsignedHash);
  await mineUnseen(other.serialized);
  let refusals = 0;
  bench.intercept = ({ params }) =>
    params[1] === true && ++refusals ? failure("busy") : undefined;
  await bench.until(() => refusals > 0);

  // So the relay first learns of this commit in the pass that ends the search.
  await mineUnseen(device.record().signed!.raw);
  bench.intercept = () => undefined;
  await bench.until(() => device.idle, 60_000);
  await assertNotarisedOnce(chain.provider, device);
});

/** Sends a call that needs far more gas than its guess, and says how it ended. */
async function outcomeDespite(errors: number, answer: object) {
  const target = anyone();
  await chain.rpc("anvil_setCode", target, "0x43600143015500");
  const bench = await Bench.open(chain, { stallMs: 1 });
  const device = await bench.device();
  let left = errors;
  bench.tamper = ({ method, params }, honest) =>
    method === "eth_estimateGas" && params[0].to === target && left-- > 0 ? answer : honest;
  device.call(target, 25_000n);
  await bench.until(() => device.idle, 61_000);
  return device.outcomes[0]!.outcome;
}

test("a call waits out the node's own errors for its estimate", async () => {
  assert.equal(await outcomeDespite(10, failure("internal error", -32603)), Outcome.succeeded);
  assert.equal(await outcomeDespite(3, failure("flux capacitor")), Outcome.succeeded);
});

test("a call that alone always fails its estimate still ends", async () => {
  assert.equal(await outcomeDespite(Infinity, failure("stack underflow")), Outcome.reverted);
});

for (const [message, most] of [
  ["transaction gas price below minimum: gas tip cap 1, minimum needed 25000000000", 2],
  ["Gas price below configured minimum gas price", 6],
] as const) {
  test(`a minimum tip is learned from "${message}"`, async () => {
    const bench = await Bench.open(chain);
    const device = await bench.device();
    const tips = new Set<bigint>();
    const isLow = (raw: string) => Transaction.from(raw).maxPriorityFeePerGas! < 25n * GWEI;
    bench.intercept = ({ method, params: [raw] }) => {
      if (method !== "eth_sendRawTransaction") return undefined;
      tips.add(Transaction.from(raw).maxPriorityFeePerGas!);
      return isLow(raw) ? failure(message) : undefined;
    };
    device.record();
    await bench.until(() => device.idle);
    assert.ok(tips.size <= most, `${tips.size} signatures`);
    await bench.steps(5);
    assert.equal(isLow(hexlify(device.record().signed!.raw)), false);
  });
}

test("a new device is funded where creating an account costs what EIP-8037 says", async () => {
  const needed = 21_000 + 120 * 1530;
  const bench = await withTreasury();
  bench.tamper = ({ method, params: [tx] }, answer) => {
    if (method !== "eth_estimateGas" || !BigInt(tx.value)) return answer;
    if (Number(tx.gas ?? 1e9) < needed) return failure("gas required exceeds allowance");
    return { result: toQuantity(needed) };
  };
  const device = await bench.device(0n);
  await bench.until(async () => (await chain.provider.getBalance(device.address)) > 0n);
});

test("a fee that only the node's pool knows of gets a device one top-up", async () => {
  const bench = await withTreasury();
  const device = await bench.device(ETHER / 100n);
  bench.intercept = async ({ method, params: [raw] }) => {
    if (method !== "eth_sendRawTransaction") return undefined;
    const balance = await chain.provider.getBalance(Transaction.from(raw).from!);
    return balance < ETHER / 50n
      ? failure("insufficient funds for gas * price + value")
      : undefined;
  };
  device.record();
  await bench.until(() => device.idle);
  await bench.steps(4);
  assert.equal((await chain.provider.getBalance(device.address)) / (ETHER / 10n), 1n);
});

test("a relay whose clock the chain contradicts hands out no time", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  const told = [];
  for (const error of [-365 * 86_400_000, 0, 3_600_000, 0]) {
    await chain.mine();
    bench.now = 1000 * (await chain.provider.getBlock("latest"))!.timestamp + error;
    await bench.steps(2, 100);
    bench.said = [];
    device.poll(true);
    await bench.deliver();
    told.push(bench.heard("clock").length);
  }
  assert.deepEqual(told, [0, 1, 0, 1]);
});

test("a dropped transaction is offered again though the clock steps back an hour", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  const job = device.record();
  await bench.submit();
  await chain.rpc("anvil_dropTransaction", keccak256(job.signed!.raw));
  bench.now -= 3_600_000;
  for (let second = 0; second < 25; second++) {
    bench.now += 1000;
    await bench.engine.tick();
  }
  assert.equal((await chain.pooled(device.address)).length, 1);
});
