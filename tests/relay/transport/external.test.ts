// The relay's client, against a broker that answers as each test tells it to.
import assert from "node:assert/strict";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { type TestContext, test } from "node:test";
import { generate, type Packet, parser } from "mqtt-packet";
import { connectBroker } from "../../../relay/src/transport/mqtt/external.js";
import { topicPrefix } from "../../../relay/src/transport/mqtt/prefix.js";
import { publishPacket } from "../../../relay/src/transport/mqtt/publish.js";
import { until } from "../support/waiting.js";

const DEVICE = `0x${"11".repeat(20)}`;
const isShared = (packet) => packet.subscriptions?.[0].topic.startsWith("$share/");

/** `answer` may give a packet to send in place of the usual one. */
async function connectTo(t: TestContext, answer: (packet) => object | false, options = {}) {
  const heard: (Packet & { at: number })[] = [];
  const server = createServer((socket) => {
    let protocolVersion = 5;
    const packets = parser().on("packet", (packet) => {
      heard.push({ ...packet, at: performance.now() });
      if (packet.cmd === "connect") protocolVersion = packet.protocolVersion!;
      const usual = {
        connect: { cmd: "connack", reasonCode: 0, returnCode: 0 },
        subscribe: { cmd: "suback", messageId: packet.messageId, granted: [0] },
      };
      const reply = answer(packet) || usual[packet.cmd];
      if (Buffer.isBuffer(reply)) socket.end(reply);
      else if (reply) socket.write(generate(reply, { protocolVersion }));
    });
    socket.on("data", (data) => packets.parse(data)).on("error", () => {});
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `mqtt://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const logs: string[] = [];
  const note = (fields, text) => logs.push(`${text}: ${fields.error}`);
  const log = { info: note, warn: note, error: note };
  const link = connectBroker({ url, clientId: "r", group: "g", ...options }, () => {}, log);
  t.after(() => link.close().then(() => server.close()));
  await until(link.connected);
  return { link, logs, heard: (cmd: string) => heard.filter((packet) => packet.cmd === cmd) };
}

const WAYS_TO_REFUSE = {
  CONNACK: ({ cmd }) =>
    cmd === "connect" && {
      cmd: "connack",
      reasonCode: 0,
      properties: { sharedSubscriptionAvailable: false },
    },
  SUBACK: (packet) =>
    isShared(packet) && { cmd: "suback", messageId: packet.messageId, granted: [0x9e] },
  DISCONNECT: (packet) => isShared(packet) && { cmd: "disconnect", reasonCode: 0x9e },
  "speaking only MQTT 3.1.1": ({ protocolVersion }) =>
    protocolVersion === 5 && generate({ cmd: "connack", returnCode: 1, sessionPresent: false }),
};

for (const [way, answer] of Object.entries(WAYS_TO_REFUSE)) {
  test(`a broker that refuses shared subscriptions by ${way} gets a plain one`, async (t) => {
    const { heard } = await connectTo(t, answer, { topicPrefix: "acme/lab" });
    assert.equal(heard("subscribe").at(-1).subscriptions[0].topic, "acme/lab/etch/v1/+/up");
  });
}

test("the log says why a broker disconnects, and the next try waits a second", async (t) => {
  const properties = { reasonString: "slow down" };
  const { link, logs, heard } = await connectTo(
    t,
    ({ cmd }) => cmd === "publish" && { cmd: "disconnect", reasonCode: 0x96, properties },
  );
  assert.equal(heard("subscribe")[0].subscriptions[0].topic, "$share/g/etch/v1/+/up");
  link.publish(DEVICE, Buffer.of(1));
  const again = await until(() => heard("connect")[1]);
  assert.ok(logs.includes("lost the broker: Message rate too high (0x96): slow down"), `${logs}`);
  assert.ok(again.at - heard("publish")[0].at >= 990);
});

test("answers keep to a stated rate and their order, and the excess is counted", async (t) => {
  let dropped = 0;
  const { link, heard } = await connectTo(t, () => false, {
    messagesPerSecond: 100,
    onDrop: () => dropped++,
  });
  const start = performance.now();
  for (let i = 0; i < 1000; i++) link.publish(DEVICE, Buffer.from(`${i}`));
  await until(() => heard("publish").length > 150);
  for (const [i, { at, payload }] of heard("publish").entries()) {
    assert.equal(`${payload}`, `${i}`);
    assert.ok(at - start >= (i - 2) * 10, `message ${i} came after ${at - start} ms`);
  }
  assert.ok(dropped > 400 && dropped <= 500, `${dropped}`);
});

test("an answer's packet is what mqtt-packet makes, at each size of its length", () => {
  for (const protocolVersion of [4, 5]) {
    for (const size of [0, 121, 122, 123, 16_377, 16_378, 16_379]) {
      const message = { topic: "a/b", payload: Buffer.alloc(size, 7) };
      const flags = { cmd: "publish", qos: 0, dup: false, retain: false } as const;
      assert.deepEqual(
        publishPacket(message.topic, message.payload, protocolVersion),
        generate({ ...flags, ...message }, { protocolVersion }),
      );
    }
  }
});

test("a prefix can hold no wildcard, ACL syntax or empty level", () => {
  assert.equal(topicPrefix("acme/lab-2"), "acme/lab-2");
  for (const bad of [
    "/a",
    "a/",
    "a/+",
    "#",
    "$aws",
    "%u",
    "a b",
    "a\n",
    "a/b/c/d/e",
    "a".repeat(65),
  ])
    assert.throws(() => topicPrefix(bad), /like acme\/lab/);
});
