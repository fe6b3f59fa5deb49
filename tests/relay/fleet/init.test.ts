import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { artifact } from "../../../relay/src/admin/contracts/artifacts.js";
import { loadConfig } from "../../../relay/src/server/config.js";
import { startChild, stopChild } from "../../../relay/src/tools/runners/child.js";
import { attempt, CLI, etch, fails } from "../cli/cli.js";
import { startAnvil } from "../support/stack.js";
import { scratchFolder, until } from "../support/waiting.js";

const anvil = await startAnvil({ chainId: 5151, args: ["--no-mining"] });
after(() => anvil.stop());
const call = (method: string, ...params: unknown[]) =>
  fetch(anvil.url, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
  }).then(async (response) => (await response.json()).result);

const folder = join(scratchFolder(), "fleet");
const init = ["init", folder, "--rpc", anvil.url, "--chain", "5151", "--host", "localhost"];
const files = () =>
  new Map(
    readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && !entry.name.endsWith(".partial"))
      .map((entry) => [entry.name, readFileSync(join(entry.parentPath, entry.name), "utf8")]),
  );

/** Whatever it had written stays as it is. */
async function keeping<T>(work: () => Promise<T>): Promise<T> {
  const before = existsSync(folder) ? files() : [];
  const result = await work();
  const now = files();
  for (const [name, text] of before) assert.equal(now.get(name), text, name);
  return result;
}

const crashWhen = (isDue: () => unknown) =>
  keeping(async () => {
    const child = startChild(process.execPath, [CLI, ...init], { stdio: "ignore" });
    await until(isDue);
    await stopChild(child);
  });
const crashAfter = (name: string) => crashWhen(() => existsSync(join(folder, name)));

test("etch init goes on after a crash at each step, and deploys once", async () => {
  await crashAfter("relay-key.password");
  await crashAfter("relay-key.json");
  const { code, all } = await keeping(() => attempt(...init));
  const treasury = /send ether to the treasury, (0x\w+),/.exec(all)?.[1];
  assert.ok(code === 1 && treasury, all);
  await call("anvil_setBalance", treasury, "0xde0b6b3a7640000");
  await call("evm_mine");

  await crashAfter("pki/ca.key");
  await crashAfter("pki/broker.key");
  await crashWhen(
    async () => (await call("eth_getTransactionCount", treasury, "pending")) === "0x1",
  );
  await call("evm_setIntervalMining", 1);
  await crashWhen(
    async () => (await call("eth_getTransactionCount", treasury, "pending")) === "0x2",
  );
  const printed = await keeping(() => etch(...init));

  const { chain, archive } = await loadConfig(join(folder, "relay.yaml"), {});
  assert.match(printed, new RegExp(`^CHAIN=5151\nCONTRACT=${chain.contract}\nBLOCK=1\nOWNER=0x`));
  assert.equal(await call("eth_getCode", chain.contract, "latest"), artifact("Notary").runtime);
  // The contract, and then ether for the aggregator and for the owner.
  assert.equal(await call("eth_getTransactionCount", treasury, "pending"), "0x3");
  const [, owner, aggregator] = /OWNER=(\w+)\nAGGREGATOR=(\w+)/.exec(printed)!;
  const notary = ["--rpc", anvil.url, "--chain", "5151", "--contract", chain.contract];
  const terms = () => etch("owner", "terms", "--owner", owner, ...notary);
  assert.match(await terms(), new RegExp(`^${aggregator} opened in block \\d+, still open$`));
  const key = [
    "--keystore",
    join(folder, "owner.json"),
    "--password-file",
    join(folder, "owner.password"),
  ];
  await fails(/has opened no term/, "owner", "close-term", treasury, ...notary, ...key);
  assert.ok(archive);

  // The owner's key has left the server, as it should.
  for (const name of ["owner.json", "owner.password"]) rmSync(join(folder, name));
  const before = files();
  assert.equal(await etch(...init), printed);
  await fails(/is for chain 5151 and contract/, ...init, "--contract", treasury);
  await fails(/names another owner/, ...init, "--owner", treasury);
  assert.deepEqual(files(), before);
});

test("on a trial chain, the owner that etch init makes can pay for its records", async (t) => {
  const trial = await startAnvil({ chainId: 31337 });
  t.after(() => trial.stop());
  const [fleet, chain] = [scratchFolder(), ["--rpc", trial.url, "--chain", "31337"]];
  const printed = await etch("init", fleet, ...chain, "--host", "localhost");
  const owner = /^OWNER=(\w+)/m.exec(printed)![1]!;
  assert.ok((await trial.provider.getBalance(owner)) > 0n);
});
