import assert from "node:assert/strict";
import { createCipheriv, pbkdf2Sync, randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { scrypt } from "@noble/hashes/scrypt.js";
import {
  encryptKeystoreJsonSync,
  getBytes,
  hexlify,
  keccak256,
  Wallet,
  zeroPadValue,
} from "ethers";
import { createKey, openKey } from "../../../relay/src/eth/wallet.js";
import { saved } from "../cli/cli.js";
import { scratchFolder } from "../support/waiting.js";

const addressOf = (secret: Buffer) => new Wallet(zeroPadValue(secret, 32)).address.toLowerCase();

/** By the Web3 Secret Storage definition, with the password's own bytes, as geth does it. */
function keystore(secret: Buffer, password: string, { n = 0, version = 3 as 3 | "1" } = {}) {
  const [salt, iv] = [randomBytes(32), randomBytes(16)];
  const derived = n
    ? Buffer.from(scrypt(password, salt, { N: n, r: 1, p: 2, dkLen: 32 }))
    : pbkdf2Sync(password, salt, 16, 32, "sha256");
  const cipher = version === 3 ? "aes-128-ctr" : "aes-128-cbc";
  const half = derived.subarray(0, 16);
  const aes = createCipheriv(
    cipher,
    version === 3 ? half : getBytes(keccak256(half)).slice(0, 16),
    iv,
  );
  const sealed = Buffer.concat([aes.update(secret), aes.final()]);
  const cost = n ? { n, r: 1, p: 2 } : { c: 16, prf: "hmac-sha256" };
  const Crypto = {
    ...{ cipher, cipherparams: { iv: iv.toString("hex") }, ciphertext: sealed.toString("hex") },
    kdf: n ? "scrypt" : "pbkdf2",
    kdfparams: { ...cost, dklen: 32, salt: salt.toString("hex") },
    mac: keccak256(Buffer.concat([derived.subarray(16), sealed])).slice(2),
  };
  return JSON.stringify({ version, Crypto });
}

const open = async (json: string, password: string | Buffer) =>
  (await openKey({ keystore: saved(json), passwordFile: saved(password) })).address;

test("the keystores that geth opens", async () => {
  const cases: [string, string | Buffer, object?, number?][] = [
    ["plain", "plain\r\n"],
    ["plain", "plain\nanother account's\n"],
    ["plain", Buffer.from("\ufeffplain\r\n", "utf16le")],
    ["ends in a space ", "ends in a space \n"],
    ["n\u00ba1-m\u00b2", "n\u00ba1-m\u00b2\n"],
    ["", "", { n: 4 }],
    ["plain", "plain", { n: 1 << 16 }],
    ["plain", "plain", { version: "1" }],
    ["plain", "plain", {}, 31],
  ];
  for (const [password, file, options, size = 32] of cases) {
    const secret = randomBytes(size);
    assert.equal(await open(keystore(secret, password, options), file), addressOf(secret));
  }
});

test("a keystore from ethers, which normalises its password", async () => {
  const secret = randomBytes(32);
  const account = { address: addressOf(secret), privateKey: hexlify(secret) };
  const json = encryptKeystoreJsonSync(account, "m\u00b2", { scrypt: { N: 2 } });
  assert.equal(await open(json, "m\u00b2\n"), account.address);
  const damaged = json.replace(/"iv":"\w+"/, `"iv":"${"0".repeat(32)}"`);
  await assert.rejects(open(damaged, "m\u00b2"), /its key is not that of its address/);
});

test("a failure names its cause, and shows no secret", async () => {
  const json = keystore(randomBytes(32), "plain", { n: 4 });
  await assert.rejects(open(json, "plain \r\n"), /has a stray space/);
  await assert.rejects(open(json, "other"), /incorrect password/);
  await assert.rejects(open(json.replace('"n":4', '"n":1073741824'), "plain"), /too much work/);
  await assert.rejects(open("hunter2", "plain"), /: it is not a keystore, which is JSON$/);
});

test("ethers opens a new keystore", async () => {
  const folder = scratchFolder();
  const files = { keystore: join(folder, "key.json"), passwordFile: join(folder, "password") };
  const { address } = await createKey(files);
  const [json, password] = Object.values(files).map((path) => readFileSync(path, "utf8").trim());
  assert.equal(Wallet.fromEncryptedJsonSync(json, password).address.toLowerCase(), address);
});
