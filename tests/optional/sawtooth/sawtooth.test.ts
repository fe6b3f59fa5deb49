/** The C client, a broker and the whole relay, before a REST API that the official SDK backs. */
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";
import mqtt from "mqtt";
import { signingKey } from "../../../relay/src/protocol/keys.js";
import { encodeRlp } from "../../../relay/src/protocol/rlp.js";
import { decodeBatchList } from "../../../relay/src/protocol/sawtooth.js";
import { downTopic, upTopic } from "../../../relay/src/protocol/topics.js";
import { forwarder } from "../../../relay/src/service/sawtooth/forwarder.js";
import { RestApi } from "../../../relay/src/service/sawtooth/rest.js";
import { enrol } from "../../../relay/src/store/enrolment.js";
import { startChild, stopChild, waitForOutput } from "../../../relay/src/tools/runners/child.js";
import { type Stack, startStack } from "../../relay/support/stack.js";
import { scratchFolder, until } from "../../relay/support/waiting.js";

const [PENDING, COMMITTED, INVALID] = [1, 2, 3];
const DEVICE = `0x${"ab".repeat(20)}`;
const STRANGER = `0x${"cd".repeat(20)}`;

const cleanups: (() => unknown)[] = [];
const verdicts: Buffer[] = [];
let url: string;
let stack: Stack;
let link: mqtt.MqttClient;
let device: (line: string) => Promise<{ state: number; bytes: Buffer }>;

before(async () => {
  const api = startChild(`${process.env.ETCH_PYTHON}`, [
    "-B",
    "tests/optional/sawtooth/rest_api.py",
  ]);
  cleanups.push(() => stopChild(api));
  url = `http://127.0.0.1:${(await waitForOutput(api, /port (\d+)\./))[1]}`;
  stack = await startStack(scratchFolder(), { sawtooth: { url } });
  cleanups.push(() => stack.stop());
  await enrol(stack.relay.store, [{ address: DEVICE }]);

  link = await mqtt.connectAsync(stack.relay.brokerUrl);
  cleanups.push(() => link.endAsync(true));
  await link.subscribeAsync(downTopic("+"));
  link.on("message", (_, message) => verdicts.push(message));

  const driver = startChild(`${process.env.ETCH_DRIVER}`, [DEVICE, stack.relay.address]);
  cleanups.push(() => stopChild(driver));
  const lines = createInterface(driver.stdout!)[Symbol.asyncIterator]();
  device = async (line) => {
    driver.stdin!.write(`${line}\n`);
    const [result, state, hex] = (await lines.next()).value.split(" ");
    assert.equal(result, "0", line);
    return { state: Number(state), bytes: Buffer.from(hex, "hex") };
  };
});

after(async () => {
  for (const cleanup of cleanups.reverse()) await cleanup();
});

const chain = async () => (await fetch(`${url}/state`)).json();

/** Repeats the message, as a device does, until a verdict comes. */
async function verdictOn(message: Buffer): Promise<string> {
  await link.publishAsync(upTopic(DEVICE), message, { qos: 1 });
  for (let polls = 1; verdicts.length === 0; polls++) {
    await until(() => verdicts.length > 0, 2000).catch(() =>
      link.publish(upTopic(DEVICE), message),
    );
    assert.ok(polls < 45, "no verdict");
  }
  return verdicts.splice(0).at(-1)!.toString("hex");
}

async function settle(): Promise<number> {
  const { bytes } = await device("step");
  // A late repeat of an earlier verdict may come first.
  for (let tries = 0; tries < 3; tries++) {
    const { state } = await device(`receive ${await verdictOn(bytes)}`);
    if (state !== PENDING) return state;
  }
  return PENDING;
}

test("IntKey batches commit, at each size of CBOR integer and of name", async () => {
  const expected: Record<string, number> = {};
  for (const [n, value] of [0, 23, 24, 255, 256, 65535, 65536, 2 ** 32 - 1].entries()) {
    const name = 'a "name" of 20 bytes'.slice(0, n === 7 ? 20 : 2 * n + 1);
    expected[name] = value;
    await device(`set ${value} ${name}`);
    assert.equal(await settle(), COMMITTED);
  }
  assert.deepEqual((await chain()).values, expected);
});

test("a lost verdict and a restart do not count an increment twice", async () => {
  const { posted } = await chain();
  await device("inc 5 a");
  await verdictOn((await device("step")).bytes);
  assert.equal((await device("restart")).state, PENDING);
  assert.equal(await settle(), COMMITTED);
  await device("inc 5 a");
  assert.equal(await settle(), COMMITTED);
  const now = await chain();
  assert.deepEqual([now.values.a, now.posted], [10, posted + 2]);
});

test("a batch that the processor refuses ends as invalid", async () => {
  await device("dec 11 a");
  assert.equal(await settle(), INVALID);
});

test("a full queue is no verdict: the batch goes again", async () => {
  await fetch(`${url}/trouble/429`, { method: "POST" });
  await device("dec 1 a");
  assert.equal(await settle(), COMMITTED);
  assert.equal((await chain()).values.a, 9);
});

test("nothing is posted for a device that is not enrolled", async () => {
  await device("inc 100 a");
  const payload = (await device("step")).bytes;
  const warnings: object[] = [];
  const log = { info() {}, error() {}, warn: (fields: object) => warnings.push(fields) };
  const options = { url, log, store: stack.relay.store, key: signingKey(Buffer.alloc(32, 1)) };
  const poll = { device: STRANGER, payload: encodeRlp([1]) };
  const relay = forwarder({ ...options, publish: () => assert.fail() });
  assert.deepEqual(relay.take([{ device: STRANGER, payload }, poll]), [poll]);
  assert.match(JSON.stringify(await until(() => warnings[0])), /not enrolled/);
  assert.equal((await chain()).values.a, 9);
});

async function post(size: number, spoil = (batch: Buffer) => batch) {
  const batchList = spoil((await device(`batch ${size}`)).bytes);
  // The batch's id is the second in it, after that of its transaction.
  const [, id] = batchList.toString("latin1").match(/[0-9a-f]{128}/g)!;
  return (await new RestApi(url, new AbortController().signal).follow(id, batchList)).status;
}

test("the SDK accepts payloads at the edges of SHA-512's blocks and of varints", async () => {
  for (const size of [0, 1, 111, 112, 127, 128, 129, 239, 240, 16383, 16384, 32768]) {
    assert.equal(await post(size), "COMMITTED", `${size}`);
  }
});

test("the SDK refuses a changed payload or header", async () => {
  assert.equal(await post(9, (batch) => batch.fill(0, batch.length - 9)), "INVALID");
  const rename = (batch: Buffer) => batch.fill("g", batch.indexOf("blob"), batch.indexOf("lob"));
  assert.equal(await post(9, rename), "INVALID");
});

test("a cut or doubled batch list is refused before it is posted", async () => {
  const { bytes } = await device("batch 9");
  assert.equal(decodeBatchList(encodeRlp([5, bytes])).id.length, 128);
  assert.throws(() => decodeBatchList(encodeRlp([5, Buffer.concat([bytes, bytes])])), /one batch/);
  for (let size = 0; size < bytes.length; size++) {
    assert.throws(() => decodeBatchList(encodeRlp([5, bytes.subarray(0, size)])));
  }
});
