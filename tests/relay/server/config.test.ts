import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { packagePath } from "../../../relay/src/common/paths.js";
import { loadConfig } from "../../../relay/src/server/config.js";

const folder = mkdtempSync(join(tmpdir(), "etch-"));
after(() => rmSync(folder, { recursive: true }));

const CONTRACT = `0x00${"12".repeat(19)}`;
const SMALLEST = `chain:\n  id: 18446744073709551615\n  rpc: http://localhost:1\n  contract: ${CONTRACT}\n`;

function load(yaml: string, env = {}) {
  writeFileSync(join(folder, "relay.yaml"), yaml);
  return loadConfig(join(folder, "relay.yaml"), env);
}

test("addresses and large numbers are read exactly, and paths are relative to the file", async () => {
  const { chain, database, archive } = await load(
    `\ufeff${SMALLEST}archive:\n  directory: a\n`.replaceAll("\n", "\r\n"),
  );
  assert.deepEqual(
    [chain.id, chain.contract, chain.finality],
    [2n ** 64n - 1n, CONTRACT, "finalized"],
  );
  assert.deepEqual([database, archive?.directory], [join(folder, "etch.db"), join(folder, "a")]);
});

test("the environment wins over the file, and can stand alone", async () => {
  const env = {
    ETCH_CHAIN_RPC: "http://localhost:2, http://localhost:3",
    ETCH_CHAIN_POLL_MS: "5",
    ETCH_HTTP_PORT: "9",
  };
  const { chain, http } = await load(SMALLEST, env);
  assert.deepEqual(
    [chain.rpc, chain.pollMs, http?.port],
    [["http://localhost:2", "http://localhost:3"], 5, 9],
  );
  const alone = await loadConfig(undefined, {
    ...env,
    ETCH_CHAIN_ID: "1",
    ETCH_CHAIN_CONTRACT: CONTRACT,
  });
  assert.equal(alone.chain.id, 1n);
});

test("every fault is named at once, and no value is repeated", async () => {
  const yaml = `${SMALLEST.replace("http:", "hunter2:")}  finalty: 3\nfunding:\n  amount: 1\n`;
  await assert.rejects(load(yaml), ({ message }: Error) => {
    assert.match(message, /chain.rpc.0: It must be a URL that starts with https/);
    assert.match(message, /chain: There is no setting "finalty". It takes id, rpc/);
    assert.match(message, /funding.amount: .* with its unit/);
    assert.match(message, /funding.daily: It is missing/);
    return !message.includes("hunter2");
  });
  await assert.rejects(load(`${SMALLEST}  id: 2\n`), /relay.yaml: .*unique at line 5/);
});

test("the shipped example is valid", async () => {
  const { broker } = await loadConfig(packagePath("relay/deploy/relay.yaml"), {});
  assert.equal(broker.url, "mqtts://localhost:8884");
});

test("the archive is on unless it is turned off, and a webhook's secret lies beside the file", async () => {
  const directoryOf = async (more: string, env = {}) =>
    (await load(SMALLEST + more, env)).archive?.directory;
  const postgres = "database: postgres://localhost/etch\n";
  assert.equal(await directoryOf(""), join(folder, "etch.db.archive"));
  assert.equal(await directoryOf(postgres), join(folder, "relay.archive"));
  assert.equal(await directoryOf(postgres, { STATE_DIRECTORY: "/state" }), "/state/relay.archive");
  assert.equal(await directoryOf("archive: { enabled: false }\n"), undefined);
  await assert.rejects(directoryOf("archive: { pruneAfterDays: 1 }\n"), /name the directory/);
  const { webhooks } = await load(
    `${SMALLEST}webhooks:\n  a: { url: "http://localhost:1", secretFile: s }\n`,
  );
  assert.equal(webhooks.a.secretFile, join(folder, "s"));
  await assert.rejects(load(`${SMALLEST}webhooks:\n  - url: http://localhost:1\n`), /under a name/);
});
