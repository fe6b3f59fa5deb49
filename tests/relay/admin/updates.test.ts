import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { test } from "node:test";
import { POLICY_DEFAULTS } from "../../../relay/src/admin/owner/policy.js";
import {
  prepareRetirement,
  retire,
  signUpdate,
  submitUpdate,
  updatePolicy,
} from "../../../relay/src/admin/owner/updates.js";
import { ExternalSigner } from "../../../relay/src/eth/external-signer.js";
import { signingKey } from "../../../relay/src/protocol/keys.js";
import { decodePolicy } from "../../../relay/src/protocol/policy.js";
import { keysFor } from "../../../relay/src/service/deliver/replies.js";
import { joinChain, readChain, writeChain } from "../../../relay/src/store/chain-state.js";
import { enrol, findEnrolment, policiesAfter, revoke } from "../../../relay/src/store/enrolment.js";
import { query } from "../../../relay/src/store/session.js";
import { openStore } from "../../../relay/src/store/store.js";

const [key, other] = [signingKey(randomBytes(32)), signingKey(randomBytes(32))];
const [CURRENT, RELEASED, BOASTFUL, SOLD] = [..."1234"].map((digit) => `0x${digit.repeat(40)}`);
const parties = { contract: other.address, owner: key.address, relay: other.address };
const policy = { ...POLICY_DEFAULTS, ...parties, chainId: 1n, version: 2 };

async function fleet() {
  const store = await openStore(":memory:");
  for (const [address, version, prefix, owner] of [
    [CURRENT, 1, "0x01020304", key.address],
    [RELEASED, 1, null, key.address],
    [BOASTFUL, 2 ** 32 - 1, "0x01020304", key.address],
    [SOLD, 1, "0x01020304", other.address],
  ] as const) {
    await enrol(store, [{ address, owner }]);
    const sql = "update accounts set policy_version = ?, relay_prefix = ? where address = ?";
    await query(store, sql, [version, prefix, address]);
  }
  const formatsFor = async (device: string) =>
    (await policiesAfter(store, device, 0, 9)).map((row) => decodePolicy(row.policy).format);
  return { store, queued: () => Promise.all([CURRENT, RELEASED, BOASTFUL, SOLD].map(formatsFor)) };
}

test("no device stops an update for all, and each gets the format that it takes", async () => {
  const { store, queued } = await fleet();
  await assert.rejects(updatePolicy(store, [CURRENT, BOASTFUL], policy, key), /needs a higher one/);
  assert.deepEqual(await queued(), [[], [], [], []]);
  const { objections } = (await updatePolicy(store, "all", policy, key)).omissions;
  assert.match(
    objections.join("\n"),
    /^0x3+ says that it is at policy version 4294967295.*\nthe owner of 0x4+ is/,
  );
  assert.deepEqual(await queued(), [[2], [1], [], []]);
  const { update, omissions } = await updatePolicy(store, "all", policy, key);
  assert.deepEqual([update.devices, omissions.queued], [[], 2]);
});

test("firmware that takes only format 1 gets no aggregator, and no signer's signature", async () => {
  const { store } = await fleet();
  const aggregated = { ...policy, format: 2, aggregator: SOLD } as const;
  await assert.rejects(
    updatePolicy(store, [RELEASED], aggregated, key),
    /which an aggregator needs/,
  );
  const signer = new ExternalSigner("http://127.0.0.1:1", key.address, 1);
  await assert.rejects(updatePolicy(store, [RELEASED], policy, signer), /only a keystore can sign/);
});

test("a revoked device may retire, on the word of its owner alone", async () => {
  const { store } = await fleet();
  await revoke(store, CURRENT);
  const update = await prepareRetirement(store, CURRENT, policy);
  await assert.rejects(submitUpdate(store, await signUpdate(update, other)), /the owner of/);
  assert.equal((await findEnrolment(store, CURRENT))?.retiredAt, null);
  await submitUpdate(store, await signUpdate(update, key));
  assert.ok((await findEnrolment(store, CURRENT))?.retiredAt);
});

test("a last policy names the relay's present keys, also when they change after it was queued", async () => {
  const { store } = await fleet();
  const [closed, open, third] = [..."abc"].map((digit) => `0x${digit.repeat(40)}`);
  await updatePolicy(store, [CURRENT], { ...policy, format: 2, aggregator: closed }, key);
  await revoke(store, CURRENT);
  const last = async (relay: string, aggregators) => {
    await joinChain(store, 1n, relay, [policy.contract]);
    await writeChain(store, { ...(await readChain(store)), aggregators });
    await retire(store, CURRENT, key);
    const queued = decodePolicy((await findEnrolment(store, CURRENT))!.policy!);
    return [queued.version, queued.relay, queued.aggregator];
  };
  const terms = [
    { address: closed, term: "closed" },
    { address: open, term: "open" },
  ];
  assert.deepEqual(await last(SOLD, terms), [3, SOLD, open]);
  assert.deepEqual(await last(SOLD, terms), [3, SOLD, open]);
  assert.deepEqual(await last(third, terms), [4, third, open]);
  assert.deepEqual(await last(third, [{ address: open, term: "closed" }]), [5, third, undefined]);
  const update = updatePolicy(store, [CURRENT], { ...policy, version: 9 }, key);
  await assert.rejects(update, /repeat etch device retire/);
});

test("while its key changes, the relay signs with the one that a poll names, or else both", () => {
  const keys = (relayPrefix: string | null) => keysFor({ relayPrefix }, { key, formerKey: other });
  const prefixes = [key.address.slice(0, 10), other.address.slice(0, 10), null];
  assert.deepEqual(prefixes.map(keys), [[key], [other], [key, other]]);
});
