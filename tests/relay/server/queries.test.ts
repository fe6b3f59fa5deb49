// Queries through a whole relay. They are made, and their answers checked, with ethers alone.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { after, type TestContext, test } from "node:test";
import {
  concat,
  decodeRlp,
  encodeRlp,
  getBytes,
  hexlify,
  keccak256,
  recoverAddress,
  toBeArray,
  toBeHex,
  toUtf8Bytes,
  zeroPadValue,
} from "ethers";
import mqtt from "mqtt";
import { POLICY_DEFAULTS } from "../../../relay/src/admin/owner/policy.js";
import { encodePolicy } from "../../../relay/src/protocol/policy.js";
import { downTopic, upTopic } from "../../../relay/src/protocol/topics.js";
import { startRelay } from "../../../relay/src/server/relay.js";
import { enrol, queuePolicy, revoke } from "../../../relay/src/store/enrolment.js";
import { assertNotarisedOnce, startChain } from "../support/chain.js";
import { ModelDevice } from "../support/device.js";
import { fragmentsOf, joinReply } from "../support/packets.js";
import { type Call, startProxy } from "../support/proxy.js";
import { connect, makeKeystore, QUICK } from "../support/site.js";
import { until } from "../support/waiting.js";

const [RETURNED, REVERTED, TOO_LARGE, REFUSED] = [1, 2, 3, 4];
const FINALITY = 2;

const chain = await startChain();
after(chain.stop);
const [key, formerKey] = [makeKeystore(), makeKeystore()];
const anyAddress = () => hexlify(randomBytes(20));

async function contractWith(code: string): Promise<string> {
  const address = anyAddress();
  await chain.rpc("anvil_setCode", address, code);
  return address;
}
const echo = await contractWith("0x365f5f37365ff3");
const echoByRevert = await contractWith("0x365f5f37365ffd");
const callerAndBlock = await contractWith("0x335f524360205260405ff3");
const endless = await contractWith("0x5b5f56");
const invalid = await contractWith("0xfe");
await chain.mine(2 * FINALITY);

async function start(t: TestContext, changes = {}) {
  const proxy = await startProxy(chain.url);
  t.after(proxy.stop);
  const relay = await startRelay({
    database: ":memory:",
    chain: {
      ...{ id: chain.chainId, contract: chain.contract, rpc: [proxy.url] },
      ...{ finality: FINALITY, pollMs: 20, timeoutMs: 120_000 },
    },
    key: key.files,
    broker: { listen: { port: 0 } },
    queries: { devicePerMinute: 1000, perSecond: 1000 },
    timing: { ...QUICK, leaseMs: 60_000 },
    logLevel: "silent",
    ...changes,
  });
  t.after(relay.stop);
  await until(relay.ready);

  async function join(isEnrolled = true) {
    const address = anyAddress();
    if (isEnrolled) await enrol(relay.store, [{ address }]);
    const client = await mqtt.connectAsync(relay.brokerUrl, { clientId: address });
    t.after(() => client.endAsync(true));
    const heard: string[][] = [];
    const fragments: Buffer[] = [];
    client.on("message", (_, payload) =>
      payload[0] < 0x80 ? fragments.push(payload) : heard.push(decodeRlp(payload) as string[]),
    );
    await client.subscribeAsync(downTopic(address));
    const send = (message: string | Buffer) =>
      client.publish(upTopic(address), Buffer.from(getBytes(message)));

    async function ask(to = "0x", data = "0x", { room = 896, signer = key.address } = {}) {
      const challenge = hexlify(randomBytes(16));
      const query = encodeRlp(["0x07", challenge, to, data, toBeArray(room), signer.slice(0, 10)]);
      send(query);
      const answer = await until(() => heard.find((items) => items[1] === challenge));
      const [type, , block, status, result, signature] = answer;
      const body = [toBeArray(chain.chainId), keccak256(query), block, status, keccak256(result)];
      const title = toUtf8Bytes("\x19Etch answer v1\n");
      const digest = keccak256(concat([title, address, encodeRlp(body)]));
      assert.deepEqual([type, recoverAddress(digest, signature).toLowerCase()], ["0x18", signer]);
      return { block: Number(block) || 0, status: Number(status), result };
    }
    const outcome = async (...question: Parameters<typeof ask>) => {
      const { status, result } = await ask(...question);
      return [status, result];
    };
    return { address, heard, fragments, send, ask, outcome };
  }
  return { proxy, relay, join };
}

const isQuestion = ({ method, params }: Call) =>
  method === "eth_call" && (params[0] as { to: string }).to === echo;

test("a call and a balance are read in the final block", async (t) => {
  const { address, ask } = await (await start(t)).join();
  await chain.rpc("evm_setAutomine", true);
  const sent = await chain.wallet().sendTransaction({ to: address, value: 77n });
  const paidIn = (await sent.wait())!.blockNumber;
  await chain.rpc("evm_setAutomine", false);

  const from = (block: number, to?: string) =>
    until(() => ask(to).then((answer) => answer.block === block && answer));
  await chain.mine(FINALITY - 1);
  assert.equal((await from(paidIn - 1)).result, toBeHex(0, 32));
  await chain.mine();
  assert.equal((await from(paidIn)).result, toBeHex(77, 32));
  const { result } = await from(paidIn, callerAndBlock);
  assert.equal(result, concat([zeroPadValue(address, 32), toBeHex(paidIn, 32)]));
});

test("reverts, and results or gas past a limit, are told apart", async (t) => {
  const { outcome } = await (await start(t)).join();
  const most = hexlify(randomBytes(896));
  assert.deepEqual(await outcome(echo, most), [RETURNED, most]);
  assert.deepEqual(await outcome(echo, `${most}00`, { room: 5000 }), [TOO_LARGE, "0x"]);
  assert.deepEqual(await outcome(echo, "0x010203", { room: 2 }), [TOO_LARGE, "0x"]);
  assert.deepEqual(await outcome(anyAddress(), "0x01"), [RETURNED, "0x"]);
  assert.deepEqual(await outcome(echoByRevert, most), [REVERTED, most]);
  assert.deepEqual(await outcome(echoByRevert, "0x010203", { room: 2 }), [REVERTED, "0x0102"]);
  assert.deepEqual(await outcome(invalid), [REVERTED, "0x"]);
  assert.deepEqual(await outcome(endless), [TOO_LARGE, "0x"]);
});

test("a node's trouble is never given as the chain's answer", async (t) => {
  const { proxy, join } = await start(t);
  const replies = [
    { result: null },
    { result: "0x123" },
    { error: { code: -32000, message: "missing trie node 5c1e (path )" } },
    { error: { code: -32603, message: "backend failed, reverting to another" } },
  ];
  proxy.interfere = ([call]) => {
    if (call.method === "eth_getBalance") return [200, { id: 0, result: "0x" }];
    const reply = isQuestion(call) && replies[Number((call.params[0] as { data: string }).data)];
    return reply ? [200, { id: 0, ...reply }] : undefined;
  };
  const outcomes = await Promise.all([
    (await join()).outcome(),
    ...replies.map(async (_, i) => (await join()).outcome(echo, toBeHex(i, 1))),
  ]);
  assert.deepEqual(outcomes, Array(replies.length + 1).fill([REFUSED, "0x"]));
});

test("a backend that lags neither fails a query nor takes it back in time", async (t) => {
  const { proxy, join } = await start(t);
  const { ask } = await join();
  const final = (await chain.provider.getBlockNumber()) - FINALITY;
  await until(async () => (await ask(echo)).block === final);

  const old = await chain.rpc("eth_getBlockByNumber", toBeHex(final + FINALITY - 1), false);
  let failures = 2;
  proxy.interfere = (calls) => {
    if (calls.length === 1 && calls[0].params[0] === "latest") return [200, { id: 0, result: old }];
    if (!isQuestion(calls[0]) || failures-- <= 0) return undefined;
    return [200, { id: 0, error: { code: -32000, message: "header for hash not found" } }];
  };
  const expected = { block: final, status: RETURNED, result: "0x01" };
  assert.deepEqual([await ask(echo, "0x01"), await ask(echo, "0x01")], [expected, expected]);
});

test("a call that hangs holds up no other device", async (t) => {
  const { proxy, relay, join } = await start(t);
  let hanging = 0;
  proxy.interfere = (calls) => (calls.some(isQuestion) && ++hanging ? "hang" : undefined);
  const stuck = await join();
  const query = encodeRlp(["0x07", toBeHex(1, 16), echo, "0x", "0x20", key.address.slice(0, 10)]);
  for (let repeat = 0; repeat < 3; repeat++) stuck.send(query);
  await until(() => hanging);

  const { contract } = chain;
  const device = new ModelDevice({ chainId: BigInt(chain.chainId), contract, relay: key.address });
  await enrol(relay.store, [{ address: device.address }]);
  await chain.fund(device.address);
  await chain.mine();
  device.record();
  t.after((await connect(device, relay.brokerUrl)).close);
  await until(() => chain.mine().then(() => device.first === device.end));
  await assertNotarisedOnce(chain.provider, device);
  assert.equal((await (await join()).ask(callerAndBlock)).status, RETURNED);
  assert.deepEqual([hanging, stuck.heard], [1, []]);
});

test("a device that is over its limit, unknown or revoked costs the node nothing", async (t) => {
  const { proxy, relay, join } = await start(t, { queries: { devicePerMinute: 1 } });
  let asked = 0;
  proxy.interfere = (calls) => {
    asked += calls.filter(isQuestion).length;
    return undefined;
  };
  const [greedy, other, revoked] = [await join(), await join(), await join()];
  await revoke(relay.store, revoked.address);
  const statuses = [];
  for (const { ask } of [greedy, greedy, other, revoked, await join(false)]) {
    statuses.push((await ask(echo)).status);
  }
  assert.deepEqual([statuses, asked], [[RETURNED, REFUSED, RETURNED, REFUSED, REFUSED], 2]);
});

test("the key that a query names signs, and a bad query gets nothing", async (t) => {
  const { relay, join } = await start(t, { formerKey: formerKey.files });
  const [device, other] = [await join(), await join()];
  device.send(encodeRlp(["0x07", toBeHex(1, 16), echo, "0x", "0x20", "0x00000000"]));
  other.send(encodeRlp(["0x07", "0x01"]));
  const counted = () => relay.registry.getSingleMetricAsString("etch_queries_total");
  await until(async () => /wrongRelay/.test(await counted()) && /malformed/.test(await counted()));
  for (const signer of [key.address, formerKey.address]) await device.ask(echo, "0x", { signer });
  await other.ask();
  assert.deepEqual([device.heard.length, other.heard.length], [2, 1]);
});

test("a device that names a lost key, and never polls, is sent the update that replaces it", async (t) => {
  const { relay, join } = await start(t);
  const { address, send, heard } = await join();
  const parties = { contract: chain.contract, owner: anyAddress(), relay: key.address };
  const policy = encodePolicy({ ...POLICY_DEFAULTS, ...parties, chainId: 1n, version: 2 });
  await queuePolicy(relay.store, address, policy, Buffer.alloc(65));
  send(encodeRlp(["0x07", toBeHex(1, 16), echo, "0x", "0x20", "0x00000000"]));
  assert.deepEqual((await until(() => heard[0])).slice(0, 2), ["0x15", hexlify(policy)]);
});

test("a crowd waits its turn, and past five seconds' worth is refused", async (t) => {
  const { join } = await start(t, { queries: { perSecond: 1 } });
  const crowd = await Promise.all(Array.from({ length: 30 }, () => join()));
  const query = encodeRlp(["0x07", toBeHex(1, 16), echo, "0x", "0x20", key.address.slice(0, 10)]);
  for (const { send } of crowd) send(query);
  const count = (status: number) =>
    crowd.filter(({ heard }) => Number(heard[0]?.[3]) === status).length;
  await until(() => count(RETURNED) >= 2 && count(REFUSED) > 0);
});

test("a device that hears only replies collects its answer with a repeat, at no cost", async (t) => {
  const { proxy, join } = await start(t);
  const { send, fragments, ask } = await join();
  const query = encodeRlp(["0x07", toBeHex(1, 16), echo, "0x2a", "0x20", key.address.slice(0, 10)]);
  let [id, asked] = [0, 0];
  proxy.interfere = (calls) => {
    asked += calls.filter(isQuestion).length;
    return undefined;
  };
  const reply = await until(async () => {
    for (const fragment of fragmentsOf(++id, Buffer.from(getBytes(query)), 200)) send(fragment);
    const whole = joinReply([await until(() => fragments.shift())]);
    return whole.length > 0 && whole;
  });
  assert.deepEqual(decodeRlp(reply).slice(3, 5), ["0x01", "0x2a"]);
  await ask();
  assert.equal(asked, 1);
});
