import {
  anchor,
  type Batch,
  type BatchPlace,
  endOf,
  findBatch,
  isFinal,
  isStored,
  type MinedCommitment,
  newBatch,
  placeKey,
  placeOf,
  variantsAt,
} from "../batch/batch.js";
import { type Context, contractOf } from "../context.js";
import type { Counters } from "../counters.js";
import { awaitFinality } from "../sender/finality.js";
import { forgetCommits } from "./commits.js";
import { type Device, requestHoleScan } from "./device.js";

/* Takes a device's batches from anchored to final, whatever transaction carried their roots. */

/** Of roots for one batch. An honest device has a second only after damage. */
const MAX_MINED_VARIANTS = 64;

/**
 * The batches at these places must be loaded first. A search of history, or a block that a
 * dishonest device has filled, brings tens of thousands at once.
 */
export function anchorBatches(device: Device, mined: MinedCommitment[], context: Context): void {
  const places = new Map<string, Batch[]>();
  const variantsOf = (place: BatchPlace) => {
    const key = placeKey(place);
    if (!places.has(key)) places.set(key, []);
    return places.get(key) as Batch[];
  };
  for (const batch of device.batches) variantsOf(batch).push(batch);

  const displaced = new Set<Batch | undefined>();
  for (const each of mined) {
    const { commitment } = each;
    const variants = variantsOf(placeOf(commitment));
    let batch = findBatch(variants, commitment);
    if (!batch) {
      if (variants.length >= MAX_MINED_VARIANTS) continue;
      batch = newBatch(device.sender.address, commitment, variants);
      device.batches.push(batch);
      variants.push(batch);
    }
    if (!anchor(batch, each, context.chain) || isStored(batch)) continue;
    if (batch.stream !== device.stream) requestHoleScan(device, context);
    // The root that was mined is not one whose leaves are here, so the device must be asked again.
    for (const other of variants) if (other !== batch) displaced.add(other);
  }
  if (displaced.size > 0) forgetCommits(device, ({ payload }) => displaced.has(payload));
}

/**
 * A round has a root whose leaves a restore lost, and the device's flash now gives another. That one
 * is kept and never anchored. To wait for the first would stop the device for good.
 */
const isReplaced = ({ batches }: Device, batch: Batch): boolean =>
  batch.round !== null &&
  !isStored(batch) &&
  variantsAt(batches, batch).some((other) => isStored(other) && other.leafCount >= batch.leafCount);

/** The batches, in order from the start of the device's journal, that it may free. */
export function provenBatches(device: Device, { chain, archiving }: Context): Batch[] {
  const proven = device.batches.filter(
    (batch) =>
      isFinal(batch, chain) &&
      batch.stream === device.stream &&
      ((isStored(batch) && (batch.archived || !archiving)) || isReplaced(device, batch)) &&
      contractOf(chain, batch.contract),
  );
  let end = device.journalFirst;
  return proven
    .sort((a, b) => a.firstIndex - b.firstIndex)
    .filter((batch) => {
      if (batch.firstIndex > end || endOf(batch) <= end) return false;
      end = endOf(batch);
      return true;
    });
}

export function advanceProven(device: Device, context: Context, counters: Counters): void {
  for (const batch of device.batches)
    awaitFinality(device.sender, batch.blockNumber, context.chain);
  for (const batch of provenBatches(device, context)) {
    if (endOf(batch) <= device.provenEnd) continue;
    device.provenEnd = endOf(batch);
    counters.finalised++;
    counters.readings += batch.readings;
    counters.finalMs += Math.max(0, context.now - (batch.storedAt ?? context.now));
  }
}
