import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { blake2b } from "@noble/hashes/blake2.js";
import { keccak_256 } from "@noble/hashes/sha3.js";
import type { HashId } from "../../../relay/src/protocol/hashes.js";
import { merkleRoot } from "../../../relay/src/protocol/merkle.js";

type Hash = (data: Uint8Array) => Uint8Array;

const REFERENCES: [HashId, Hash][] = [
  [1, (data) => createHash("sha256").update(data).digest()],
  [2, keccak_256],
  [3, (data) => blake2b(data, { dkLen: 32 })],
];

/** As RFC 9162 defines it, splitting at the largest power of two below the count. */
function definition(hash: Hash, leaves: Buffer[]): Uint8Array {
  if (leaves.length === 1) return hash(Buffer.concat([Buffer.of(0), ...leaves]));
  const split = 2 ** (Math.ceil(Math.log2(leaves.length)) - 1);
  const halves = [leaves.slice(0, split), leaves.slice(split)].map((half) =>
    definition(hash, half),
  );
  return hash(Buffer.concat([Buffer.of(1), ...halves]));
}

test("trees of each size and hash follow the RFC's definition", () => {
  for (const [id, hash] of REFERENCES) {
    for (let count = 1; count <= 33; count++) {
      const leaves = Array.from({ length: count }, (_, i) => Buffer.alloc(9 * i, i));
      assert.deepEqual(merkleRoot(id, leaves), Buffer.from(definition(hash, leaves)));
    }
  }
});
