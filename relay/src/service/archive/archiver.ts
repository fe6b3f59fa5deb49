import { type Batch, variantsAt } from "../../domain/batch/batch.js";
import type { ChainState } from "../../domain/context.js";
import { unarchivedBatches } from "../../store/final-batches.js";
import type { Store } from "../../store/store.js";
import type { Lease } from "../lease.js";

/** For one file. */
const MAX_BATCHES = 4096;
const MAX_BYTES = 16 << 20;

export interface Archive {
  /** Resolves once they are durable. After a crash, a batch may be given a second time. */
  write(batches: Batch[], chainId: bigint): Promise<void>;
}

/** Copies final batches to the archive, which is what lets `final` name them. Says if more wait. */
export async function archiveBatches(
  store: Store,
  archive: Archive,
  lease: Lease,
  chain: ChainState,
): Promise<boolean> {
  const { batches, more } = await unarchivedBatches(
    store,
    chain.finalBlock,
    MAX_BATCHES,
    MAX_BYTES,
  );
  if (batches.length === 0) return false;
  await archive.write(batches, chain.chainId);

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
    update.finish(context);
  });
  return more;
}
