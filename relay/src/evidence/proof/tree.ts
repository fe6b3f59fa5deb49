// Inclusion proofs of RFC 9162, section 2.1.3.
import type { Buffer } from "../../protocol/bytes.js";
import type { HashId } from "../../protocol/hashes.js";
import { nodeHash, parentLevel } from "../../protocol/merkle.js";

/** A whole tree, from the leaves' hashes up to the root. */
export function levelsOf(hashId: HashId, leafHashes: Buffer[]): Buffer[][] {
  const levels = [leafHashes];
  for (let level = leafHashes; level.length > 1; levels.push(level))
    level = parentLevel(hashId, level);
  return levels;
}

export const rootOf = (levels: Buffer[][]): Buffer => levels.at(-1)?.[0] as Buffer;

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
