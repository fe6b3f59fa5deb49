import type { CommittedEvent, Receipt } from "../eth/answers.js";
import type { Probe } from "../eth/node.js";
import { type Hex, ZERO_HASH } from "../protocol/bytes.js";
import type { Work } from "../store/work.js";
import {
  type Account,
  type Batch,
  type BatchPlace,
  placeKey,
  Verdict,
  type Version,
} from "./account.js";
import { contractOf, larger } from "./fees.js";
import type { Situation } from "./settings.js";
import { requestSurvey } from "./settle.js";
import { addBatch, addVersion, findBatch, forget, placeOf } from "./versions.js";

/* Takes news of the chain into an account. */

/** Of roots for one batch. An honest device has a second only after damage. */
const MAX_MINED_VARIANTS = 64;

/** What the node said, waiting to be applied to the account as it is by then. */
export type Finding = (account: Account, situation: Situation, work: Work) => void | Promise<void>;

/** `expected` is the count if the relay has seen every transaction before. */
function raiseCount(account: Account, expected: number, count: number, block: number, now: number) {
  if (expected > account.included) account.blindUntil = Math.max(account.blindUntil ?? 0, block);
  if (count <= account.included) return;
  account.included = count;
  account.waitingSince = null;
  account.sentAt = now;
  account.estimateAt = 0;
}

export function recordReceipt(version: Version, receipt: Receipt): void {
  version.blockNumber = receipt.blockNumber;
  version.succeeded = receipt.succeeded ? 1 : 0;
  version.verdict = Verdict.none;
}

/** For a transaction in a block that the relay is following. */
export function observeMined(account: Account, version: Version, receipt: Receipt, now: number) {
  recordReceipt(version, receipt);
  raiseCount(account, version.nonce, version.nonce + 1, receipt.blockNumber, now);
  if (receipt.setsCode) account.probedAt = null;
  const spent = receipt.paid + (receipt.succeeded ? version.value : 0n);
  account.balance = larger(0n, account.balance - spent);
}

/** For a probe of the chain's head. */
export function observeProbe(account: Account, probe: Probe, { chain, now }: Situation): void {
  if (probe.count > account.included) {
    addVersion(account, probe.count - 1, ZERO_HASH, now).blockNumber = chain.headBlock;
    raiseCount(account, probe.count, probe.count, chain.headBlock, now);
  }
  account.balance = probe.balance;
  account.probedAt = Math.max(now, 1);
}

/** An event, and what is known of the transaction that logged it. */
export interface Sighting extends CommittedEvent {
  source: { blockNumber: number; hash: Hex; gasUsed?: number; paid?: bigint };
}

/** Keeps the first event of a batch, and prefers one from a contract of ours. Says if it was this. */
function recordEvent(batch: Batch, { contract, source }: Sighting, { chain }: Situation): boolean {
  const known = batch.blockNumber !== null && contractOf(chain, batch.contract);
  const isEarlier = source.blockNumber < (batch.blockNumber as number);
  if (known && !(isEarlier && contractOf(chain, contract))) return false;
  batch.blockNumber = source.blockNumber;
  batch.contract = contract;
  batch.txHash = source.hash;
  batch.gasUsed = source.gasUsed ?? null;
  batch.paid = source.paid ?? null;
  return true;
}

/**
 * Their places must have been recalled from the database first. A search of history, or a block
 * that a dishonest device has filled, brings tens of thousands at once.
 */
export function observeEvents(account: Account, sightings: Sighting[], situation: Situation): void {
  const places = new Map<string, Batch[]>();
  const variantsOf = (place: BatchPlace) => {
    const key = placeKey(place);
    if (!places.has(key)) places.set(key, []);
    return places.get(key) as Batch[];
  };
  for (const batch of account.batches) variantsOf(batch).push(batch);

  const displaced = new Set<Batch | undefined>();
  for (const sighting of sightings) {
    const { commitment } = sighting;
    const variants = variantsOf(placeOf(commitment));
    let batch = findBatch(variants, commitment);
    if (!batch) {
      if (variants.length >= MAX_MINED_VARIANTS) continue;
      batch = addBatch(account, commitment, variants);
      variants.push(batch);
    }
    if (!recordEvent(batch, sighting, situation) || batch.storedAt !== null) continue;
    if (batch.stream !== account.stream) requestSurvey(account, situation);
    // The root that was mined is not one whose leaves are here, so the device must be asked again.
    for (const other of variants) if (other !== batch) displaced.add(other);
  }
  for (const version of account.versions.filter(({ batch }) => displaced.has(batch))) {
    forget(account, version);
  }
}

/** Forgets every block after this one. */
export function rewind(account: Account, ancestor: number): void {
  account.included = account.finalNonce;
  account.versions = account.versions.filter((version) => {
    if (version.blockNumber === null) return true;
    if (version.blockNumber <= ancestor) {
      account.included = Math.max(account.included, version.nonce + 1);
      return true;
    }
    version.blockNumber = null;
    version.succeeded = 0;
    return version.raw !== null;
  });
  for (const batch of account.batches) {
    if ((batch.blockNumber ?? 0) <= ancestor) continue;
    batch.blockNumber = batch.contract = batch.txHash = batch.gasUsed = batch.paid = null;
  }
  // Nodes do not put such transactions back in their pools.
  account.sentBelow = 0;
  account.probedAt = null;
}
