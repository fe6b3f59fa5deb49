import assert from "node:assert/strict";
import { createDecipheriv, createECDH, createHash, pbkdf2Sync } from "node:crypto";
import { test } from "node:test";
import { run } from "./driver.js";
import { aesctrFByShortcut, aesctrFWithoutMemory, aesctrI } from "./reference.js";

const bytes = (label: string, outputLength: number) =>
  createHash("shake128", { outputLength }).update(label).digest();

/** Sizes round the blocks of SHA-256 and SHA3-256, and rows that are and are not 2^n. */
const inputs = [
  [0, 0, 1, 1],
  [12, 16, 2, 3],
  [63, 51, 5, 2],
  [64, 52, 256, 1],
  [65, 70, 1000, 2],
  [119, 16, 1024, 3],
  [200, 130, 333, 7],
].map(([password, salt, rows, passes]) => ({
  password: bytes("password", password),
  salt: bytes("salt", salt),
  rows,
  passes,
}));

test("PBKDF2 is OpenSSL's", () => {
  for (const input of [...inputs, { ...inputs[1], passes: 4096 }]) {
    const expected = pbkdf2Sync(input.password, input.salt, input.passes, 32, "sha256");
    assert.equal(run("pbkdf2", input), expected.toString("hex"));
  }
});

test("AESCTR-i is the reference's", () => {
  for (const input of inputs) assert.equal(run("aesctr-i", input), aesctrI(input));
});

test("AESCTR-f can be computed with no memory", () => {
  for (const input of inputs) assert.equal(run("aesctr-f", input), aesctrFWithoutMemory(input));
});

test("AESCTR-f can be computed without its passes, from a small share of its rows", () => {
  const input = { ...inputs[1], rows: 2 ** 16, passes: 100 };
  const { hash, rowsMade } = aesctrFByShortcut(input);
  assert.equal(hash, run("aesctr-f", input));
  assert.ok(rowsMade < input.rows / 20, `${rowsMade}`);
});

test("OpenSSL opens the stored key with the passphrase, and with no other", () => {
  const { password } = inputs[1];
  const [lock, sealed, open] = run("lock", { ...inputs[1], passes: 1000 })
    .split("\n")
    .map((line) => Buffer.from(line, "hex"));
  const unseal = (passphrase: Buffer) => {
    const key = pbkdf2Sync(passphrase, lock.subarray(16, 32), lock.readUInt32LE(8), 32, "sha256");
    const gcm = createDecipheriv("aes-256-gcm", key, sealed.subarray(0, 12));
    gcm.setAAD(Buffer.of(16)).setAuthTag(sealed.subarray(-16));
    return Buffer.concat([gcm.update(sealed.subarray(12, -16)), gcm.final()]).subarray(1);
  };
  const curve = createECDH("secp256k1");
  curve.setPrivateKey(unseal(password));
  assert.deepEqual(curve.getPublicKey().subarray(1), open.subarray(1));
  assert.ok(!Buffer.concat([lock, sealed, open]).includes(unseal(password)));
  assert.throws(() => unseal(password.subarray(1)));
});
