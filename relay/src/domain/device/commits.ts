import { ZERO_HASH } from "../../protocol/bytes.js";
import { Outcome } from "../../protocol/codes.js";
import {
  type Batch,
  endOf,
  hasAnchoredVariant,
  isAnchored,
  isStored,
  placeKey,
  variantsAt,
} from "../batch/batch.js";
import type { Context } from "../context.js";
import { forget, holdAttempt, latestAt, minedAt } from "../sender/attempts.js";
import { callOutcomeAt, dropFinished, isFinished } from "../sender/finality.js";
import type { Attempt } from "../sender/sender.js";
import { type Device, requestHoleScan } from "./device.js";
import type { CheckedCommit } from "./inspect.js";
import { isSignedUnderWay } from "./signed.js";

/* Direct commits: the rules that tie a device's batches to the transactions that it signs for them. */

export function holdCommit(device: Device, { raw, tx }: CheckedCommit, batch: Batch, now: number) {
  const signed = { raw, tx, stream: batch.stream, payload: batch };
  const attempt = holdAttempt(device.sender, signed, now);
  attempt.payloadIndex = batch.firstIndex;
  attempt.payloadVariant = batch.variant;
}

export function forgetCommits({ sender }: Device, unwanted: (commit: Attempt<Batch>) => boolean) {
  for (const attempt of sender.attempts.filter(unwanted)) forget(sender, attempt);
}

/** The lowest nonce that the device has yet to deliver whole. */
export function storedNonce({ sender, batches }: Device): number {
  for (let nonce = sender.oldestNonce; ; nonce++) {
    const attempt = latestAt(sender, nonce);
    if (!attempt) return nonce;
    const batch = attempt.payload;
    if (!batch || isStored(batch)) continue;
    if (!variantsAt(batches, batch).some((b) => isAnchored(b) && isStored(b))) return nonce;
  }
}

/**
 * An outcome moves a batch to a new nonce, so it must be certain that the batch is not anchored. The
 * one exception is an anchored root whose leaves are lost, and which the device can no longer produce.
 */
function mustMove({ sender, batches }: Device, batch: Batch): boolean {
  if (isAnchored(batch) || sender.unreadUntil !== null) return false;
  const anchored = variantsAt(batches, batch).filter(isAnchored);
  return anchored.every((other) => !isStored(other) && isStored(batch));
}

/** For a final nonce: undefined if there is nothing to report, or the relay cannot tell yet. */
export function outcomeAt(device: Device, nonce: number) {
  const batch = latestAt(device.sender, nonce)?.payload;
  if (!batch) return callOutcomeAt(device.sender, nonce);
  if (!mustMove(device, batch)) return undefined;
  const mined = minedAt(device.sender, nonce);
  const same = mined?.stream === batch.stream && mined.payloadIndex === batch.firstIndex;
  const outcome = same ? Outcome.reverted : Outcome.nonceTaken;
  return { nonce, outcome, hash: mined?.hash ?? ZERO_HASH };
}

/**
 * The lowest final nonce of a commit whose batch is not anchored, and may have been in a block that
 * was never read. Infinity if there is none.
 */
export function firstDoubtfulNonce({ sender, batches }: Device): number {
  if (sender.unreadUntil === null) return Infinity;
  for (const { nonce, payload } of sender.attempts) {
    if (nonce >= sender.finalNonce) break;
    if (payload && !hasAnchoredVariant(batches, payload)) return nonce;
  }
  return Infinity;
}

/** A commit outlives its nonce: it is kept until the device has freed its batch, or moved it. */
export function dropFinishedAttempts(device: Device, context: Context): void {
  const { sender, batches, stream } = device;
  const doubtful = firstDoubtfulNonce(device);
  dropFinished(sender, (attempt) => {
    // The batch may have moved to any later nonce, so what is known of those is still needed.
    if (attempt.nonce >= doubtful) return false;
    const batch = attempt.payload;
    if (!batch) return isFinished(sender, attempt, context);
    if (stream === null) return false;
    if (batch.stream === stream) {
      if (attempt.nonce >= sender.oldestNonce) return false;
      return endOf(batch) <= device.journalFirst || !hasAnchoredVariant(batches, batch);
    }
    requestHoleScan(device, context);
    return true;
  });
}

/** The places of the batches that some of these attempts commit. */
export function committedPlaces(attempts: readonly Attempt<Batch>[]): Set<string> {
  return new Set(attempts.flatMap(({ payload }) => (payload ? placeKey(payload) : [])));
}

/** One that the device has yet to free, or has forgotten freeing after damage to its flash. */
const awaitsFreeing = (device: Device, batch: Batch): boolean =>
  isAnchored(batch) &&
  isStored(batch) &&
  endOf(batch) > device.journalFirst &&
  batch.stream === device.stream;

/** Whether the device knows of no commit for its oldest leaves, and would sign a second. */
export const forgotCommit = (device: Device): boolean =>
  device.batches.some(
    (batch) =>
      batch.firstIndex <= device.journalFirst &&
      batch.round === null &&
      awaitsFreeing(device, batch) &&
      !committedPlaces(device.sender.attempts).has(placeKey(batch)),
  );

/** The places of the batches that stay in memory. */
export function placesUnderWay(device: Device): Set<string> {
  const places = committedPlaces(device.sender.attempts);
  for (const batch of device.batches) {
    if (isSignedUnderWay(device, batch) || awaitsFreeing(device, batch))
      places.add(placeKey(batch));
  }
  return places;
}

/** Drops batches that have nothing, and wait for nothing. Says whether any is no longer under way. */
export function dropEmptyBatches(device: Device): boolean {
  const { attempts } = device.sender;
  const isSigned = (batch: Batch) =>
    isSignedUnderWay(device, batch) && (isStored(batch) || batch.seed !== null);
  // They mostly pair off in order, which spares the set.
  if (device.batches.every((b, i) => attempts[i]?.payload === b || isSigned(b))) return false;
  const committed = new Set(attempts.map((attempt) => attempt.payload));
  if (device.batches.every((batch) => committed.has(batch))) return false;
  device.batches = device.batches.filter(
    (b) => committed.has(b) || isSigned(b) || isStored(b) || isAnchored(b) || b.queued,
  );
  return true;
}
