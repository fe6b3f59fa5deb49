import { Buffer } from "./bytes.js";
import { HASHES, type HashId } from "./hashes.js";

const LEAF_PREFIX = Buffer.of(0);
const NODE_PREFIX = Buffer.of(1);

export function leafHash(hashId: HashId, leaf: Uint8Array): Buffer {
  return HASHES[hashId](Buffer.concat([LEAF_PREFIX, leaf]));
}

export function nodeHash(hashId: HashId, left: Uint8Array, right: Uint8Array): Buffer {
  return HASHES[hashId](Buffer.concat([NODE_PREFIX, left, right]));
}

/** The level above. An odd node out moves up as it is, which gives RFC 9162's shape. */
export function parentLevel(hashId: HashId, level: readonly Buffer[]): Buffer[] {
  const parents: Buffer[] = [];
  for (let i = 0; i < level.length; i += 2) {
    const left = level[i] as Buffer;
    const right = level[i + 1];
    parents.push(right ? nodeHash(hashId, left, right) : left);
  }
  return parents;
}

/** The Merkle tree hash of RFC 9162, section 2.1.1. */
export function merkleRoot(hashId: HashId, leaves: readonly Uint8Array[]): Buffer {
  let level = leaves.map((leaf) => leafHash(hashId, leaf));
  while (level.length > 1) level = parentLevel(hashId, level);
  return level[0] ?? HASHES[hashId](new Uint8Array());
}
