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
function parentLevel(hashId: HashId, level: readonly Buffer[]): Buffer[] {
  const parents: Buffer[] = [];
  for (let i = 0; i < level.length; i += 2) {
    const left = level[i] as Buffer;
    const right = level[i + 1];
    parents.push(right ? nodeHash(hashId, left, right) : left);
  }
  return parents;
}

/** A whole tree, from the leaves' hashes up to the root. */
export function levelsOf(hashId: HashId, leafHashes: Buffer[]): Buffer[][] {
  const levels = [leafHashes];
  for (let level = leafHashes; level.length > 1; levels.push(level))
    level = parentLevel(hashId, level);
  return levels;
}

export const rootOf = (levels: Buffer[][]): Buffer => levels.at(-1)?.[0] as Buffer;

/** The Merkle tree hash of RFC 9162, section 2.1.1. */
export function merkleRoot(hashId: HashId, leaves: readonly Uint8Array[]): Buffer {
  const hashes = leaves.map((leaf) => leafHash(hashId, leaf));
  return rootOf(levelsOf(hashId, hashes)) ?? HASHES[hashId](new Uint8Array());
}

// Inclusion proofs of RFC 9162, section 2.1.3.

/** The siblings from one leaf up to the root. */
export const auditPath = (levels: Buffer[][], position: number): Buffer[] =>
  levels.flatMap((level, height) => level[(position >> height) ^ 1] ?? []);

/** Where a path leads, or undefined if it has the wrong length for that place in the tree. */
export function rootFromPath(
  hashId: HashId,
  leafHash: Buffer,
  position: number,
  count: number,
  path: readonly Buffer[],
): Buffer | undefined {
  let node = leafHash;
  let used = 0;
  for (let at = position, last = count - 1; last > 0; at >>= 1, last >>= 1) {
    if ((at ^ 1) > last) continue;
    const sibling = path[used++];
    if (!sibling) return undefined;
    node = at & 1 ? nodeHash(hashId, sibling, node) : nodeHash(hashId, node, sibling);
  }
  return used === path.length ? node : undefined;
}
