import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { after, test } from "node:test";
import { checkRelay } from "../../../relay/src/server/check.js";
import { parseConfig } from "../../../relay/src/server/config.js";
import { runRelay, startRelay } from "../../../relay/src/server/relay.js";
import { readChain } from "../../../relay/src/store/chain-state.js";
import { enrol } from "../../../relay/src/store/enrolment.js";
import { openStore } from "../../../relay/src/store/store.js";
import { startChain } from "../support/chain.js";
import { etch } from "../support/fleet.js";
import { makePki } from "../support/servers.js";
import { makeKeystore, writeConfig } from "../support/site.js";
import { freePort, scratchFolder, until } from "../support/waiting.js";

const chain = await startChain();
const occupant = createServer().listen(0, "127.0.0.1");
await once(occupant, "listening");
after(() => Promise.all([chain.stop(), occupant.close()]));
const taken = { port: (occupant.address() as AddressInfo).port };
const key = makeKeystore();
const section = { id: chain.chainId, contract: chain.contract, rpc: [chain.url], pollMs: 50 };

function settingsIn(folder: string, changes = {}) {
  const parts = { key: key.files, chain: section, broker: { listen: { port: 0 } } };
  return { database: join(folder, "etch.db"), logLevel: "silent", ...parts, ...changes };
}

test("the check finds each fault that stops a start, and neither leaves a file", async () => {
  const pki = await makePki();
  const junk = join(scratchFolder(), "junk");
  writeFileSync(junk, "neither a key nor a database, whatever its name may say");
  const faults = [
    [{ key: undefined }, /set key.keystore/],
    [{ key: { ...key.files, passwordFile: junk } }, /password/],
    [
      { funding: { amount: "1gwei", below: "1gwei", deviceDaily: "1gwei", daily: "1gwei" } },
      /set funding.keystore/,
    ],
    [{ chain: { ...section, id: 5 } }, /serves chain 31337, not 5/],
    [{ database: junk }, /not a database/],
    [{ database: join(junk, "etch.db") }, /junk: not a directory/],
    [{ archive: { directory: `${junk}-absent` } }, /junk-absent: no such file/],
    [{ broker: { listen: taken } }, /cannot start the broker: .*in use/],
    [{ http: taken }, /cannot serve http: .*in use/],
    [{ http: { port: 0, token: "short" } }, /needs http.token/],
    [
      { broker: { listen: { port: 0 }, ...pki.files("broker"), key: pki.files("relay").key } },
      /cannot use broker.ca/,
    ],
    [{ broker: { listen: { port: 0 }, ...pki.files("broker"), ca: junk } }, /cannot use broker.ca/],
  ] as const;
  const folder = scratchFolder();
  for (const [changes, why] of faults) {
    const config = parseConfig(settingsIn(folder, changes));
    await assert.rejects(checkRelay(config), why);
    await assert.rejects(runRelay(config), why);
  }
  assert.deepEqual(await checkRelay(parseConfig(settingsIn(folder))), []);
  assert.deepEqual(readdirSync(folder), []);
});

test("the check warns of what a relay would wait for", async () => {
  const broker = { url: `mqtt://127.0.0.1:${await freePort()}` };
  const changes = { broker, chain: { ...section, contract: key.address } };
  const warnings = await checkRelay(parseConfig(settingsIn(scratchFolder(), changes)));
  assert.match(`${warnings}`, /^the node has no contract at 0x\w+,no broker: .*ECONNREFUSED/);
});

test("a relay that fails to start does not record its key, and one that runs passes the check", async (t) => {
  const settings = settingsIn(scratchFolder(), { http: { port: await freePort() } });
  const relay = await startRelay(settings);
  t.after(relay.stop);
  await until(relay.ready);
  await assert.rejects(startRelay({ ...settings, key: makeKeystore().files }), /in use/);
  assert.equal((await readChain(relay.store)).relay, key.address);
  assert.deepEqual(await checkRelay(parseConfig(settings)), []);
});

test("while many devices are imported, another writer gets its turns", async (t) => {
  const count = Number(process.env.IMPORT_DEVICES ?? 10_000);
  const folder = scratchFolder();
  const settings = settingsIn(folder);
  const rows = Array.from({ length: count }, () => `0x${randomBytes(20).toString("hex")}\n`);
  writeFileSync(join(folder, "devices.csv"), `address\n${rows.join("")}`);
  const store = await openStore(settings.database);
  t.after(store.close);
  const seen = new Set<number>();
  let longest = 0;
  const importing = etch(
    "device",
    "import",
    join(folder, "devices.csv"),
    "-c",
    writeConfig(settings),
  );
  await until(async () => {
    const start = performance.now();
    await enrol(store, [{ address: key.address }]);
    longest = Math.max(longest, performance.now() - start);
    return seen
      .add(store.sqlite.prepare("select count(*) from devices").pluck().get())
      .has(count + 1);
  });
  assert.match(await importing, /^0 Enrolled/);
  assert.ok(seen.size > 6, `it wrote only at ${[...seen]}`);
  t.diagnostic(`${count} devices: the longest wait was ${longest.toFixed()} ms`);
});
