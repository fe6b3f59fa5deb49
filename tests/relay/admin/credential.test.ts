import assert from "node:assert/strict";
import { createECDH, X509Certificate } from "node:crypto";
import { test } from "node:test";
import { concat, hexlify, keccak256, Signature, toBeHex, toUtf8Bytes, Wallet } from "ethers";
import { Authority } from "../../../relay/src/admin/pki/authority.js";
import { issueCredential, uploadCommands } from "../../../relay/src/admin/pki/credential.js";
import { openStore } from "../../../relay/src/store/store.js";
import { scratchFolder } from "../support/waiting.js";

const authority = await Authority.create(scratchFolder());
const account = Wallet.createRandom();
const address = account.address.toLowerCase();
const newKey = () => hexlify(createECDH("prime256v1").generateKeys());

function vouched(key: string, by = account) {
  const digest = keccak256(concat([toUtf8Bytes("\x19Etch TLS key v1\n"), address, key]));
  const { r, s, yParity } = Signature.from(by.signingKey.sign(digest));
  return { key, voucher: concat([r, s, toBeHex(yParity, 1)]) };
}

test("a certificate is for the vouched key, names the address, and serves only a client", async () => {
  const store = await openStore(":memory:");
  const key = newKey();
  await issueCredential(store, authority, address, vouched(key), 1);
  const pem = await issueCredential(store, authority, address, "stored", 30);
  const certificate = new X509Certificate(pem);
  assert.equal(certificate.subject, `CN=${address}`);
  assert.ok(certificate.verify(new X509Certificate(authority.certificate).publicKey));
  assert.equal(
    hexlify(certificate.publicKey.export({ type: "spki", format: "der" }).subarray(-65)),
    key,
  );
  assert.deepEqual([certificate.ca, certificate.keyUsage], [false, ["1.3.6.1.5.5.7.3.2"]]);
  const pieces = uploadCommands("cert", pem)
    .slice(0, -1)
    .map((command) => command.split(" ")[3]);
  assert.equal(pieces.join(""), certificate.raw.toString("hex"));
});

test("nothing is enrolled on another account's word, or for another key", async () => {
  const store = await openStore(":memory:");
  const refuses = (source: Parameters<typeof issueCredential>[3], why: RegExp) =>
    assert.rejects(issueCredential(store, authority, address, source, 1), why);
  await refuses(vouched(newKey(), Wallet.createRandom()), /voucher is not the signature/);
  await refuses({ ...vouched(newKey()), key: newKey() }, /voucher is not the signature/);
  await refuses(vouched(`0x04${"11".repeat(64)}`), /not a point on P-256/);
  await refuses("stored", /no TLS key is known/);
  assert.deepEqual(await store.db.selectFrom("devices").selectAll().execute(), []);
});
