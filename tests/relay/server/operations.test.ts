// `etch relay` as a process on SQLite: stopping, dying, a full disk, backup and restore.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, type TestContext, test } from "node:test";
import { Reason } from "../../../relay/src/protocol/codes.js";
import { enrol } from "../../../relay/src/store/enrolment.js";
import { openStore } from "../../../relay/src/store/store.js";
import { stopChild } from "../../../relay/src/tools/runners/child.js";
import { assertNotarisedOnce, startChain } from "../support/chain.js";
import { ModelDevice } from "../support/device.js";
import { startMosquitto } from "../support/servers.js";
import {
  connect,
  FROM_SOURCE,
  makeKeystore,
  QUICK,
  spawnRelay,
  writeConfig,
} from "../support/site.js";
import { scratchFolder, until } from "../support/waiting.js";

const [chain, mosquitto] = await Promise.all([startChain(), startMosquitto({ plain: true })]);
after(() => Promise.all([chain.stop(), mosquitto.stop()]));
const key = makeKeystore();
const section = {
  id: chain.chainId,
  contract: chain.contract,
  rpc: [chain.url],
  finality: 0,
  pollMs: 50,
};

function etch(...args: string[]) {
  const { status, stdout, stderr } = spawnSync(FROM_SOURCE[0]!, [...FROM_SOURCE.slice(1), ...args]);
  return `${status} ${stdout}${stderr}`;
}

async function setUp(t: TestContext) {
  const folder = scratchFolder();
  const database = join(folder, "etch.db");
  const config = writeConfig({
    database,
    key: key.files,
    chain: section,
    broker: mosquitto.broker,
    timing: QUICK,
    http: { port: 0 },
  });
  const device = new ModelDevice({
    chainId: BigInt(chain.chainId),
    contract: chain.contract,
    relay: key.address,
  });
  await chain.fund(device.address);
  await chain.mine();
  const store = await openStore(database);
  await enrol(store, [{ address: device.address }]);
  await store.close();
  t.after((await connect(device, mosquitto.plainUrl)).close);
  const start = async () => {
    const relay = await spawnRelay(config);
    t.after(() => stopChild(relay.child));
    return relay;
  };
  const finish = async () => {
    await until(async () => device.idle || void (await chain.mine()));
    await assertNotarisedOnce(chain.provider, device);
  };
  return { folder, database, config, device, start, finish };
}

test("what was acknowledged survives kill -9, with no help from the device", async (t) => {
  const { device, start, finish } = await setUp(t);
  const first = await start();
  device.onMessage = (message) =>
    message.type === "progress" && message.stored === 1 && first.child.kill("SIGKILL");
  device.record(200);
  await until(() => first.child.signalCode);
  device.transmit = () => {};
  await chain.rpc("anvil_dropAllTransactions");
  const second = await start();
  await finish();

  const get = (path: string) => fetch(`${second.started.http}/${path}`);
  assert.deepEqual([(await get("healthz")).status, (await get("readyz")).status], [200, 200]);
  assert.match(await (await get("metrics")).text(), /^etch_readings_final_total 200$/m);
  await stopChild(second.child, "SIGTERM");
  assert.equal(second.child.exitCode, 0);
  for (const line of second.output().trim().split("\n")) assert.equal(JSON.parse(line).level, 30);
});

test("on a full disk nothing is acknowledged, and nothing is lost", async (t) => {
  const { database, device, start, finish } = await setUp(t);
  const { child, started } = await start();
  device.record();
  await finish();
  // The kernel refuses the relay's writes past this size, part-way through the next batch.
  const limit = (bytes: number | string) =>
    execFileSync("prlimit", [`--pid=${child.pid}`, `--fsize=${bytes}:`]);
  limit(statSync(`${database}-wal`).size + 30_000);
  let refusals = 0;
  device.onMessage = (message) =>
    message.type === "refused" && message.reason === Reason.cannotStore && refusals++;
  device.record(200, 500);
  await until(() => refusals > 3);
  assert.equal(device.progress!.stored, 1);
  assert.equal((await fetch(`${started.http}/readyz`)).status, 503);
  limit("unlimited");
  await finish();
});

test("a backup is taken while the relay runs, and restored once it has stopped", async (t) => {
  const { folder, config, device, start, finish } = await setUp(t);
  const { child } = await start();
  const [copy, junk] = [join(folder, "copy.db"), join(folder, "junk.db")];
  device.record(5);
  await finish();
  assert.match(etch("backup", "-c", config, copy), /^0 1 batch copied/);
  assert.match(etch("restore", "-c", config, copy), /^1 .*is in use/);
  device.record(5);
  await until(() => device.progress!.stored === 2);
  await stopChild(child);

  writeFileSync(junk, "not a database, whatever its name may say");
  assert.match(etch("restore", "-c", config, junk), /^1 .*not a sound relay database/);
  assert.match(
    etch("restore", "-c", config, copy),
    /^0 the old database is now .*\n1 batch restored/,
  );
  assert.deepEqual(
    readdirSync(folder).filter((name) => name.includes(".part")),
    [],
  );
  await chain.mine();
  await start();
  await finish();
});

test("a node on another chain stops the start, with a plain message", () => {
  const config = writeConfig({
    database: ":memory:",
    key: key.files,
    chain: { ...section, id: 5 },
  });
  assert.match(etch("relay", "-c", config), /^1 etch: 127.0.0.1:\d+ serves chain 31337, not 5\n$/);
});
