// Final batches, for proofs, exports and the archive.

import { type Batch, endOf } from "../domain/batch/batch.js";
import type { HoleKind } from "../domain/batch/holes.js";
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
import { pathInRound } from "./rounds.js";
import { column, query, type Session } from "./session.js";
import { BATCHES } from "./unit-of-work.js";

const BATCHES_PER_QUERY = 32;
const MAX_BATCHES_PER_QUERY = 1024;
const BYTES_PER_QUERY = 4 << 20;
const BATCHES_PER_PRUNE = 4096;
export const IS_FINAL = "block_number <= (select final_block from chain)";

/** From a batch that has its leaves and its anchor. */
export function unpackBatch(chainId: bigint, batch: Batch): FinalBatch {
  const { hashId, stream, firstIndex: first, leafCount: count } = batch;
  const salted = batch.salted === 1;
  const anchor: FinalBatch["anchor"] = {
    chain: `${chainId}`,
    contract: batch.contract as Hex,
    device: batch.device,
    transaction: batch.txHash as Hex,
    block: batch.blockNumber as number,
    header: toHex(encodeHeader({ hashId, stream, first, count, salted })),
    root: batch.root,
  };
  if (batch.round !== null) {
    const signature = toHex(batch.signature as Buffer);
    anchor.round = { aggregator: batch.aggregator as Hex, number: batch.round, signature };
  }
  return {
    hashId,
    stream,
    first,
    count,
    salted,
    anchor,
    leaves: unpackLeaves(batch.leaves as Buffer),
  };
}

/** The streams for which a device has reached the chain, oldest first. */
export async function streamsOf(session: Session, device: Hex): Promise<Hex[]> {
  // One step for each stream, where grouping would read the device's every batch.
  const sql = `select stream, block_number as "block" from batches
    where device = ? and stream > ? and block_number is not null order by stream, first_index limit 1`;
  const starts: { stream: Hex; block: number }[] = [];
  for (;;) {
    const [next] = await query<(typeof starts)[number]>(session, sql, [
      device,
      starts.at(-1)?.stream ?? "",
    ]);
    if (!next) return starts.sort((a, b) => a.block - b.block).map(({ stream }) => stream);
    starts.push(next);
  }
}

/** The first of these batches, or all, with any leaves that were pruned read from the archive. */
async function withLeaves({ archive }: Session, batches: Batch[]): Promise<Batch[]> {
  let bytes = 0;
  const taken = batches.filter(({ size, leaves }, i) => {
    if (!leaves) bytes += size;
    return i === 0 || bytes <= BYTES_PER_QUERY;
  });
  const pruned = taken.filter(({ leaves }) => !leaves);
  if (pruned.length > 0) await archive?.fill(pruned);
  const absent = pruned.find(({ leaves }) => !leaves);
  if (!absent) return taken;
  const where = archive ? `${archive.directory} lacks them` : "no archive is set";
  throw new NotFoundError(
    `indices ${absent.firstIndex} to ${endOf(absent) - 1} of stream ${absent.stream} were pruned from the database, and ${where}`,
  );
}

/** The final batches that touch a range and whose leaves the relay has, in order. */
export async function* finalBatches(
  session: Session,
  device: Hex,
  { stream, from = 0, to = Number.MAX_SAFE_INTEGER }: Range = {},
): AsyncGenerator<FinalBatch> {
  const chain = await findChain(session);
  if (!chain) return;
  const final = "where device = ? and stream = ? and block_number <= ? and stored_at is not null";
  const before = `select first_index from batches ${final} and first_index <= ?
    order by first_index desc limit 1`;
  const page = `${final} and first_index between ? and ?
    order by first_index limit ?`;
  for (const each of stream ? [stream] : await streamsOf(session, device)) {
    const key = [device, each, chain.finalBlock];
    let [next = from] = await column<number>(session, before, [...key, from]);
    for (let limit = BATCHES_PER_QUERY; ; ) {
      const found = await BATCHES.select(session, page, [...key, next, to, limit]);
      const wanted = found.filter((batch) => endOf(batch) > from);
      const batches = await withLeaves(session, wanted);
      for (const batch of batches) yield unpackBatch(chain.chainId, batch);
      if (found.length < limit && batches.length === wanted.length) break;
      next = ((batches.at(-1) ?? found.at(-1)) as Batch).firstIndex + 1;
      // A reader that wants only a few has stopped by now, and the rest gain from larger pages.
      const size = Math.max(...found.map((batch) => batch.size), 1);
      limit = Math.min(Math.ceil(BYTES_PER_QUERY / size), MAX_BATCHES_PER_QUERY, 4 * limit);
    }
  }
}

export interface LostRange {
  stream: Hex;
  first: number;
  last: number;
  kind: HoleKind;
}

const WHY_LOST: Record<HoleKind, string> = {
  bytes_lost: "the device freed them, and neither the database nor the archive has their bytes",
  not_notarised: "the journal was erased before they reached the chain",
  erased: "the journal was erased before they reached the relay",
};

export const describeLoss = ({ stream, first, last, kind }: LostRange): string =>
  `indices ${first} to ${last} of stream ${stream} are lost: ${WHY_LOST[kind]}`;

/** The holes that touch a range: what no export or proof will ever have. */
export function lostRanges(session: Session, device: Hex, range: Range = {}) {
  const { stream, from = 0, to = Number.MAX_SAFE_INTEGER } = range;
  const sql = `select stream, first_index as "first", end_index - 1 as "last", kind from holes
    where device = ? and stream = coalesce(?, stream) and end_index > ? and first_index <= ?
    order by stream, first_index`;
  return query<LostRange>(session, sql, [device, stream ?? null, from, to]);
}

export async function proofFromStore(session: Session, device: Hex, index: number, named?: Hex) {
  const stream = named ?? onlyStream(device, await streamsOf(session, device));
  for await (const batch of finalBatches(session, device, { stream, from: index, to: index })) {
    const leaf = batch.leaves[index - batch.first] as Buffer;
    const { round } = batch.anchor;
    const path = round && (await pathInRound(session, device, round));
    return makeProof(batch.anchor, hashesOf(batch), index, leaf, path);
  }
  const [lost] = await lostRanges(session, device, { stream, from: index, to: index });
  if (lost) throw new NotFoundError(describeLoss(lost));
  const around = `where device = ? and stream = ?
    and first_index <= ? and first_index + leaf_count > ? limit 1`;
  const [batch] = await BATCHES.select(session, around, [device, stream, index, index]);
  const why = batch?.storedAt ? "is not final yet" : "has not reached the relay";
  throw new NotFoundError(`index ${index} of stream ${stream} ${why}`);
}

/** The index after a stream's last final leaf. */
export async function finalEnd(session: Session, device: Hex, stream: Hex): Promise<number> {
  const sql = `select first_index + leaf_count from batches
    where device = ? and stream = ? and ${IS_FINAL} order by first_index desc limit 1`;
  return (await column<number>(session, sql, [device, stream]))[0] ?? 0;
}

/** The first batches that a query gives, within both limits, and whether more wait. */
async function firstBatches(
  session: Session,
  rest: string,
  bound: number,
  max: number,
  room: number,
) {
  const sizes = await column<number>(session, `select size from batches ${rest}`, [bound, max]);
  let bytes = 0;
  const count = sizes.filter((size) => {
    bytes += size;
    return bytes <= room;
  }).length;
  const batches = count > 0 ? await BATCHES.select(session, rest, [bound, count]) : [];
  return { batches, more: count < sizes.length || count === max };
}

/** The oldest final batches that the archive lacks. */
export function unarchivedBatches(session: Session, final: number, max: number, room: number) {
  const rest = `where archived = 0 and block_number <= ? and stored_at is not null
    order by block_number limit ?`;
  return firstBatches(session, rest, final, max, room);
}

/** Whole batches that start at these places, are stored and not anchored, and are not too large. */
export function unanchoredBatches(
  session: Session,
  places: readonly (readonly [device: Hex, stream: Hex, first: number])[],
  max: number,
  maxSize: number,
): Promise<Batch[]> {
  const where = `where ${BATCHES.keyIn(session, 3)}
    and block_number is null and stored_at is not null and size <= ? limit ?`;
  return BATCHES.select(session, where, [JSON.stringify(places), maxSize, max]);
}

const KEY = "device, stream, first_index, variant";
const IS_PRUNABLE = `(${KEY}) in (select ${KEY} from (
    select ${KEY}, stored_at from batches
    where archived = 1 and block_number is not null and leaves is not null
    order by block_number limit ${BATCHES_PER_PRUNE}
  ) as oldest where stored_at <= ?)`;

/** Drops the database's copy of archived leaves. Each batch's row stays, to say where it was mined. */
export async function pruneBatches(session: Session, storedBefore: number): Promise<void> {
  await query(session, `update batches set leaves = null where ${IS_PRUNABLE}`, [storedBefore]);
}

/** Some of the batches that `pruneBatches` would prune. */
export async function prunableBatches(session: Session, storedBefore: number, room: number) {
  const rest = `where ${IS_PRUNABLE} order by ${KEY} limit ?`;
  return (await firstBatches(session, rest, storedBefore, BATCHES_PER_PRUNE, room)).batches;
}

export async function dropLeaves(session: Session, batches: readonly Batch[]): Promise<void> {
  const keys = batches.map((b) => [b.device, b.stream, b.firstIndex, b.variant]);
  const sql = `update batches set leaves = null where ${BATCHES.keyIn(session, 4)}`;
  await query(session, sql, [JSON.stringify(keys)]);
}
