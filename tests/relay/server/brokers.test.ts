// A device can use only its own topics, on Mosquitto as we ship it and on the embedded broker.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { connect as connectTcp } from "node:net";
import { after, type TestContext, test } from "node:test";
import mqtt, { type IClientOptions } from "mqtt";
import { writeAcl } from "../../../relay/src/admin/pki/acl.js";
import { Authority } from "../../../relay/src/admin/pki/authority.js";
import {
  brokerAuthorityFile,
  setBrokerAuthority,
} from "../../../relay/src/admin/pki/broker-authority.js";
import { Reason } from "../../../relay/src/protocol/codes.js";
import { encodeFrame, FrameReader } from "../../../relay/src/protocol/frame.js";
import { signingKey } from "../../../relay/src/protocol/keys.js";
import { downTopic, upTopic } from "../../../relay/src/protocol/topics.js";
import type { ConfigInput } from "../../../relay/src/server/config.js";
import { startRelay } from "../../../relay/src/server/relay.js";
import { enrol } from "../../../relay/src/store/enrolment.js";
import { listen } from "../../../relay/src/transport/serial/bridge.js";
import { assertNotarisedOnce, startChain } from "../support/chain.js";
import { ModelDevice } from "../support/device.js";
import { makePki, runMosquitto, startMosquitto } from "../support/servers.js";
import { connect } from "../support/site.js";
import { freePort, until } from "../support/waiting.js";

const [chain, mosquitto] = await Promise.all([startChain(), startMosquitto()]);
after(() => Promise.all([chain.stop(), mosquitto.stop()]));
await chain.rpc("evm_setAutomine", true);
const { pki } = mosquitto;
const key = signingKey(randomBytes(32));
const { chainId: id, contract } = chain;

function start(changes: Partial<ConfigInput>) {
  const section = { id, contract, rpc: [chain.url], finality: 0, pollMs: 50 };
  return startRelay(
    { database: ":memory:", chain: section, logLevel: "silent", ...changes },
    { key },
  );
}

async function setUp(t: TestContext, changes: Partial<ConfigInput>) {
  const [honest, rogue] = [0, 1].map(
    () => new ModelDevice({ chainId: BigInt(id), contract, relay: key.address }),
  );
  await chain.fund(honest!.address);
  await chain.mine();
  const relay = await start(changes);
  t.after(relay.stop);
  await enrol(relay.store, [{ address: honest!.address }, { address: rogue!.address }]);
  await until(relay.ready);
  return { relay, honest: honest!, rogue: rogue! };
}

/** Undefined if the broker will not have it. */
async function tryToConnect(t: TestContext, url: string, options: IClientOptions) {
  const client = await mqtt
    .connectAsync(url, { reconnectPeriod: 0, ...options }, false)
    .catch(() => undefined);
  t.after(() => client?.endAsync(true));
  return client?.on("error", () => {});
}

const BROKERS = {
  Mosquitto: mosquitto.broker,
  "the embedded broker": { listen: { port: 0 }, ...pki.files("broker") },
};

for (const [name, broker] of Object.entries(BROKERS)) {
  test(`${name} admits only the fleet's certificates, each to its own topics`, async (t) => {
    const { relay, honest, rogue } = await setUp(t, { broker });
    const url = "url" in broker ? mosquitto.deviceUrl : relay.brokerUrl;
    const credentials = await pki.credentials(rogue.address);
    const { ca } = credentials;
    const foreign = await (await makePki()).credentials(honest.address);
    assert.equal(await tryToConnect(t, url, { ca, clientId: honest.address }), undefined);
    assert.equal(
      await tryToConnect(t, url, { ...foreign, ca, clientId: honest.address }),
      undefined,
    );

    const link = await connect(honest, url, await pki.credentials(honest.address));
    t.after(link.close);
    const harm: string[] = [];
    link.client.on("close", () => harm.push("pushed off"));
    link.client.on("message", (_, payload) => payload.length === 1 && harm.push("a forged answer"));
    honest.onMessage = (message) => message.type === "refused" && harm.push("a forged request");
    // Each try may cost the rogue its connection.
    await tryToConnect(t, url, { ...credentials, clientId: honest.address });
    for (const topic of [upTopic(honest.address), downTopic(honest.address)]) {
      const client = (await tryToConnect(t, url, { ...credentials, clientId: rogue.address }))!;
      await Promise.race([
        client.publishAsync(topic, Buffer.of(0xc0), { qos: 1 }).catch(() => {}),
        new Promise<void>((resolve) => client.once("close", resolve)),
      ]);
    }
    const spy = (await tryToConnect(t, url, { ...credentials, clientId: rogue.address }))!;
    spy.on("message", (topic) => harm.push(`overheard ${topic}`));
    for (const topic of ["#", downTopic(honest.address), `$share/etch/${upTopic("+")}`]) {
      await spy.subscribeAsync(topic).catch(() => {});
    }

    honest.record(100);
    await until(() => honest.idle);
    await assertNotarisedOnce(chain.provider, honest);
    assert.deepEqual(harm, []);
  });
}

test("a bridge reaches a relay under a prefix, on brokers that have another authority", async (t) => {
  const [topicPrefix, hosted] = ["acme/lab", await makePki()];
  const fleet = await makePki();
  await writeAcl(fleet.folder, topicPrefix);
  await setBrokerAuthority(fleet.folder, hosted.files("broker").ca);
  const ca = (await Authority.open(fleet.folder)).brokerAuthority;
  const server = { ...hosted.files("broker"), ca: fleet.files("relay").ca };
  const port = await freePort();
  const lines = [
    ...[`acl_file ${fleet.folder}/acl`, `listener ${port} 127.0.0.1`, `cafile ${server.ca}`],
    ...[`certfile ${server.cert}`, `keyfile ${server.key}`],
    ...["require_certificate true", "use_identity_as_username true"],
  ];
  t.after((await runMosquitto(lines.join("\n"))).stop);
  const client = { ...fleet.files("relay"), ca: brokerAuthorityFile(fleet.folder) };

  for (const broker of [
    { url: `mqtts://127.0.0.1:${port}`, ...client },
    { listen: { port: 0 }, ...server },
  ]) {
    const { relay, honest } = await setUp(t, { broker: { ...broker, topicPrefix } });
    const { address } = honest;
    const credentials = { ...(await fleet.credentials(address)), ca };
    const link = await listen(0, {
      brokerUrl: relay.brokerUrl,
      topicPrefix,
      credentialsOf: () => credentials,
    });
    const [socket, reader] = [connectTcp(link.port, "127.0.0.1"), new FrameReader()];
    socket
      .on("error", () => {})
      .on("data", (chunk) => {
        for (const { message } of reader.read(chunk)) honest.receive(message);
      });
    honest.send = (message) => void socket.write(encodeFrame({ address, message }));
    const timer = setInterval(() => honest.poll(), 150);
    t.after(() => link.stop().then(() => clearInterval(timer)));
    honest.record(3);
    await until(() => honest.idle);
    await assertNotarisedOnce(chain.provider, honest);
  }
});

test("nothing is open beyond loopback without authentication", async () => {
  // A spelling of loopback that the guards do not know, so that a broken guard opens nothing.
  const ELSEWHERE = "0x7f.1";
  const { port } = new URL(mosquitto.deviceUrl);
  await assert.rejects(
    start({ broker: { listen: { host: ELSEWHERE, port: 0 } } }),
    /needs broker.ca/,
  );
  await assert.rejects(
    start({ broker: { url: `mqtt://${ELSEWHERE}:${port}` } }),
    /must start with mqtts/,
  );
  const http = { host: ELSEWHERE, port: 0 };
  await assert.rejects(start({ broker: { listen: { port: 0 } }, http }), /needs http.token/);
});

test("a flood is cut down to its rate, and its neighbour is served", async (t) => {
  const { relay, honest, rogue } = await setUp(t, {
    broker: { listen: { port: 0 } },
    limits: { messagesPerSecond: 20 },
  });
  for (const device of [honest, rogue]) t.after((await connect(device, relay.brokerUrl)).close);
  let told = false;
  rogue.onMessage = (message) => {
    told ||= message.type === "refused" && message.reason === Reason.overLimit;
  };
  for (let i = 0; i < 5000; i++) rogue.poll();
  honest.record();
  await until(() => told && honest.idle);
  await until(async () =>
    /^etch_messages_dropped_total{cause="rate"} \d{4}/m.test(await relay.registry.metrics()),
  );
});

test("the embedded broker hangs up on an endless packet", async (t) => {
  const { relay } = await setUp(t, { broker: { listen: { port: 0 } } });
  const socket = connectTcp(relay.brokerPort, "127.0.0.1").on("error", () => {});
  const started = Date.now();
  // CONNECT, 200 MB long.
  socket
    .resume()
    .write(Buffer.concat([Buffer.of(0x10, 0x80, 0x80, 0x80, 0x64), Buffer.alloc(1 << 20)]));
  await until(() => socket.destroyed);
  assert.ok(Date.now() - started < 25_000, "it only timed out");
});
