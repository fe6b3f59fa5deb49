// Three relay processes on one PostgreSQL and one Mosquitto, killed in turn under load.
import assert from "node:assert/strict";
import { test } from "node:test";
import { enrol } from "../../../relay/src/store/enrolment.js";
import { openStore } from "../../../relay/src/store/store.js";
import { stopChild } from "../../../relay/src/tools/runners/child.js";
import { assertNotarisedOnce, ETHER, startChain } from "../support/chain.js";
import { ModelDevice } from "../support/device.js";
import { startMosquitto, startPostgres } from "../support/servers.js";
import { connect, makeKeystore, QUICK, spawnRelay, writeConfig } from "../support/site.js";
import { until } from "../support/waiting.js";

const DEVICES = Number(process.env.FAILOVER_DEVICES ?? 30);
const KILLS = Number(process.env.FAILOVER_KILLS ?? 3);

test("kill -9 of one relay after another loses nothing and funds nobody twice", async (t) => {
  const [chain, mosquitto, postgres] = await Promise.all([
    startChain(),
    startMosquitto({ plain: true }),
    startPostgres(),
  ]);
  const [key, treasury] = [makeKeystore(), makeKeystore()];
  await chain.fund(treasury.address, 100_000n * ETHER);
  await chain.mine();
  const { chainId: id, contract } = chain;
  const database = await postgres.database();
  const config = writeConfig({
    ...{ database, key: key.files, broker: mosquitto.broker, http: { port: 0 } },
    chain: { id, contract, rpc: [chain.url], finality: 2, pollMs: 100 },
    timing: { ...QUICK, quoteMs: 2000, resendMs: 2000, stallMs: 10_000, leaseMs: 1500 },
    // The caps are wide, so that only the relays' own care stands in the way of a second payment.
    funding: {
      ...treasury.files,
      amount: "1ether",
      below: "0.1ether",
      deviceDaily: "9ether",
      daily: "99999ether",
    },
  });
  const relays = await Promise.all([spawnRelay(config), spawnRelay(config), spawnRelay(config)]);
  const everyRelay = [...relays];
  const store = await openStore(database);
  const devices: ModelDevice[] = [];
  const links: Awaited<ReturnType<typeof connect>>[] = [];
  const timers = [
    setInterval(() => chain.mine().catch(() => {}), 300),
    setInterval(() => {
      for (const device of devices)
        if (device.jobs.length < 2) device.record(Math.random() < 0.5 ? 1 : 60);
    }, 200),
  ];
  t.after(async () => {
    timers.forEach(clearInterval);
    await Promise.all([
      store.close(),
      ...links.map((link) => link.close()),
      ...relays.map(({ child }) => stopChild(child)),
    ]);
    await Promise.all([chain.stop(), mosquitto.stop(), postgres.stop()]);
  });

  for (let kill = 0; kill < KILLS; kill++) {
    const wave = Array.from(
      { length: DEVICES / KILLS },
      () => new ModelDevice({ chainId: BigInt(id), contract, relay: key.address }),
    );
    for (const device of wave) links.push(await connect(device, mosquitto.plainUrl, {}, 700));
    await enrol(
      store,
      wave.map(({ address }) => ({ address })),
    );
    devices.push(...wave);
    // The driver dies with this wave's top-ups under way, and the earlier waves at full flow.
    const paying = store.db
      .selectFrom("fundings")
      .select("nonce")
      .where(
        "device",
        "in",
        wave.map(({ address }) => address),
      );
    await until(() => paying.executeTakeFirst());
    const { driver } = await store.db
      .selectFrom("chain")
      .select("driver")
      .executeTakeFirstOrThrow();
    const victim = relays.findIndex(({ started }) => started.relay === driver);
    await stopChild(relays[victim]!.child, "SIGKILL");
    relays[victim] = await spawnRelay(config);
    everyRelay.push(relays[victim]);
    await until(() => wave.every((device) => device.first > 0));
  }
  clearInterval(timers[1]);
  await until(() => devices.every((device) => device.idle));
  clearInterval(timers[0]);

  for (const device of devices) await assertNotarisedOnce(chain.provider, device);
  const held = await store.db
    .selectFrom("batches")
    .select("readings")
    .where("leaves", "is not", null)
    .execute();
  const readings = devices.reduce((sum, { end }) => sum + end, 0);
  assert.equal(
    held.reduce((sum, row) => sum + row.readings, 0),
    readings,
  );
  // Each device got somewhere from an empty account, so as many payments as devices is one each.
  assert.equal(await chain.provider.getTransactionCount(treasury.address), devices.length);

  for (const { started } of relays) {
    await until(async () =>
      /^etch_messages_total [1-9]/m.test(await (await fetch(`${started.http}/metrics`)).text()),
    );
  }
  const logs = everyRelay.map((relay) => relay.output()).join("");
  for (const secret of [treasury.secret.slice(2), treasury.password, key.secret.slice(2)])
    assert.ok(!logs.includes(secret));
  assert.doesNotMatch(logs, /cannot store/);
  t.diagnostic(
    `${KILLS} kills, ${devices.length} devices, ${held.length} batches, ${readings} readings`,
  );
});
