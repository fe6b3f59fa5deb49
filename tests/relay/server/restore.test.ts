// Restores of each kind, and the move to PostgreSQL, with the archive left at its defaults.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { writeAcl } from "../../../relay/src/admin/pki/acl.js";
import { backUp } from "../../../relay/src/store/backup.js";
import { startChain } from "../support/chain.js";
import { assertServesAll, etch, openFleet } from "../support/fleet.js";
import { startMosquitto, startPostgres } from "../support/servers.js";
import { writeConfig } from "../support/site.js";
import { until } from "../support/waiting.js";

const [chain, mosquitto, postgres] = await Promise.all([
  startChain(),
  startMosquitto({ plain: true }),
  startPostgres(),
]);
after(() => Promise.all([chain.stop(), mosquitto.stop(), postgres.stop()]));

function removeDatabase(file: string) {
  for (const suffix of ["", "-wal", "-shm"]) rmSync(file + suffix, { force: true });
}

const WAYS = {
  "etch restore": {
    save: backUp,
    async restore(_, file, config) {
      assert.match(
        await etch("restore", "-c", config, file),
        /^0 .*2 batches and 2 enrolments refilled/s,
      );
    },
  },
  "copying a file": {
    save: backUp,
    restore(database, file) {
      removeDatabase(database);
      copyFileSync(file, database);
    },
  },
  pg_restore: {
    database: postgres.database,
    save: (url, file) => execFileSync("pg_dump", ["-Fc", "-f", file, url]),
    restore: (url, file) => execFileSync("pg_restore", ["--clean", "-d", url, file]),
  },
};

for (const [name, way] of Object.entries(WAYS)) {
  test(`a restore by ${name} loses no reading, enrolment or revocation`, async (t) => {
    const changes = "database" in way ? { database: await way.database() } : {};
    const { folder, config, settings, ...fleet } = openFleet(t, chain, mosquitto, changes);
    const [old, stolen] = [await fleet.device(), await fleet.device()];
    const first = await fleet.start();
    old.record(3);
    await fleet.finish(old);
    // This batch is in the backup, but not yet on the chain.
    old.record(2);
    await until(() => old.progress!.stored === 2);
    const backup = join(folder, "backup");
    await way.save(settings.database, backup);

    const later = await fleet.device();
    old.record(200);
    later.record(5);
    await fleet.finish(old, later);
    await first.stop();
    assert.match(await etch("device", "revoke", stolen.address, "-c", config), /^0 Revoked/);
    await way.restore(settings.database, backup, config);

    const second = await fleet.start();
    assert.equal((await second.get(`devices/${stolen.address}`)).status, "revoked");
    assert.equal((await second.get(`devices/${later.address}`)).label, "cold room");
    for (const device of [old, later]) device.record(4);
    await fleet.finish(old, later);
    for (const device of [old, later]) await assertServesAll(second, device);
  });
}

test("with the archive gone too, export and the API say what is lost, and old bans stay", async (t) => {
  const { folder, config, settings, ...fleet } = openFleet(t, chain, mosquitto);
  const [device, stolen, other] = [
    await fleet.device(),
    await fleet.device(),
    await fleet.device(),
  ];
  const first = await fleet.start();
  device.record(3);
  await fleet.finish(device);
  await backUp(settings.database, join(folder, "backup"));
  device.record(4);
  await fleet.finish(device);
  await writeAcl(folder, "acme");
  await etch("device", "revoke", stolen.address, "-c", config, "--ca", folder);
  await first.stop();
  rmSync(`${settings.database}.archive`, { recursive: true });
  WAYS["copying a file"].restore(settings.database, join(folder, "backup"));

  const second = await fleet.start();
  device.record(2);
  await fleet.finish(device);
  const path = `devices/${device.address}`;
  const lost = await until(async () => (await second.get(`${path}/readings`)).lost[0]);
  assert.deepEqual(lost, { stream: device.stream, first: 3, last: 6, kind: "bytes_lost" });
  assert.match((await second.get(`${path}/proofs/4`)).error, /indices 3 to 6 .* are lost/);
  assert.match(await etch("export", device.address, "-c", config), /indices 3 to 6 .* are lost/);

  await etch("device", "revoke", other.address, "-c", config, "--ca", folder);
  const acl = readFileSync(join(folder, "acl"), "utf8");
  for (const { address } of [stolen, other])
    assert.ok(acl.includes(`user ${address}\ntopic deny #`));
  assert.match(acl, /^pattern write acme\/etch\/v1\/%u\/up$/m);
});

test("an archive that was lost gets each enrolment and revocation again", async (t) => {
  const { config, settings, ...fleet } = openFleet(t, chain, mosquitto);
  const [device, stolen] = [await fleet.device(), await fleet.device()];
  await etch("device", "revoke", stolen.address, "-c", config);
  for (const lose of [
    (database) => rmSync(`${database}.archive`, { recursive: true }),
    removeDatabase,
  ]) {
    const relay = await fleet.start();
    device.record();
    await fleet.finish(device);
    await relay.stop();
    lose(settings.database);
  }
  const relay = await fleet.start();
  assert.equal((await relay.get(`devices/${stolen.address}`)).status, "revoked");
  assert.equal((await relay.get(`devices/${device.address}`)).label, "cold room");
});

test("a fleet moves to PostgreSQL while its devices record", async (t) => {
  const { config, settings, ...fleet } = openFleet(t, chain, mosquitto);
  const devices = [await fleet.device(), await fleet.device()];
  const first = await fleet.start();
  const timer = setInterval(() => {
    for (const device of devices) if (device.jobs.length < 30 && device.end < 900) device.record(3);
    chain.mine().catch(() => {});
  }, 200);
  t.after(() => clearInterval(timer));
  await until(() => devices.every((device) => device.first > 0));

  const url = await postgres.database();
  assert.match(await etch("move", url, "-c", config), /^1 .*first set archive.directory to \S+db/);
  const named = writeConfig({
    ...settings,
    archive: { directory: `${settings.database}.archive` },
  });
  assert.match(await etch("move", url, "-c", named), /^1 .*is in use/);
  await first.stop("SIGKILL");
  assert.match(await etch("move", url, "-c", named), /^0 Moved 2 devices and \d+ batches/);
  assert.match(await etch("relay", "-c", config), /^1 .*it was moved to PostgreSQL/);

  // With a new and empty archive, so that all that is served was moved.
  const second = await fleet.start(writeConfig({ ...settings, database: url }));
  const moved = devices.map(({ end }) => end);
  await until(() => devices.every((device, i) => device.first >= moved[i]!));
  clearInterval(timer);
  await fleet.finish(...devices);
  for (const device of devices) await assertServesAll(second, device);
});
