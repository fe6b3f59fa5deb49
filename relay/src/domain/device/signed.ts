import type { Hex } from "../../protocol/bytes.js";
import type { Commitment } from "../../protocol/commitment.js";
import { encodeSigned } from "../../protocol/round.js";
import type { Signed } from "../../protocol/uplink.js";
import {
  type Batch,
  commitmentOf,
  endOf,
  findBatch,
  isAnchored,
  isStored,
  overlaps,
  Queued,
} from "../batch/batch.js";
import { aggregatorOf, type ChainState } from "../context.js";
import { isComplete } from "../sender/attempts.js";
import type { Device } from "./device.js";

/* Aggregated commits: which of a device's signed batches go to a round, and what it is told of them. */

/** A signed commitment that waits for a round. Each field is a column of `round_queue`. */
export class QueuedCommitment {
  aggregator: Hex = "";
  contract: Hex = "";
  device: Hex = "";
  /** Its header, root and signature, which sort in order of index. */
  signed: Buffer = Buffer.alloc(0);
  queuedAt = 0;
}

/** Such a batch, with its variants, stays in memory until the device has freed it. */
export const isSignedUnderWay = (device: Device, batch: Batch): boolean =>
  batch.aggregator !== null &&
  batch.firstIndex >= device.journalFirst &&
  batch.stream === device.stream;

export const awaitsSignedLeaves = (device: Device, batch: Batch): boolean =>
  batch.seed !== null && isSignedUnderWay(device, batch);

const isSignedForPolicy = ({ aggregator, contract }: Device, batch: Batch): boolean =>
  batch.signedFor === contract && batch.aggregator === aggregator;

const inOrder = ({ batches, stream }: Device): Batch[] =>
  batches.filter((batch) => batch.stream === stream).sort((a, b) => a.firstIndex - b.firstIndex);

export function holdSignature(batch: Batch, { aggregator, contract, signature }: Signed): void {
  if (batch.round !== null || (batch.aggregator === aggregator && batch.signedFor === contract))
    return;
  batch.aggregator = aggregator;
  batch.signedFor = contract;
  // A copy, so as not to keep alive the socket's buffer that it came in.
  batch.signature = Buffer.from(signature);
  if (batch.queued) batch.queued = Queued.earlier;
}

/** The lowest index that a device with an aggregator has yet to deliver. */
export function storedIndex(device: Device): number {
  let reach = device.journalFirst;
  for (const batch of inOrder(device)) {
    if (batch.firstIndex > reach) break;
    if (isStored(batch) && (isAnchored(batch) || isSignedForPolicy(device, batch)))
      reach = Math.max(reach, endOf(batch));
  }
  return reach;
}

/** The signed batch that starts at this index and still lacks leaves. */
export const awaitedAt = (device: Device, index: number): Batch | undefined =>
  device.batches.find((batch) => batch.firstIndex === index && awaitsSignedLeaves(device, batch));

/** Whether another version of some of its leaves is anchored, or may be. */
function isContradicted({ batches, sender }: Device, batch: Batch): boolean {
  const isSent = (other: Batch) =>
    isAnchored(other) ||
    other.queued !== Queued.no ||
    sender.attempts.some((attempt) => attempt.payload === other && isComplete(attempt));
  return batches.some((other) => other !== batch && overlaps(other, batch) && isSent(other));
}

/**
 * Marks the batches that may now go to a round, and adds them to `queue`. They go in order of index,
 * so that no audit finds a gap, unless the device has left their stream and can fill none.
 */
export function queueSigned(
  device: Device,
  { chain, now }: { chain: ChainState; now: number },
  queue: QueuedCommitment[],
  isLeft = false,
): void {
  if (aggregatorOf(chain, device.aggregator)?.term === "closed") return;
  let reach = device.journalFirst;
  for (const batch of inOrder(device)) {
    if (batch.firstIndex > reach && !isLeft) break;
    const isReady =
      batch.queued !== Queued.yes &&
      isStored(batch) &&
      !isAnchored(batch) &&
      isSignedUnderWay(device, batch) &&
      isSignedForPolicy(device, batch);
    if (isReady && !isContradicted(device, batch)) {
      batch.queued = Queued.yes;
      queue.push({
        aggregator: batch.aggregator as Hex,
        contract: batch.signedFor as Hex,
        device: batch.device,
        signed: encodeSigned(commitmentOf(batch), batch.signature as Buffer),
        queuedAt: now,
      });
    }
    if (batch.queued || isAnchored(batch)) reach = Math.max(reach, endOf(batch));
  }
}

/** For a commitment that no round will take, since its aggregator's term is over. */
export function unqueue(device: Device, aggregator: Hex, commitment: Commitment): void {
  const { stream, first } = commitment;
  const variants = device.batches.filter((b) => b.firstIndex === first && b.stream === stream);
  const batch = findBatch(variants, commitment);
  if (batch?.aggregator === aggregator && batch.queued === Queued.yes && !isAnchored(batch))
    batch.queued = Queued.no;
}

const isInRound = (batch: Batch): boolean => batch.queued !== Queued.no && isStored(batch);

/**
 * Whether a device that has gone back to direct commits should wait for a round to free its oldest
 * leaves. Its transaction would commit them twice, and could not be taken back.
 */
export const awaitsRound = (device: Device): boolean =>
  device.aggregator === null &&
  device.batches.some(
    (batch) =>
      isInRound(batch) &&
      batch.firstIndex <= device.journalFirst &&
      endOf(batch) > device.journalFirst &&
      batch.stream === device.stream,
  );

/** Whether a direct commit would give a second version of leaves that have gone to a round. */
export function contradictsRound({ batches }: Device, commitment: Commitment): boolean {
  const { stream, first, count } = commitment;
  return batches.some(
    (batch) =>
      isInRound(batch) &&
      batch.stream === stream &&
      batch.firstIndex < first + count &&
      first < endOf(batch) &&
      !(batch.firstIndex === first && findBatch([batch], commitment)),
  );
}
