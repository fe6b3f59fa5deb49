import { type Hex, toHex } from "../../protocol/bytes.js";
import type { Commitment } from "../../protocol/commitment.js";
import type { HashId } from "../../protocol/hashes.js";
import { isReading, packLeaves } from "../../protocol/leaves.js";
import { merkleRoot } from "../../protocol/merkle.js";
import { saltLeaves } from "../../protocol/salt.js";
import { type ChainState, contractOf } from "../context.js";

/** Whether a batch's signed commitment was put in the queue for a round. */
export const Queued = {
  no: 0,
  yes: 1,
  /** Only under an earlier signature, for another aggregator or contract. */
  earlier: 2,
} as const;

/**
 * A run of a device's leaves under one Merkle root. It is stored once its leaves are here, anchored
 * once its root is in a block, and final once that block is. The first two may come in either
 * order. A batch does not know which transaction carries it. Each field is a column of `batches`.
 */
export class Batch {
  device: Hex = "";
  stream: Hex = "";
  firstIndex = 0;
  /** Tells apart batches that start at one index. All but 0 follow damage or dishonesty. */
  variant = 0;
  leafCount = 0;
  hashId = 0 as HashId;
  salted: 0 | 1 = 0;
  root: Hex = "";
  /**
   * What its salts come from. Kept only until its leaves are stored with them, and never shown.
   * Empty while an unsalted batch that was signed for an aggregator waits for its leaves.
   */
  seed: Hex | null = null;
  /** When its leaves were all here and matched the root. Null until then. */
  storedAt: number | null = null;
  /** How many of its leaves are the user's own. */
  readings = 0;
  /** Bytes in `leaves`. */
  size = 0;
  /** For whom and for which contract its device last signed it, or the round's, once it has one. */
  aggregator: Hex | null = null;
  signedFor: Hex | null = null;
  signature: Buffer | null = null;
  queued: number = Queued.no;
  /** The number of the round that first anchored it. Null for a direct commit. */
  round: number | null = null;
  /** Where it was first anchored. Null until then. */
  blockNumber: number | null = null;
  contract: Hex | null = null;
  txHash: Hex | null = null;
  gasUsed: number | null = null;
  /** In wei, with any L1 data fee. */
  paid: bigint | null = null;
  archived: 0 | 1 = 0;
  /** Packed. In memory only until they are written, and in the database until they are pruned. */
  leaves: Buffer | null = null;
}

/** Where a batch starts, which its variants share. */
export type BatchPlace = Pick<Batch, "stream" | "firstIndex">;

/** A commitment that is in a block, and what is known of the transaction that put it there. */
export interface MinedCommitment {
  commitment: Commitment;
  contract: Hex;
  source: { blockNumber: number; hash: Hex; gasUsed?: number; paid?: bigint };
  round?: { aggregator: Hex; number: number; signature: Buffer };
}

export const placeOf = ({ stream, first }: Commitment) => ({ stream, firstIndex: first });

export const placeKey = ({ stream, firstIndex }: BatchPlace): string => `${stream}${firstIndex}`;

export const endOf = (batch: Pick<Batch, "firstIndex" | "leafCount">): number =>
  batch.firstIndex + batch.leafCount;

export const commitmentOf = (batch: Batch): Commitment => {
  const { hashId, stream, firstIndex: first, leafCount: count, root } = batch;
  return { hashId, stream, first, count, salted: batch.salted === 1, root };
};

export const overlaps = (a: Batch, b: Batch): boolean =>
  a.firstIndex < endOf(b) && b.firstIndex < endOf(a) && a.stream === b.stream;

export const isStored = (batch: Batch): boolean => batch.storedAt !== null;

export const isAnchored = (batch: Batch): boolean => batch.blockNumber !== null;

export const isFinal = (batch: Batch, chain: ChainState): boolean =>
  batch.blockNumber !== null && batch.blockNumber <= chain.finalBlock;

export function variantsAt(batches: readonly Batch[], { stream, firstIndex }: BatchPlace): Batch[] {
  return batches.filter((batch) => batch.firstIndex === firstIndex && batch.stream === stream);
}

export function hasAnchoredVariant(batches: readonly Batch[], batch: Batch): boolean {
  return isAnchored(batch) || variantsAt(batches, batch).some(isAnchored);
}

export function findBatch(variants: readonly Batch[], { count, hashId, salted, root }: Commitment) {
  return variants.find(
    (b) => b.root === root && b.leafCount === count && b.hashId === hashId && !b.salted === !salted,
  );
}

/** `variants` must be all that start at its place, so load those from the database first. */
export function newBatch(device: Hex, commitment: Commitment, variants: readonly Batch[]): Batch {
  const batch = new Batch();
  batch.device = device;
  batch.stream = commitment.stream;
  batch.firstIndex = commitment.first;
  batch.variant = variants.reduce((next, other) => Math.max(next, other.variant + 1), 0);
  batch.leafCount = commitment.count;
  batch.hashId = commitment.hashId;
  batch.salted = commitment.salted ? 1 : 0;
  batch.root = commitment.root;
  return batch;
}

/** The leaves under a root, from all those that the link carried. Undefined if they do not match. */
export function leavesUnderRoot(
  { hashId, stream, root }: Pick<Batch, "hashId" | "stream" | "root">,
  seed: Hex | null,
  sent: Buffer[],
): Buffer[] | undefined {
  const leaves = seed ? saltLeaves(sent, seed, stream) : sent;
  return toHex(merkleRoot(hashId, leaves)) === root ? leaves : undefined;
}

/** The leaves must match its root. */
export function storeLeaves(batch: Batch, leaves: readonly Buffer[], now: number): void {
  batch.leaves = packLeaves(leaves);
  batch.size = batch.leaves.length;
  batch.readings = leaves.filter(isReading).length;
  batch.storedAt = now;
  batch.seed = null;
}

export function setAnchor(batch: Batch, mined: Omit<MinedCommitment, "commitment">): void {
  const { contract, source, round } = mined;
  batch.blockNumber = source.blockNumber;
  batch.contract = contract;
  batch.txHash = source.hash;
  batch.gasUsed = source.gasUsed ?? null;
  batch.paid = source.paid ?? null;
  batch.round = round?.number ?? null;
  if (!round) return;
  batch.aggregator = round.aggregator;
  batch.signedFor = null;
  batch.queued = Queued.yes;
  if (!batch.signature?.equals(round.signature)) batch.signature = Buffer.from(round.signature);
}

/** Keeps a batch's first anchor, and prefers one in a contract of ours. True if it took this one. */
export function anchor(batch: Batch, mined: MinedCommitment, chain: ChainState) {
  const { contract, source } = mined;
  const known = isAnchored(batch) && contractOf(chain, batch.contract);
  const isEarlier = source.blockNumber < (batch.blockNumber as number);
  if (known && !(isEarlier && contractOf(chain, contract))) return false;
  setAnchor(batch, mined);
  return true;
}

/** Undoes the anchors in blocks after this one, which the chain has dropped. */
export function unanchorAfter(batches: readonly Batch[], ancestor: number): void {
  for (const batch of batches) {
    // After a restore, the archive knows of final blocks that the relay has yet to read.
    if (batch.archived || (batch.blockNumber ?? 0) <= ancestor) continue;
    batch.blockNumber = batch.contract = batch.txHash = batch.gasUsed = batch.paid = null;
  }
}
