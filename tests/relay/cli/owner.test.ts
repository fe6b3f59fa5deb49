import assert from "node:assert/strict";
import { after, test } from "node:test";
import { id as keccakOf, parseEther } from "ethers";
import { quantity } from "../../../relay/src/eth/node.js";
import { makeKeystore } from "../support/site.js";
import { startChain } from "../support/stack.js";
import { attempt, etch, fails, saved } from "./cli.js";

const { anvil, contract } = await startChain();
after(() => anvil.stop());
const { address: owner, files } = makeKeystore();
await anvil.provider.send("anvil_setBalance", [owner, quantity(parseEther("1"))]);
const chain = ["--rpc", anvil.url, "--chain", anvil.chainId, "--contract", contract];
const asOwner = [...chain, "--keystore", files.keystore, "--password-file", files.passwordFile];
const [A, B] = ["a", "b"].map((digit) => `0x${digit.repeat(40)}`);
const importing = (...rows: string[]) => [
  ...["owner", "import", saved(["Address,Serial Number,Valid To", ...rows].join("\n"))],
  ...asOwner,
];
const sent = () => anvil.provider.getTransactionCount(owner);
const list = () => etch("owner", "list", "--owner", owner, ...chain);
const FIRST =
  '{"version":1,"type":"instrument","serial":"TL-1","until":"2021-01-01T00:00:00.000Z"}';
const firstId = keccakOf(FIRST).slice(0, 18);

test("an import shows what it anchors, and anchors it once", async () => {
  const shown = `${A} instrument, serial TL-1, until 2021-01-01T00:00:00.000Z\n`;
  const command = importing(`${A},TL-1,2021-01-01`);
  assert.equal(await etch(...command, "--dry-run"), `${shown}Would anchor 1 record.`);
  assert.equal(await sent(), 0);
  const { out, all } = await attempt(...command);
  assert.match(out, /^Anchored 1 record in 0x\w{64}$/);
  assert.ok(all.includes(shown));
  assert.match(await etch(...command), /^Anchored 0 records/);
  assert.equal(await sent(), 1);
});

test("serials are checked against each other and against the chain", async () => {
  await fails(
    /two serials: "TL-2" in line 2, and "TL-3" in line 3/,
    ...importing(`${B},TL-2`, `${B},TL-3`),
  );
  await fails(
    /two devices: .* in line 2, and .* in line 3/,
    ...importing(`${A},X`, `${B},x`),
    "--correct",
  );
  await fails(new RegExp(`two devices: ${A} in record ${firstId}`), ...importing(`${B},TL-1`));
  await fails(
    /two serials: .* give --correct/,
    "owner",
    "attest",
    A,
    "--serial",
    "TL-9",
    ...asOwner,
  );
  assert.equal(await sent(), 1);
});

test("a later record corrects an earlier one", async () => {
  await etch(...importing(`${A},TL-2`, `${B},TL-1`), "--correct");
  const lines = (await list()).split("\n");
  assert.match(lines[0], /serial TL-1, until .*VOID/);
  assert.match(lines[1], new RegExp(`^${A} .*corrects ${firstId}`));
  assert.match(lines[2], new RegExp(`^${B} instrument, serial TL-1 \\(record`));
  await fails(/no standing record/, "owner", "withdraw", A, firstId, ...asOwner);
  await etch("owner", "withdraw", A, /record (0x\w+)/.exec(lines[1])![1], ...asOwner);
  assert.equal((await list()).match(/VOID/g)?.length, 2);
});

test("a revoked device's serial may pass to its successor", async () => {
  await etch("owner", "revoke", B, "--replaced-by", A, ...asOwner);
  assert.match(await etch(...importing(`${A},TL-1`)), /^Anchored 1 record/);
});
