// Web3 Secret Storage, as geth reads and writes it. The password is taken as its own UTF-8 bytes.
import { createCipheriv, createDecipheriv, pbkdf2Sync, randomBytes, randomUUID } from "node:crypto";
import { scrypt } from "hash-wasm";
import { z } from "zod";
import { UserError } from "../common/errors.js";
import { keccak256 } from "../protocol/hashes.js";
import { signingKey } from "../protocol/keys.js";

/** Four times what geth's standard setting needs, in memory and in work. */
const MAX_SCRYPT_BLOCKS = 1 << 23;
const MAX_PBKDF2_ROUNDS = 1 << 24;
const OUR_COST = { n: 1 << 17, r: 8, p: 1 };

const bytes = z
  .string()
  .regex(/^(0x)?([0-9a-f]{2})*$/i, "must be hex")
  .transform((text) => Buffer.from(text.replace(/^0x/i, ""), "hex"));
const count = z.coerce.number().int().positive();
const common = { salt: bytes, dklen: count.min(32).max(1024) };

const derivation = z.discriminatedUnion("kdf", [
  z.object({
    kdf: z.literal("scrypt"),
    kdfparams: z
      .object({ ...common, n: count.min(2), r: count, p: count })
      .refine(({ n }) => Number.isInteger(Math.log2(n)), "n must be a power of two")
      .refine(({ n, r, p }) => n * r * p <= MAX_SCRYPT_BLOCKS, "it asks for too much work"),
  }),
  z.object({
    kdf: z.literal("pbkdf2"),
    kdfparams: z.object({
      ...common,
      c: count.max(MAX_PBKDF2_ROUNDS),
      prf: z.enum(["hmac-sha256", "hmac-sha512"]),
    }),
  }),
]);

const sealed = z.object({
  cipher: z.enum(["aes-128-ctr", "aes-128-cbc"]),
  cipherparams: z.object({ iv: bytes }),
  ciphertext: bytes,
  mac: bytes,
});

const keystoreSchema = z.object({
  version: z.literal([3, "3", "1"], "must be 3"),
  address: bytes.optional(),
  crypto: z.intersection(sealed, derivation),
});

export type Keystore = z.infer<typeof keystoreSchema>;

/** Go matches JSON's names whatever their case, and other tools have come to rely on that. */
const lowerNames = (_: string, value: unknown) =>
  value && typeof value === "object"
    ? Object.fromEntries(Object.entries(value).map(([name, item]) => [name.toLowerCase(), item]))
    : value;

export function parseKeystore(text: string): Keystore {
  let json: unknown;
  try {
    json = JSON.parse(text, lowerNames);
  } catch {
    // The parser's message quotes the file, which may be a bare key or a password.
    throw new UserError("it is not a keystore, which is JSON");
  }
  const { data, error } = keystoreSchema.safeParse(json);
  if (data) return data;
  const [issue] = error.issues;
  throw new UserError(`it is not a keystore: ${issue?.path.join(".")}: ${issue?.message}`);
}

async function derive(text: string, how: z.infer<typeof derivation>): Promise<Buffer> {
  const [password, { salt }] = [Buffer.from(text), how.kdfparams];
  if (how.kdf === "pbkdf2") {
    return pbkdf2Sync(password, salt, how.kdfparams.c, 32, how.kdfparams.prf.slice(5));
  }
  // OpenSSL's scrypt refuses a large n with r = 1, which geth takes.
  const { n: costFactor, r: blockSize, p: parallelism } = how.kdfparams;
  const cost = { costFactor, blockSize, parallelism };
  return Buffer.from(
    await scrypt({ password, salt, ...cost, hashLength: 32, outputType: "binary" }),
  );
}

const macOf = (derived: Buffer, ciphertext: Buffer): Buffer =>
  keccak256(Buffer.concat([derived.subarray(16), ciphertext]));

/** The secret key, or undefined if the password is wrong. */
export async function unlock(keystore: Keystore, password: string): Promise<Buffer | undefined> {
  const { cipher, cipherparams, ciphertext, mac } = keystore.crypto;
  const derived = await derive(password, keystore.crypto);
  if (!macOf(derived, ciphertext).equals(mac)) return undefined;
  const half = derived.subarray(0, 16);
  const key = keystore.version === "1" ? keccak256(half).subarray(0, 16) : half;
  const decipher = createDecipheriv(cipher, key, cipherparams.iv);
  const plain = Buffer.concat([decipher.update(ciphertext), decipher.final()]);
  if (plain.length > 32) throw new UserError("it holds no secp256k1 key");
  // Early versions of geth left out a key's leading zeros.
  const secret = Buffer.concat([Buffer.alloc(32 - plain.length), plain]);
  // The MAC does not cover the IV, so only this shows that it was damaged.
  const named = keystore.address?.toString("hex");
  if (named && `0x${named}` !== signingKey(secret).address) {
    throw new UserError(`its key is not that of its address, 0x${named}`);
  }
  return secret;
}

export async function formatKeystore(secret: Buffer, password: string): Promise<string> {
  const [salt, iv] = [randomBytes(32), randomBytes(16)];
  const kdfparams = { ...OUR_COST, dklen: 32, salt };
  const derived = await derive(password, { kdf: "scrypt", kdfparams });
  const ciphertext = createCipheriv("aes-128-ctr", derived.subarray(0, 16), iv).update(secret);
  const crypto = {
    cipher: "aes-128-ctr",
    cipherparams: { iv: iv.toString("hex") },
    ciphertext: ciphertext.toString("hex"),
    kdf: "scrypt",
    kdfparams: { ...kdfparams, salt: salt.toString("hex") },
    mac: macOf(derived, ciphertext).toString("hex"),
  };
  const address = signingKey(secret).address.slice(2);
  return `${JSON.stringify({ address, crypto, id: randomUUID(), version: 3 })}\n`;
}
