import { variantsAt } from "../../domain/batch/batch.js";
import type { ChainState } from "../../domain/context.js";
import type { Archive } from "../../store/archive/archive.js";
import { markEnrolments, markKnown, unarchivedEnrolments } from "../../store/archived.js";
import { unarchivedBatches, unpackBatch } from "../../store/final-batches.js";
import type { Store } from "../../store/store.js";
import type { Lease } from "../lease.js";

/** For one write. The largest batch is about half of these bytes. */
const MAX_RECORDS = 2048;
const MAX_BYTES = 8 << 20;

/** Says if more wait. */
async function archiveEnrolments(store: Store, archive: Archive, lease: Lease): Promise<boolean> {
  const records = await unarchivedEnrolments(store, MAX_RECORDS);
  if (records.length === 0) return false;
  const written = await archive.write(records);
  await lease.fenced(async ({ work }) => {
    await markEnrolments(work.session, records);
    await markKnown(work.session, written);
  });
  return records.length === MAX_RECORDS;
}

/**
 * Copies final batches to the archive, which is what lets `final` name them. Says if more wait.
 * After a crash, a record may be written a second time.
 */
export async function archiveBatches(
  store: Store,
  archive: Archive,
  lease: Lease,
  chain: ChainState,
): Promise<boolean> {
  // First, so that the archive knows each device whose readings it holds.
  if (await archiveEnrolments(store, archive, lease)) return true;
  const { batches, more } = await unarchivedBatches(
    store,
    chain.finalBlock,
    MAX_RECORDS,
    MAX_BYTES,
  );
  if (batches.length === 0) return false;
  const written = await archive.write(
    batches.map((batch) => {
      return { type: "batch", ...unpackBatch(chain.chainId, batch), storedAt: batch.storedAt ?? 0 };
    }),
  );

  await lease.fenced(async (update, context) => {
    const accounts = await update.lockAndWatch(new Set(batches.map((batch) => batch.device)));
    const places = batches.flatMap((batch) => {
      const device = accounts.get(batch.device)?.device;
      return device ? [[device, batch] as const] : [];
    });
    await update.work.loadBatches(places);
    for (const [device, place] of places) {
      for (const batch of variantsAt(device.batches, place)) {
        if (batch.variant === place.variant) batch.archived = 1;
      }
    }
    await markKnown(update.work.session, written);
    update.finish(context);
  });
  return more;
}
