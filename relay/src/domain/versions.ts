import { type Hex, NO_BYTES, ZERO_HASH } from "../protocol/bytes.js";
import type { Commitment } from "../protocol/commitment.js";
import { keccak256Hex } from "../protocol/hashes.js";
import { encodeRlp } from "../protocol/rlp.js";
import type { Transaction } from "../protocol/transaction.js";
import { type Account, type Batch, type Version, variantsAt } from "./account.js";

/* Finding, adding and removing an account's transactions and batches. */

/** The position of the first version at this nonce or a later one. */
function lowerBound({ versions }: Account, nonce: number): number {
  let low = 0;
  for (let high = versions.length; low < high; ) {
    const middle = (low + high) >> 1;
    if ((versions[middle] as Version).nonce < nonce) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function versionsAt(account: Account, nonce: number): Version[] {
  return account.versions.slice(lowerBound(account, nonce), lowerBound(account, nonce + 1));
}

/** The version with this hash, if the account holds its bytes. */
export function heldVersion(
  account: Account,
  { nonce, hash }: Pick<Version, "nonce" | "hash">,
): Version | undefined {
  return versionsAt(account, nonce).find((version) => version.hash === hash && version.raw);
}

export function versionsFrom(account: Account, nonce: number): Version[] {
  return account.versions.slice(lowerBound(account, nonce));
}

/** Whether the relay has all of it, leaves included. */
export const isWhole = (version: Version): boolean =>
  version.raw !== null && version.batch?.storedAt !== null;

export const isCall = (version: Version): boolean => version.raw !== null && !version.batch;

export const hasEvent = (batch: Batch): boolean => batch.blockNumber !== null;

export const endOf = (batch: Batch): number => batch.firstIndex + batch.leafCount;

/** What the device's current stream last sent for a nonce. */
export function latestAt(account: Account, nonce: number): Version | undefined {
  const { versions, stream } = account;
  for (let at = lowerBound(account, nonce + 1) - 1; versions[at]?.nonce === nonce; at--) {
    const version = versions[at] as Version;
    if (version.raw && version.stream === stream) return version;
  }
  return undefined;
}

/** A device sends only what it signed last, so a version that comes again is the latest again. */
export function makeLatest(account: Account, version: Version, now: number): void {
  const last = account.versions[lowerBound(account, version.nonce + 1) - 1] as Version;
  if (last === version) return;
  account.versions.splice(account.versions.indexOf(version), 1);
  account.versions.splice(lowerBound(account, version.nonce + 1), 0, version);
  version.storedAt = Math.max(now, last.storedAt + 1);
}

/** The same for every version of a call, whatever its fees. */
export function intentOf({ to, value, data }: Pick<Transaction, "to" | "value" | "data">): Hex {
  return keccak256Hex(encodeRlp([to ?? NO_BYTES, value, data]));
}

/** Adds a transaction of which nothing more is known yet. */
export function addVersion(account: Account, nonce: number, hash: Hex, now: number): Version {
  const at = lowerBound(account, nonce + 1);
  const before = account.versions[at - 1];
  const version: Version = {
    device: account.address,
    nonce,
    hash,
    raw: null,
    stream: null,
    firstIndex: null,
    variant: null,
    intent: ZERO_HASH,
    tip: 0n,
    fee: 0n,
    gas: 0n,
    value: 0n,
    storedAt: before?.nonce === nonce ? Math.max(now, before.storedAt + 1) : now,
    gasNeeded: null,
    verdict: 0,
    blockNumber: null,
    succeeded: 0,
    batch: undefined,
  };
  account.versions.splice(at, 0, version);
  return version;
}

/** Keeps a signed transaction. It may be one that was already seen in a block. */
export function holdVersion(
  account: Account,
  signed: { raw: Buffer; tx: Transaction; stream: Hex; batch?: Batch },
  now: number,
): Version {
  const { raw, tx, stream, batch } = signed;
  const nonce = Number(tx.nonce);
  const rivals = versionsAt(account, nonce);
  const version =
    rivals.find((v) => v.hash === tx.hash) ?? addVersion(account, nonce, tx.hash, now);
  makeLatest(account, version, now);
  // A copy, so as not to keep alive the socket's buffer that it came in.
  version.raw = Buffer.from(raw);
  version.stream = stream;
  version.firstIndex = batch?.firstIndex ?? null;
  version.variant = batch?.variant ?? null;
  version.batch = batch;
  version.intent = batch ? (tx.to as Hex) : intentOf(tx);
  version.tip = tx.tip;
  version.fee = tx.fee;
  version.gas = tx.gas;
  version.value = tx.value;
  version.gasNeeded =
    rivals.findLast((v) => v.intent === version.intent && v.gasNeeded)?.gasNeeded ?? null;
  account.sentBelow = Math.min(account.sentBelow, nonce);
  return version;
}

/** Lets go of a transaction's bytes, but not of the fact that it was mined. */
export function forget(account: Account, version: Version): void {
  if (version.blockNumber === null) {
    account.versions = account.versions.filter((other) => other !== version);
  } else {
    version.raw = version.stream = version.firstIndex = version.variant = null;
    version.batch = undefined;
  }
}

export const placeOf = ({ stream, first }: Commitment) => ({ stream, firstIndex: first });

export function findBatch(
  variants: readonly Batch[],
  { count, hashId, root }: Commitment,
): Batch | undefined {
  return variants.find((b) => b.root === root && b.leafCount === count && b.hashId === hashId);
}

/** `others` are all the variants at its place, which must have been recalled from the database. */
export function addBatch(
  account: Account,
  commitment: Commitment,
  others: readonly Batch[],
): Batch {
  const batch: Batch = {
    device: account.address,
    stream: commitment.stream,
    firstIndex: commitment.first,
    variant: others.reduce((next, other) => Math.max(next, other.variant + 1), 0),
    leafCount: commitment.count,
    hashId: commitment.hashId,
    root: commitment.root,
    storedAt: null,
    readings: 0,
    size: 0,
    blockNumber: null,
    contract: null,
    txHash: null,
    gasUsed: null,
    paid: null,
    archived: 0,
    leaves: null,
  };
  account.batches.push(batch);
  return batch;
}

/** Whether any root for these leaves is in a block. */
export function isOnChain(account: Account, batch: Batch): boolean {
  return hasEvent(batch) || variantsAt(account, batch).some(hasEvent);
}
