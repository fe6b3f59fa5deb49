// The feed from real relays, to consumers in other processes. `make test-feed` runs it at full size.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Webhook } from "standardwebhooks";
import { packagePath } from "../../../relay/src/common/paths.js";
import { startChild, stopChild } from "../../../relay/src/tools/runners/child.js";
import { startChain } from "../support/chain.js";
import { openFleet, payloadOf } from "../support/fleet.js";
import { startMosquitto, startPostgres } from "../support/servers.js";
import { QUICK, writeConfig } from "../support/site.js";
import { freePort, scratchFolder, until } from "../support/waiting.js";

const READINGS = Number(process.env.FEED_READINGS ?? 2000);
const KILLS = Number(process.env.FEED_KILLS ?? 1);
const DEVICES = 5;

const [chain, mosquitto, postgres] = await Promise.all([
  startChain(),
  startMosquitto({ plain: true }),
  startPostgres(),
]);
after(() => Promise.all([chain.stop(), mosquitto.stop(), postgres.stop()]));

const secret = `whsec_${randomBytes(32).toString("base64")}`;
const secretFile = join(scratchFolder(), "secret");
// With one that the receiver does not have yet.
writeFileSync(secretFile, `whsec_${randomBytes(24).toString("base64")}\r\n${secret}\r\n`);
const upTo = (limit: number) => Math.floor(Math.random() * limit);

function startConsumer(t, mode: string, ...args: string[]) {
  const file = join(scratchFolder(), "pages");
  writeFileSync(file, "");
  const program = [packagePath("tests/relay/feed/consumer.mjs"), mode, file, ...args];
  const start = () => startChild(process.execPath, program, { stdio: "inherit" });
  let child = start();
  t.after(() => stopChild(child));
  return {
    pages: () =>
      readFileSync(file, "utf8")
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
    async kill() {
      await stopChild(child, "SIGKILL");
      child = start();
    },
  };
}

const countFinal = (pages) =>
  pages.flatMap(({ final }) => final).reduce((sum, { first, last }) => sum + last - first + 1, 0);

for (const [name, count] of Object.entries({ SQLite: 1, PostgreSQL: 2 })) {
  test(`killed consumers of killed relays on ${name} end with each reading once`, async (t) => {
    const port = await freePort();
    const { settings, ...fleet } = openFleet(t, chain, mosquitto, {
      ...(count > 1 && { database: await postgres.database() }),
      timing: { ...QUICK, quoteMs: 2000, resendMs: 2000, stallMs: 10_000, leaseMs: 1500 },
      webhooks: { test: { url: `http://127.0.0.1:${port}/`, secretFile } },
    });
    const [configs, devices] = [[], []];
    for (let i = 0; i < count; i++)
      configs.push(writeConfig({ ...settings, http: { port: await freePort() } }));
    for (let i = 0; i < DEVICES; i++) devices.push(await fleet.device(500));
    const relays = await Promise.all(configs.map((config) => fleet.start(config)));
    const consumers = [
      startConsumer(t, "pull", ...relays.map(({ started }) => started.http)),
      startConsumer(t, "push", `${port}`, secret),
    ];

    const timer = setInterval(() => {
      for (const device of devices) {
        const left = READINGS / DEVICES - device.end;
        if (left > 0 && device.jobs.length < 6) device.record(Math.min(left, 1 + upTo(120)));
      }
      chain.mine().catch(() => {});
    }, 100);
    t.after(() => clearInterval(timer));
    const freed = () => devices.reduce((sum, { first }) => sum + first, 0);
    for (let kill = 1; kill <= 2 * KILLS; kill++) {
      await until(() => freed() >= (READINGS * kill) / (2 * KILLS + 2));
      for (const consumer of consumers) await sleep(upTo(200)).then(consumer.kill);
      if (kill % 2 === 0) continue;
      const victim = upTo(count);
      await sleep(upTo(200)).then(() => relays[victim].stop("SIGKILL"));
      relays[victim] = await fleet.start(configs[victim]);
    }
    await until(() => freed() === READINGS);
    await fleet.finish(...devices);

    for (const consumer of consumers) {
      await until(async () => countFinal(consumer.pages()) >= READINGS || sleep(300), 400_000);
      const pages = consumer.pages();
      const entries = pages.flatMap((page) => page.entries);
      for (const { address, payloads } of devices) {
        const own = entries.filter(({ device }) => device === address);
        assert.deepEqual(
          own.map(({ index }) => index),
          [...payloads.keys()],
        );
        assert.deepEqual(own.map(payloadOf), payloads);
      }
      assert.deepEqual(
        [entries.length, countFinal(pages), pages.flatMap(({ lost }) => lost)],
        [READINGS, READINGS, []],
      );
    }
    t.diagnostic(`${READINGS} readings; ${KILLS} kills of a relay, ${2 * KILLS} of each consumer`);
  });
}

test("a webhook is tried until it is taken, needs no block, and waits for no dead neighbour", async (t) => {
  const requests = [];
  const server = createServer(async (request, response) => {
    if (request.url === "/dead") return;
    const message = new Webhook(secret).verify(await text(request), request.headers);
    const status = [503, 302][requests.length] ?? 204;
    requests.push({ ...request.headers, message, at: performance.now() });
    response.writeHead(status, { "retry-after": 1, location: "/dead" }).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  const fleet = openFleet(t, chain, mosquitto, {
    webhooks: {
      dead: { url: `http://${host}/dead`, secretFile },
      live: { url: `http://me:p%40ss@${host}/`, secretFile },
    },
  });
  const device = await fleet.device();
  const relay = await fleet.start();
  device.record(2);
  await until(() => requests[0]);
  device.record(1);
  await until(() => requests[3]);
  const [first, second, third, fourth] = requests;
  for (const again of [second, third])
    assert.deepEqual([again["webhook-id"], again.message], [first["webhook-id"], first.message]);
  assert.ok(second.at - first.at >= 990);
  assert.equal(first.authorization, `Basic ${btoa("me:p@ss")}`);
  assert.deepEqual(
    [first, fourth].map(({ message }) => message.data.entries.map(({ index }) => index)),
    [[0, 1], [2]],
  );

  const delays = [];
  for (let i = 4; i < 9; i++) {
    const start = performance.now();
    device.record(1);
    delays.push(Math.round((await until(() => requests[i])).at - start));
  }
  t.diagnostic(`from a device's batch to its webhook: ${delays.join(", ")} ms`);
  await fleet.finish(device);
  assert.doesNotMatch(relay.output(), /p%40ss|whsec/);
});
