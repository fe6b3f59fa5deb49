import { createCipheriv } from "node:crypto";
import { fromHex, type Hex } from "./bytes.js";
import { SALT_SIZE, SALTED_BIT } from "./leaves.js";

export const SEED_SIZE = 16;

/** Each salt starts this far after the last in the keystream. */
const STRIDE = 16;

/** Turns all the leaves of a batch, as the link carries them, into those under its root. */
export function saltLeaves(leaves: readonly Buffer[], seed: Hex, stream: Hex): Buffer[] {
  // OpenSSL takes the block counter and then the nonce.
  const start = fromHex(`0x00000000${stream.slice(2)}00000000`);
  const cipher = createCipheriv("chacha20", fromHex(seed + seed.slice(2)), start);
  const keystream = cipher.update(Buffer.alloc(STRIDE * leaves.length));
  return leaves.map((leaf, i) => {
    const salted = Buffer.allocUnsafe(leaf.length + SALT_SIZE);
    salted.set(leaf);
    salted[0] = (leaf[0] as number) | SALTED_BIT;
    for (let k = 0; k < SALT_SIZE; k++)
      salted[leaf.length + k] = keystream[STRIDE * i + k] as number;
    return salted;
  });
}
