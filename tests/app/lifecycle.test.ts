// A production image on a battery, from a blank device to retirement. Its "hour" is a few seconds.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { connectAsync } from "mqtt";
import { retire, updatePolicy } from "../../relay/src/admin/owner/updates.js";
import { installCertificate } from "../../relay/src/admin/pki/credential.js";
import { openExports } from "../../relay/src/common/files.js";
import { connect } from "../../relay/src/eth/node.js";
import { audit } from "../../relay/src/evidence/audit/audit.js";
import { formatReport } from "../../relay/src/evidence/audit/report.js";
import { exportLines } from "../../relay/src/evidence/export.js";
import { encodeDownlink } from "../../relay/src/protocol/downlink.js";
import { type SigningKey, signingKey } from "../../relay/src/protocol/keys.js";
import { encodePolicy, policyDigest } from "../../relay/src/protocol/policy.js";
import { downTopic, upTopic } from "../../relay/src/protocol/topics.js";
import { finalBatches } from "../../relay/src/store/final-batches.js";
import { attest } from "../relay/support/stack.js";
import { scratchFolder, until } from "../relay/support/waiting.js";
import { startSecured } from "./secured.js";
import { boot, untilState } from "./support.js";

const { mosquitto, stack, policy, tls, admit } = await startSecured();
const { anvil, chainId, contract, relay } = stack;
const owner = signingKey(stack.owner.privateKey);
const stranger = signingKey(anvil.wallet(1).privateKey);
const { shell, info: blank, log } = await boot();
const connections = () => log.filter((line) => line.includes("Link up")).length;
const number = async (command: string, field: string) => Number((await shell.run(command))[field]);
let device = "";

test("the factory provisions and locks a blank device, and may do so twice", async () => {
  assert.equal(blank.provisioned, "0");
  await assert.rejects(shell.run("record forged"), { code: "EACCES" });
  await shell.run("period 1");
  device = await admit(shell, { serial: "T-0001", lock: true });
  assert.equal(await admit(shell, { serial: "T-0001", lock: true }), device);
  await assert.rejects(shell.run("tls ca 0 30"), { code: "EACCES" });
  const record = { version: 1, type: "instrument", serial: "T-0001" } as const;
  await attest(stack.owner, contract, [{ device, record }]);
});

test("it connects, uploads and sleeps, again and again", async () => {
  await until(async () => connections() >= 3 && (await number("status", "final")) > 0);
  await untilState(shell, "offline");
});

test("its certificate is renewed through the lock", async () => {
  await installCertificate(shell, relay.store, device, tls);
  const before = await number("status", "recorded");
  await until(async () => (await number("status", "final")) > before);
});

test("the owner's updates take effect; forged and replayed ones do not", async () => {
  for (const version of [2, 3]) {
    await updatePolicy(relay.store, [device], { ...policy, version }, owner);
    await until(async () => (await number("info", "policy")) === version);
  }
  const update = (version: number, key: SigningKey) => {
    const bytes = encodePolicy({ ...policy, version });
    const signature = key.sign(policyDigest(device, bytes));
    return encodeDownlink({ type: "policy", policy: bytes, signature });
  };
  // As a dishonest relay would. The refusal behind them shows that they arrived.
  const marker = encodeDownlink({ type: "refused", nonce: 4242, reason: 8, text: "" });
  const rogue = await connectAsync(mosquitto.broker.url, await mosquitto.pki.credentials("relay"));
  after(() => rogue.endAsync(true));
  rogue.on("message", () => {
    for (const message of [update(9, stranger), update(2, owner), marker]) {
      rogue.publish(downTopic(device), message);
    }
  });
  await rogue.subscribeAsync(upTopic(device));
  await until(() => log.some((line) => line.includes("refused nonce 4242")));
  await rogue.endAsync();
  assert.equal(await number("info", "policy"), 3);
});

test("retired, it ends its stream and returns its balance", async () => {
  const balance = async (address: string) =>
    BigInt(await anvil.provider.send("eth_getBalance", [address, "latest"]));
  const [held, ownersBefore] = [await balance(device), await balance(owner.address)];
  await retire(relay.store, device, owner);
  await untilState(shell, "retired");
  await until(async () => (await balance(owner.address)) - ownersBefore > (held * 99n) / 100n);
});

test("the audit passes for the owner, and fails for another or with the tail withheld", async () => {
  const batches: string[] = [];
  for await (const batch of finalBatches(relay.store, device)) batches.push(exportLines(batch));
  const auditOf = (lines: string[], claimed: SigningKey) => {
    const file = join(scratchFolder(), "export.jsonl");
    writeFileSync(file, lines.join(""));
    const chain = { node: connect(anvil.url, chainId), chainId, contracts: [contract] };
    return audit({
      ...chain,
      device,
      owner: claimed.address,
      finality: "finalized",
      files: openExports([file]),
    });
  };
  const report = await auditOf(batches, owner);
  assert(report.passed, formatReport(report));
  assert.equal(report.readings, await number("status", "recorded"));
  assert.deepEqual(
    report.streams.map(({ ended }) => ended),
    [true],
  );
  assert.equal((await auditOf(batches.slice(0, -1), owner)).passed, false);
  assert.equal((await auditOf(batches, stranger)).passed, false);
});
