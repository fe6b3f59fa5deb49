// Inclusion proofs of RFC 9162, section 2.1.3.
import type { HashId } from "../protocol/hashes.js";
import { nodeHash, parentLevel } from "../protocol/merkle.js";

/** The siblings from one leaf's hash up to the root, and that root. */
export function auditPath(
  hashId: HashId,
  leafHashes: readonly Buffer[],
  position: number,
): { path: Buffer[]; root: Buffer } {
  const path: Buffer[] = [];
  let level = leafHashes;
  for (let at = position; level.length > 1; at >>= 1) {
    const sibling = level[at ^ 1];
    if (sibling) path.push(sibling);
    level = parentLevel(hashId, level);
  }
  return { path, root: level[0] as Buffer };
}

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
