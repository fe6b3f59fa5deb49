// Changes to batches that are no longer in any account's memory, and the archive's queue.

import { sql } from "kysely";
import type { ChainState } from "../domain/context.js";
import { batchOf } from "./final-batches.js";
import type { Session } from "./session.js";
import { dbOf } from "./session.js";

const BATCHES_PER_PRUNE = 4096;

/** The oldest final batches that the archive lacks, within both limits, and whether more wait. */
export async function unarchivedBatches(
  session: Session,
  chain: ChainState,
  maxCount: number,
  maxBytes: number,
) {
  const waiting = dbOf(session)
    .selectFrom("batches")
    .where("archived", "=", sql.lit(0))
    .where("block_number", "<=", chain.finalBlock)
    .where("stored_at", "is not", null)
    .orderBy("block_number");
  const sizes = await waiting.select("size").limit(maxCount).execute();
  let bytes = 0;
  const count = sizes.filter(({ size }) => {
    bytes += size;
    return bytes <= maxBytes;
  }).length;
  const rows = count > 0 ? await waiting.selectAll().limit(count).execute() : [];
  const batches = rows.map((row) => {
    const { device, stream, first_index: firstIndex, variant } = row;
    // Leaves take far more memory unpacked, so that is done for one batch at a time.
    const unpack = () => batchOf(chain.chainId, row);
    return { device, stream, firstIndex, variant, block: row.block_number as number, unpack };
  });
  return { batches, more: count < sizes.length || count === maxCount };
}

/** Drops the database's copy of archived leaves. Each batch's row stays, to say where it was mined. */
export async function pruneBatches(session: Session, storedBefore: number): Promise<void> {
  await sql`
    update batches set leaves = null where (device, stream, first_index, variant) in (
      select device, stream, first_index, variant from (
        select device, stream, first_index, variant, stored_at from batches
        where archived = 1 and block_number is not null and leaves is not null
        order by block_number limit ${BATCHES_PER_PRUNE}
      ) as oldest where stored_at <= ${storedBefore}
    )`.execute(dbOf(session));
}

/** Forgets the blocks after this one, and the anchors in them. Lock the accounts concerned first. */
export async function dropBlocksAfter(session: Session, ancestor: number): Promise<void> {
  await dbOf(session)
    .updateTable("batches")
    .set({ block_number: null, contract: null, tx_hash: null, gas_used: null, paid: null })
    .where("archived", "=", sql.lit(0))
    .where("block_number", ">", ancestor)
    .execute();
  await dbOf(session).deleteFrom("blocks").where("number", ">", ancestor).execute();
}
