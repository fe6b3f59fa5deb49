import type { Hex } from "../protocol/bytes.js";
import type { HashId } from "../protocol/hashes.js";

/* An account as the engine works on it. schema.ts explains the fields that it shares. */

export interface Batch {
  device: Hex;
  stream: Hex;
  firstIndex: number;
  variant: number;
  leafCount: number;
  hashId: HashId;
  root: Hex;
  storedAt: number | null;
  readings: number;
  size: number;
  blockNumber: number | null;
  contract: Hex | null;
  txHash: Hex | null;
  gasUsed: number | null;
  paid: bigint | null;
  archived: 0 | 1;
  /** Only between their arrival and the write. */
  leaves: Buffer | null;
}

/** What a node last said of a transaction. */
export const Verdict = {
  none: 0,
  underpriced: 1,
  noFunds: 2,
  refused: 3,
  /** Its nonce is final, and the node has no receipt for it. */
  neverMined: 4,
  /** The pool holds a rival that it does not beat. */
  outbid: 5,
  gasTooHigh: 6,
} as const;

/** One version of a transaction. A nonce may have several. */
export interface Version {
  device: Hex;
  nonce: number;
  /** Zeros if all that the relay knows is that the nonce was used by `blockNumber`. */
  hash: Hex;
  raw: Buffer | null;
  stream: Hex | null;
  firstIndex: number | null;
  variant: number | null;
  intent: Hex;
  tip: bigint;
  fee: bigint;
  gas: bigint;
  value: bigint;
  storedAt: number;
  /** A call's estimate. */
  gasNeeded: number | null;
  verdict: number;
  blockNumber: number | null;
  succeeded: 0 | 1;
  /** The row that `stream`, `firstIndex` and `variant` name. */
  batch: Batch | undefined;
}

export interface Piece {
  device: Hex;
  subject: Hex;
  start: number;
  length: number;
  stream: Hex;
  nonce: number | null;
  total: number | null;
  /** Read from the database only when the rest is there. */
  bytes: Buffer | null;
}

export interface AccountFields {
  address: Hex;
  revision: number;
  lastContact: number | null;
  stream: Hex | null;
  contract: Hex | null;
  oldestNonce: number;
  journalFirst: number;
  journalEnd: number;
  state: number;
  policyVersion: number;
  hold: number;
  waiting: number;
  waitingSince: number | null;
  refusedAt: number | null;
  refusedReason: number;
  refusedText: string | null;
  included: number;
  finalNonce: number;
  balance: bigint;
  probedAt: number | null;
  /** The furthest `end` that a `final` could name. A journal that starts later means a hole. */
  provenEnd: number;
  /** Every event of this device in a block before this one is in `batches`. */
  seenUntil: number;
  /** Set if nonces were used, by this block at the latest, in blocks that the relay never read. */
  blindUntil: number | null;
  /** Nonces below this have been offered to the node, the lowest of them at `sentAt`. */
  sentBelow: number;
  sentAt: number;
  /** What a transfer to the owner needs, or 0 if it would fail. */
  sweepGas: number | null;
  /** The earliest time for the next search of the chain's history. */
  lookupAt: number;
  /** The earliest time for the next gas estimate. 0 if there was none since a nonce was last used. */
  estimateAt: number;
  /** When to work out the holes again. */
  surveyAt: number | null;
  /** The time up to which the allowance of bytes is spent. */
  quotaAt: number;
  /** When the driver must next look at it, and which block's finality it waits for. */
  dueAt: number | null;
  dueBlock: number | null;
}

export interface Account extends AccountFields {
  /** In order of nonce, and then of `storedAt`. */
  versions: Version[];
  /** Every variant of each batch that a version commits. */
  batches: Batch[];
  pieces: Piece[];
  /** From `devices`. False for the treasury. */
  enrolled: boolean;
  owner: Hex | null;
  latestPolicy: number;
}

export type BatchPlace = Pick<Batch, "stream" | "firstIndex">;

/** The same for each variant of a batch, and for the versions that commit them. */
export function placeKey({ stream, firstIndex }: Pick<Version, "stream" | "firstIndex">): string {
  return `${stream}${firstIndex}`;
}

export function variantsAt(account: Account, place: BatchPlace): Batch[] {
  return account.batches.filter(
    (batch) => batch.firstIndex === place.firstIndex && batch.stream === place.stream,
  );
}
