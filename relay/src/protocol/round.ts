// Rounds: one root for what a whole fleet signed. docs/reviewers/protocol.md gives the format.

import { Buffer, fromHex, type Hex, MalformedError } from "./bytes.js";
import { type Commitment, encodeHeader } from "./commitment.js";
import { HashId } from "./hashes.js";
import { SIGNATURE_SIZE } from "./keys.js";
import { nodeHash } from "./merkle.js";
import { sha256 } from "./sha256.js";

const ROUND_VERSION = 0x81;
const ENTRY_PREFIX = Buffer.of(0);

/** A header, a root and a signature. */
export const SIGNED_SIZE = 64 + SIGNATURE_SIZE;
export const MAX_ENTRY_COMMITMENTS = 256;
export const ADDRESS_BITS = 160;
export const EMPTY_SUBTREE: Buffer = Buffer.alloc(32);

/** A round's number is the nonce of its transaction. */
export function encodeRoundHeader(number: number): Buffer {
  const header = Buffer.alloc(32);
  header.set([ROUND_VERSION, HashId.sha256]);
  header.writeUIntBE(number, 4, 6);
  return header;
}

/** Undefined unless it is a round's header. */
export function roundNumberOf(header: Buffer): number | undefined {
  const number = header.length === 32 ? header.readUIntBE(4, 6) : 0;
  return encodeRoundHeader(number).equals(header) ? number : undefined;
}

/** A device's entry in a round is 1 to 256 of these, joined. */
export const encodeSigned = (commitment: Commitment, signature: Uint8Array): Buffer =>
  Buffer.concat([encodeHeader(commitment), fromHex(commitment.root), signature]);

/** `words` are a header and a root. Neither they nor the signature are checked here. */
export function splitEntry(entry: Buffer): { words: Buffer; signature: Buffer }[] {
  const length = entry.length / SIGNED_SIZE;
  if (!Number.isInteger(length) || length < 1 || length > MAX_ENTRY_COMMITMENTS) {
    throw new MalformedError(`a round's entry of ${entry.length} bytes`);
  }
  return Array.from({ length }, (_, i) => {
    const signed = entry.subarray(i * SIGNED_SIZE, (i + 1) * SIGNED_SIZE);
    return { words: signed.subarray(0, 64), signature: signed.subarray(64) };
  });
}

/** `digest` is the SHA-256 of the entry. */
export const entryHash = (device: Hex, digest: Buffer): Buffer =>
  sha256(Buffer.concat([ENTRY_PREFIX, fromHex(device), digest]));

/** Whether an address lies in the right half of a subtree at this depth. The root's is 0. */
export const goesRight = (device: Hex, depth: number): boolean =>
  (Number.parseInt(device[2 + (depth >> 2)] as string, 16) & (8 >> (depth & 3))) !== 0;

/** It shows the device's entry or, with no `entry`, that the round has none. */
export interface RoundPath {
  /** From the root down. */
  siblings: Buffer[];
  entry?: Buffer;
  /** Another device's entry, where that lies in this one's place. */
  other?: { device: Hex; digest: Buffer };
}

/** A subtree. It has halves, or one device's entry, or is empty. */
export interface RoundTree {
  hash: Buffer;
  halves?: [left: RoundTree, right: RoundTree];
  leaf?: { device: Hex; entry: Buffer; digest: Buffer };
}

function subtreeOf(entries: [Hex, Buffer][], depth: number): RoundTree {
  if (!entries[0]) return { hash: EMPTY_SUBTREE };
  if (entries.length === 1) {
    const [device, entry] = entries[0];
    const digest = sha256(entry);
    return { hash: entryHash(device, digest), leaf: { device, entry, digest } };
  }
  const [lower, upper]: [typeof entries, typeof entries] = [[], []];
  for (const entry of entries) (goesRight(entry[0], depth) ? upper : lower).push(entry);
  const [left, right] = [subtreeOf(lower, depth + 1), subtreeOf(upper, depth + 1)];
  return { hash: nodeHash(HashId.sha256, left.hash, right.hash), halves: [left, right] };
}

/** Its `hash` is the round's root. With a depth, it is the subtree there that holds these entries. */
export const roundTree = (entries: ReadonlyMap<Hex, Buffer>, depth = 0): RoundTree =>
  subtreeOf([...entries], depth);

/** For a subtree, `above` has the siblings on the way down to it. */
export function pathIn(tree: RoundTree, device: Hex, above: Buffer[] = []): RoundPath {
  const siblings = [...above];
  while (tree.halves) {
    const [left, right] = tree.halves;
    const isRight = goesRight(device, siblings.length);
    siblings.push((isRight ? left : right).hash);
    tree = isRight ? right : left;
  }
  const { leaf } = tree;
  if (!leaf) return { siblings };
  if (leaf.device === device) return { siblings, entry: leaf.entry };
  return { siblings, other: { device: leaf.device, digest: leaf.digest } };
}

/**
 * The root to which a path leads. The address alone chooses each turn, so for one root and one
 * device there is only one path.
 */
export function rootOfPath(device: Hex, { siblings, entry, other }: RoundPath): Buffer {
  if (siblings.length > ADDRESS_BITS || siblings.some(({ length }) => length !== 32)) {
    throw new MalformedError("a round's path is up to 160 hashes of 32 bytes");
  }
  if (other && (entry || other.device === device)) {
    throw new MalformedError("the path calls a device absent, yet ends in its entry");
  }
  let node = EMPTY_SUBTREE;
  if (entry) node = entryHash(device, sha256(entry));
  if (other) node = entryHash(other.device, other.digest);
  return siblings.reduceRight(
    (below, sibling, depth) =>
      goesRight(device, depth)
        ? nodeHash(HashId.sha256, sibling, below)
        : nodeHash(HashId.sha256, below, sibling),
    node,
  );
}
