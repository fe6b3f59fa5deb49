import assert from "node:assert/strict";
import { test } from "node:test";
import { encodeRlp, parseEther, toBeArray } from "ethers";
import { etch, fails, saved } from "./cli.js";

const [contract, owner, relay, token] = ["11", "22", "33", "44"].map(
  (byte) => `0x${byte.repeat(20)}`,
);
const parties = ["--chain", 31337, "--contract", contract!, "--owner", owner!, "--relay", relay!];

/** The line for a policy, by docs/reviewers/protocol.md and ethers. */
function line(version: number, maxValue: string, calls: unknown[], flags: number): string {
  const amounts = [maxValue, "0.002", "0.02", "0.005"].map((ether) => toBeArray(parseEther(ether)));
  const head = [...[1, version, 31337].map((n) => toBeArray(n)), contract, owner, relay];
  return `etch provision ${encodeRlp([...head, ...amounts, calls, [], [], toBeArray(flags)]).slice(2)}`;
}

test("a policy allows commits alone until more is asked for, and each version builds on the last", async () => {
  const first = await etch("policy", ...parties);
  assert.equal(first, line(1, "0", [], 0));
  const allow = [`${token}:transfer(address to, uint amount)`, owner!, "deploy"].flatMap((call) => [
    "--allow",
    call,
  ]);
  const second = await etch(
    "policy",
    "--from",
    saved(first),
    ...allow,
    "--max-value",
    "1gwei",
    "--allow-messages",
  );
  assert.equal(
    second,
    line(
      2,
      "0.000000001",
      [
        [token, "0xa9059cbb"],
        [owner, "0x"],
        ["0x", "0x"],
      ],
      1,
    ),
  );
  assert.equal(
    await etch("policy", "--from", saved(`\ufeff${second}\r\n`), "--commits-only"),
    line(3, "0", [], 0),
  );
  await fails(/cannot change the chain/, "policy", "--from", saved(first), "--chain", 1);
});

test("a policy that could never work is refused", async () => {
  await fails(/give --chain, --contract, --owner and --relay/, "policy", ...parties.slice(0, -2));
  await fails(/more than the whole budget/, "policy", ...parties, "--max-fee", "1ether");
  await fails(/a signature such as/, "policy", ...parties, "--allow", `${token}:transfer`);
});
