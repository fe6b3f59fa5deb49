import { type Selectable, sql } from "kysely";
import { variantsAt } from "../../domain/account.js";
import type { ChainState } from "../../store/chain-state.js";
import type { BatchesTable } from "../../store/schema.js";
import type { EngineOptions } from "../context.js";
import type { Lease } from "../lease.js";

const BATCHES_PER_FILE = 4096;
const BYTES_PER_FILE = 16 << 20;
const BATCHES_PER_PRUNE = 4096;

export type FinalBatch = Selectable<BatchesTable>;

export interface Archive {
  /** Resolves once they are durable. After a crash, a batch may be given a second time. */
  write(batches: FinalBatch[], chainId: bigint): Promise<void>;
}

/** Copies final batches to the archive, which is what lets `final` name them. Says if more wait. */
export async function archiveBatches(
  { store }: EngineOptions,
  archive: Archive,
  lease: Lease,
  chain: ChainState,
): Promise<boolean> {
  const waiting = store.db
    .selectFrom("batches")
    .where("archived", "=", sql.lit(0))
    .where("block_number", "<=", chain.finalBlock)
    .where("stored_at", "is not", null)
    .orderBy("block_number");
  const sizes = await waiting.select("size").limit(BATCHES_PER_FILE).execute();
  let bytes = 0;
  const count = sizes.filter(({ size }) => {
    bytes += size;
    return bytes <= BYTES_PER_FILE;
  }).length;
  if (count === 0) return false;
  const rows = await waiting.selectAll().limit(count).execute();
  await archive.write(rows, chain.chainId);

  await lease.fenced(async (step, situation) => {
    const accounts = await step.lockAndWatch(new Set(rows.map((row) => row.device)));
    const places = rows.flatMap(({ device, stream, first_index, variant }) => {
      const account = accounts.get(device);
      return account ? [[account, { stream, firstIndex: first_index, variant }] as const] : [];
    });
    await step.work.recall(places);
    for (const [account, place] of places) {
      for (const batch of variantsAt(account, place)) {
        if (batch.variant === place.variant) batch.archived = 1;
      }
    }
    step.close(situation);
  });
  return count < sizes.length || count === BATCHES_PER_FILE;
}

/** Drops the database's copy of archived leaves. Each batch's row stays, to say where it was mined. */
export async function pruneBatches({ store }: EngineOptions, storedBefore: number): Promise<void> {
  await sql`
    update batches set leaves = null where (device, stream, first_index, variant) in (
      select device, stream, first_index, variant from (
        select device, stream, first_index, variant, stored_at from batches
        where archived = 1 and block_number is not null and leaves is not null
        order by block_number limit ${BATCHES_PER_PRUNE}
      ) as oldest where stored_at <= ${storedBefore}
    )`.execute(store.db);
}
