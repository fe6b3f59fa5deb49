// Final batches, for proofs, exports and the archive.

import { type Batch, endOf } from "../domain/batch/batch.js";
import {
  type FinalBatch,
  hashesOf,
  NotFoundError,
  onlyStream,
  type Range,
} from "../evidence/final-batch.js";
import { makeProof } from "../evidence/proof/proof.js";
import { type Hex, toHex } from "../protocol/bytes.js";
import { encodeHeader } from "../protocol/commitment.js";
import { unpackLeaves } from "../protocol/leaves.js";
import { findChain } from "./chain-state.js";
import { column, query, type Session } from "./session.js";
import { BATCHES } from "./unit-of-work.js";

const BATCHES_PER_QUERY = 32;
const BATCHES_PER_PRUNE = 4096;
const IS_FINAL = "block_number <= (select final_block from chain)";

/** From a batch that has its leaves and its anchor. */
export function unpackBatch(chainId: bigint, batch: Batch): FinalBatch {
  const { hashId, stream, firstIndex: first, leafCount: count } = batch;
  const header = { hashId, stream, first, count, salted: batch.salted === 1 };
  const anchor = {
    chain: `${chainId}`,
    contract: batch.contract as Hex,
    device: batch.device,
    transaction: batch.txHash as Hex,
    block: batch.blockNumber as number,
    header: toHex(encodeHeader(header)),
    root: batch.root,
  };
  return { ...header, anchor, leaves: unpackLeaves(batch.leaves as Buffer) };
}

/** The streams for which a device has reached the chain, oldest first. */
export function streamsOf(session: Session, device: Hex): Promise<Hex[]> {
  const sql = `select stream from batches where device = ? and block_number is not null
    group by stream order by min(block_number)`;
  return column(session, sql, [device]);
}

/** The final batches that touch a range and whose leaves are here, in order. */
export async function* finalBatches(
  session: Session,
  device: Hex,
  { stream, from = 0, to = Number.MAX_SAFE_INTEGER }: Range = {},
): AsyncGenerator<FinalBatch> {
  const chain = await findChain(session);
  if (!chain) return;
  const final = "where device = ? and stream = ? and block_number <= ? and leaves is not null";
  const before = `select first_index from batches ${final} and first_index <= ?
    order by first_index desc limit 1`;
  const page = `${final} and first_index between ? and ?
    order by first_index limit ${BATCHES_PER_QUERY}`;
  for (const each of stream ? [stream] : await streamsOf(session, device)) {
    const key = [device, each, chain.finalBlock];
    for (let [next = from] = await column<number>(session, before, [...key, from]); ; ) {
      const batches = await BATCHES.select(session, page, [...key, next, to]);
      for (const batch of batches) {
        if (endOf(batch) > from) yield unpackBatch(chain.chainId, batch);
        next = batch.firstIndex + 1;
      }
      if (batches.length < BATCHES_PER_QUERY) break;
    }
  }
}

export async function proofFromStore(session: Session, device: Hex, index: number, named?: Hex) {
  const stream = named ?? onlyStream(device, await streamsOf(session, device));
  for await (const batch of finalBatches(session, device, { stream, from: index, to: index })) {
    const leaf = batch.leaves[index - batch.first] as Buffer;
    return makeProof(batch.anchor, hashesOf(batch), index, leaf);
  }
  const around = `where device = ? and stream = ?
    and first_index <= ? and first_index + leaf_count > ? limit 1`;
  const [batch] = await BATCHES.select(session, around, [device, stream, index, index]);
  let why = batch?.storedAt ? "is not final yet" : "has not reached the relay";
  if (batch?.archived) why = "is now only in the archive; use etch proof --export";
  throw new NotFoundError(`index ${index} of stream ${stream} ${why}`);
}

/** The index after a stream's last final leaf. */
export async function finalEnd(session: Session, device: Hex, stream: Hex): Promise<number> {
  const sql = `select first_index + leaf_count from batches
    where device = ? and stream = ? and ${IS_FINAL} order by first_index desc limit 1`;
  return (await column<number>(session, sql, [device, stream]))[0] ?? 0;
}

/** How many of a device's final batches have no leaves in the database. */
export async function countAbsentBatches(session: Session, device: Hex): Promise<number> {
  const sql = `select count(*) from batches where device = ? and ${IS_FINAL} and leaves is null`;
  return (await column<number>(session, sql, [device]))[0] ?? 0;
}

/** The oldest final batches that the archive lacks, within both limits, and whether more wait. */
export async function unarchivedBatches(
  session: Session,
  final: number,
  max: number,
  room: number,
) {
  const waiting = `where archived = 0 and block_number <= ? and stored_at is not null
    order by block_number limit ?`;
  const sizes = await column<number>(session, `select size from batches ${waiting}`, [final, max]);
  let bytes = 0;
  const count = sizes.filter((size) => {
    bytes += size;
    return bytes <= room;
  }).length;
  const batches = count > 0 ? await BATCHES.select(session, waiting, [final, count]) : [];
  return { batches, more: count < sizes.length || count === max };
}

/** Drops the database's copy of archived leaves. Each batch's row stays, to say where it was mined. */
export async function pruneBatches(session: Session, storedBefore: number): Promise<void> {
  const sql = `update batches set leaves = null where (device, stream, first_index, variant) in (
    select device, stream, first_index, variant from (
      select device, stream, first_index, variant, stored_at from batches
      where archived = 1 and block_number is not null and leaves is not null
      order by block_number limit ${BATCHES_PER_PRUNE}
    ) as oldest where stored_at <= ?)`;
  await query(session, sql, [storedBefore]);
}
