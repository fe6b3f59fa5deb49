// A round is stored in parts: small subtrees, each with the siblings on the way down to it. One part
// then gives any path through it, so the cost of a path does not grow with the fleet.

import { fromHex, type Hex, toHex } from "../../protocol/bytes.js";
import { type Commitment, decodeCommitment } from "../../protocol/commitment.js";
import {
  pathIn,
  type RoundPath,
  type RoundTree,
  roundTree,
  SIGNED_SIZE,
  splitEntry,
} from "../../protocol/round.js";

const ENTRIES_PER_PART = 16;
const ADDRESS_SIZE = 20;
const HASH_SIZE = 32;

/** With its round's key, each field is a column of `round_parts`. */
export interface Part {
  /** The leading digits of the lowest address that lies in it. */
  start: Hex;
  siblings: Buffer;
  entries: Buffer;
}

/** Each as its device, its count of commitments less one in a byte, and the commitments. */
export function packEntries(entries: Iterable<[Hex, Buffer]>): Buffer {
  const pieces: Buffer[] = [];
  for (const [device, entry] of entries)
    pieces.push(fromHex(device), Buffer.of(entry.length / SIGNED_SIZE - 1), entry);
  return Buffer.concat(pieces);
}

export function unpackEntries(packed: Buffer): Map<Hex, Buffer> {
  const entries = new Map<Hex, Buffer>();
  for (let at = 0; at < packed.length; ) {
    const start = at + ADDRESS_SIZE + 1;
    const end = start + (packed.readUInt8(start - 1) + 1) * SIGNED_SIZE;
    entries.set(toHex(packed.subarray(at, start - 1)), packed.subarray(start, end));
    at = end;
  }
  return entries;
}

export interface SignedCommitment {
  device: Hex;
  commitment: Commitment;
  signature: Buffer;
}

export function commitmentsOf(entries: Iterable<[Hex, Buffer]>): SignedCommitment[] {
  return [...entries].flatMap(([device, entry]) =>
    splitEntry(entry).map(({ words, signature }) => {
      return { device, commitment: decodeCommitment(words), signature };
    }),
  );
}

/** Adds a subtree's entries to a list. False as soon as that has too many for a part. */
function collect({ halves, leaf }: RoundTree, entries: [Hex, Buffer][]): boolean {
  if (halves) return halves.every((half) => collect(half, entries));
  return !leaf || entries.push([leaf.device, leaf.entry]) <= ENTRIES_PER_PART;
}

const startOf = (bits: string): Hex =>
  `0x${(bits.match(/.{1,4}/g) ?? []).map((nibble) => Number.parseInt(nibble.padEnd(4, "0"), 2).toString(16)).join("")}`;

/** In order of `start`. Every address lies in exactly one. */
export function partsOf(tree: RoundTree, bits = "", above: Buffer[] = []): Part[] {
  const entries: [Hex, Buffer][] = [];
  if (collect(tree, entries) || !tree.halves) {
    return [
      { start: startOf(bits), siblings: Buffer.concat(above), entries: packEntries(entries) },
    ];
  }
  const [left, right] = tree.halves;
  return [
    ...partsOf(left, `${bits}0`, [...above, right.hash]),
    ...partsOf(right, `${bits}1`, [...above, left.hash]),
  ];
}

export function pathInPart({ siblings, entries }: Omit<Part, "start">, device: Hex): RoundPath {
  const above = Array.from({ length: siblings.length / HASH_SIZE }, (_, i) =>
    siblings.subarray(i * HASH_SIZE, (i + 1) * HASH_SIZE),
  );
  return pathIn(roundTree(unpackEntries(entries), above.length), device, above);
}
