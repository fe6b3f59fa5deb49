import assert from "node:assert/strict";
import { hash } from "node:crypto";
import type { Database } from "better-sqlite3";
import { fromHex, toHex } from "../../relay/src/protocol/bytes.js";
import { unpackLeaves } from "../../relay/src/protocol/leaves.js";

/* What is notarised, worked out from the chain's events and the database's bytes alone. */

const sha256 = (...parts: Buffer[]) => hash("sha256", Buffer.concat(parts), "buffer");

/** RFC 9162, section 2.1.1. */
function treeHash(leaves: Buffer[]): Buffer {
  if (leaves.length === 1) return sha256(Buffer.of(0), leaves[0]!);
  const k = 2 ** Math.ceil(Math.log2(leaves.length) - 1);
  return sha256(Buffer.of(1), treeHash(leaves.slice(0, k)), treeHash(leaves.slice(k)));
}

export function readCommitment(event: { data: string }) {
  const words = fromHex(event.data);
  const first = Number(words.readBigUInt64BE(10));
  const end = first + words.readUInt32BE(18);
  return { stream: toHex(words.subarray(2, 10)), first, end, root: toHex(words.subarray(32)) };
}

type Commitment = ReturnType<typeof readCommitment>;

/** Those that cover a leaf which an earlier one does. */
export function repeats(commitments: Commitment[]) {
  return commitments.filter(
    (a, i) =>
      commitments.findIndex((b) => b.stream === a.stream && b.first < a.end && a.first < b.end) < i,
  );
}

/** Those that cover a leaf which an earlier, different one does. */
export const contradictions = (commitments: Commitment[]) =>
  repeats([...new Map(commitments.map((each) => [JSON.stringify(each), each])).values()]);

/** "Rounds" in docs/reviewers/protocol.md. Each entry comes with its device, as a number. */
export function roundRoot(entries: [bigint, Buffer][], bit = 159n): Buffer {
  if (entries.length === 0) return Buffer.alloc(32);
  const [device, entry] = entries[0]!;
  const address = Buffer.from(device.toString(16).padStart(40, "0"), "hex");
  if (entries.length === 1) return sha256(Buffer.of(0), address, sha256(entry));
  const half = (side: bigint) =>
    roundRoot(
      entries.filter(([each]) => ((each >> bit) & 1n) === side),
      bit - 1n,
    );
  return sha256(Buffer.of(1), half(0n), half(1n));
}

/** The root that the `entries` of a round's parts make, and each device's commitments as events' data. */
export function readRound(parts: Buffer[]) {
  const entries: [bigint, Buffer][] = [];
  const events: { device: string; data: string }[] = [];
  for (let rest = Buffer.concat(parts); rest.length > 0; ) {
    const [device, end] = [toHex(rest.subarray(0, 20)), 21 + 129 * (rest[20]! + 1)];
    entries.push([BigInt(device), rest.subarray(21, end)]);
    for (let at = 21; at < end; at += 129)
      events.push({ device, data: toHex(rest.subarray(at, at + 64)) });
    rest = rest.subarray(end);
  }
  return { root: toHex(roundRoot(entries)), events };
}

const withoutSalt = (leaf: Buffer) =>
  leaf[0]! & 0x10 ? Buffer.concat([Buffer.of(leaf[0]! ^ 0x10), leaf.subarray(1, -15)]) : leaf;

/** The leaves under these commitments that the database holds, less their salts, by `stream/index`. */
export function notarisedLeaves(commitments: Commitment[], database: Database) {
  const rows = database.prepare("select root, leaves from batches where leaves is not null");
  const stored = new Map(rows.raw().iterate() as Iterable<[string, Buffer]>);
  const leaves = new Map<string, Buffer>();
  for (const { stream, first, root } of commitments) {
    if (!stored.has(root)) continue;
    const batch = unpackLeaves(stored.get(root)!);
    assert.equal(toHex(treeHash(batch)), root, "stored leaves do not match their root");
    for (const [i, leaf] of batch.entries())
      leaves.set(`${stream}/${first + i}`, withoutSalt(leaf));
  }
  return leaves;
}
