/** Runs the image of samples/pay_to_unlock that FIRMWARE names, against a relay and a chain. */
import assert from "node:assert/strict";
import { after, test } from "node:test";
import {
  Contract,
  concat,
  decodeRlp,
  encodeRlp,
  getBytes,
  id,
  keccak256,
  parseEther,
  SigningKey,
  toBeArray,
  toBeHex,
  toUtf8Bytes,
} from "ethers";
import mqtt from "mqtt";
import { downTopic, upTopic } from "../../relay/src/protocol/topics.js";
import { startEmbeddedBroker } from "../../relay/src/transport/mqtt/embedded.js";
import { turnstile } from "../eth/turnstile.js";
import { deploy, startStack } from "../relay/support/stack.js";
import { scratchFolder, until } from "../relay/support/waiting.js";
import { boot, firmware } from "./support.js";

const [QUERY, ANSWER] = ["0x07", "0x18"];
const itemsOf = (message: Buffer) => decodeRlp(message) as string[];

const stack = await startStack(scratchFolder(), { queries: { devicePerMinute: 6000 } });
after(stack.stop);
const deployed = await deploy(stack.anvil.wallet(1), turnstile);
const contract = new Contract(deployed.address, turnstile.abi, stack.anvil.wallet(2));

/* The device's broker is the test's own, which carries its messages to the relay and back. */
const answers: string[][] = [];
const carried = new Set<string>();
let intercept: ((query: Buffer) => void) | undefined;
const toRelay = await mqtt.connectAsync(stack.relay.brokerUrl);
const broker = await startEmbeddedBroker({ host: "127.0.0.1", port: 0 }, (from, message) => {
  const [type, challenge] = itemsOf(message);
  if (intercept && type === QUERY && !carried.has(challenge)) return intercept(message);
  carried.add(challenge);
  toRelay.publish(upTopic(from), message);
});
after(() => Promise.all([toRelay.endAsync(true), broker.close()]));

// Otherwise native_sim makes the same random bytes, and so the same challenges, in each boot.
const options = { stateDir: scratchFolder(), args: ["-seed-random"] };
let running = await boot(options);
const logs = [running.log];
await running.shell.run(`broker ${firmware().hostAddress} ${broker.port}`);
const device = await stack.admit(running.shell);
toRelay.on("message", (_, message) => {
  if (itemsOf(message)[0] === ANSWER) answers.push(itemsOf(message));
  broker.publish(device, message);
});
await toRelay.subscribeAsync(downTopic(device));

const unlocks = () =>
  logs
    .flat()
    .flatMap((line) => /unlocked for payment (\d+)/.exec(line)?.slice(1).map(Number) ?? []);

async function pay(): Promise<void> {
  await (await contract.pay(device, { value: parseEther("0.001") })).wait();
}

/** Three challenges show that the device has taken an answer, acted on it, and asked again. */
async function afterFreshAnswer(): Promise<void> {
  const from = answers.length;
  await until(() => new Set(answers.slice(from).map((items) => items[1])).size >= 3);
}

/** Gives the device these in place of the relay's answer. It must then ask the same again. */
async function expectIgnored(fake: (query: Buffer) => (string | Uint8Array)[][]): Promise<void> {
  await afterFreshAnswer();
  const challenges: string[] = [];
  intercept = (query) => {
    challenges.push(itemsOf(query)[1]);
    for (const items of fake(query))
      broker.publish(device, Buffer.from(getBytes(encodeRlp(items))));
  };
  await until(() => challenges.length >= 2);
  intercept = undefined;
  assert.equal(challenges[1], challenges[0]);
  await afterFreshAnswer();
}

test("the device hears its balance, and stays locked until it is paid", async () => {
  await afterFreshAnswer();
  assert(running.log.some((line) => line.includes("the device has some ether")));
  assert.deepEqual(unlocks(), []);
});

test("a forged answer unlocks nothing", async () => {
  const [type, , block, status, , signature] = answers.at(-1)!;
  const paid = concat([toBeHex(5, 32), toBeHex(1, 32)]);
  await expectIgnored((query) => {
    const body = [toBeArray(stack.chainId), keccak256(query), block, status, keccak256(paid)];
    const title = toUtf8Bytes("\x19Etch answer v1\n");
    const digest = keccak256(concat([title, device, encodeRlp(body)]));
    const { r, s, yParity } = new SigningKey(id("not the relay")).sign(digest);
    const start = [type, itemsOf(query)[1], block, status, paid];
    return [
      [...start, signature],
      [...start, concat([r, s, toBeHex(yParity, 1)])],
    ];
  });
  assert.deepEqual(unlocks(), []);
});

test("a payment unlocks once", async () => {
  await pay();
  await until(() => unlocks().length > 0);
  await afterFreshAnswer();
  assert.deepEqual(unlocks(), [1]);
});

test("it does not unlock again after a power cut, and serves what was paid meanwhile", async (t) => {
  await running.kill();
  await pay();
  await pay();
  running = await boot(options);
  logs.push(running.log);
  // Until now, the link has come up for each query alone.
  await running.shell.run("link up");
  await until(() => unlocks().includes(3));
  await afterFreshAnswer();
  assert.deepEqual(unlocks(), [1, 2, 3]);

  await t.test("replayed answers, from this boot and the last, are ignored", async () => {
    await expectIgnored((query) =>
      [...answers.slice(0, 8), answers.at(-1)!].flatMap((old) => [
        old,
        old.with(1, itemsOf(query)[1]),
      ]),
    );
    assert.deepEqual(unlocks(), [1, 2, 3]);
  });
});
