// The feed's tables. `feed` is a log that only the holder of one lock adds to, so its rows become
// visible in order, however the transactions that stored their batches overtook each other.

import type { Batch } from "../domain/batch/batch.js";
import type { Hex } from "../protocol/bytes.js";
import { MAX_BATCH_LEAVES } from "../protocol/leaves.js";
import { IS_SHUT_OUT } from "./enrolment.js";
import { column, inTransaction, query, type Session } from "./session.js";
import { eachItem, Table } from "./table.js";
import { BATCHES } from "./unit-of-work.js";

const FEED_LOCK = 0x66656564;

/** The values of `batches.fed`. `overlapping` had some of its indices fed from another version. */
export const Fed = { no: 0, whole: 1, overlapping: 2, final: 3 } as const;

export type BatchKey = Pick<Batch, "device" | "stream" | "firstIndex" | "variant">;
export type Waiting = BatchKey & { leafCount: number; fed: number };

/** Indices `startIndex` to `endIndex - 1` of a batch, or just before it if they are lost. */
export class FeedRow {
  position = 0;
  kind: "entries" | "corrected" | "final" | "lost" = "entries";
  device: Hex = "";
  stream: Hex = "";
  firstIndex = 0;
  variant = 0;
  startIndex = 0;
  endIndex = 0;
}

/** How far a stream has been fed. */
export type StreamEnd = { device: Hex; stream: Hex; endIndex: number };

const FEED = new Table("feed", new FeedRow(), 1);
const STREAMS = new Table<StreamEnd>("feed_streams", { device: "", stream: "", endIndex: 0 }, 2);

const UNFED = "from batches where fed = 0 and stored_at is not null";
const NEWLY_FINAL = `from batches where fed in (1, 2)
  and block_number <= (select final_block from chain)`;
const WAITING = `select device, stream, first_index as "firstIndex", variant,
  leaf_count as "leafCount", fed`;

/** Never waits for a row, so that it can neither hold up a relay's write for long nor deadlock. */
const claiming = ({ dialect }: Session) => (dialect === "postgres" ? "for update skip locked" : "");

const isOneOf = (session: Session) => `(device, stream, first_index, variant) in (
  select k.value->>0, k.value->>1, cast(k.value->>2 as bigint), cast(k.value->>3 as bigint)
  from ${eachItem(session, "tuple")})`;

const jsonOf = (keys: readonly BatchKey[]) =>
  JSON.stringify(keys.map((key) => [key.device, key.stream, key.firstIndex, key.variant]));

export async function feedHasWork(session: Session): Promise<boolean> {
  const sql = `select 1 from (select 1 ${UNFED} order by stored_at limit 1) as unfed
    union all select 1 from (select 1 ${NEWLY_FINAL} order by block_number limit 1) as anchored`;
  return (await column(session, sql)).length > 0;
}

export function withFeedLock<T>(store: Session, work: (session: Session) => Promise<T>) {
  return inTransaction(store, async (session) => {
    if (session.dialect === "postgres")
      await query(session, `select pg_advisory_xact_lock(${FEED_LOCK})`);
    return work(session);
  });
}

export function unfedBatches(session: Session, limit: number, offset: number) {
  const sql = `${WAITING} ${UNFED} order by stored_at limit ? offset ? ${claiming(session)}`;
  return query<Waiting>(session, sql, [limit, offset]);
}

export function newlyFinalBatches(session: Session, limit: number) {
  const sql = `${WAITING} ${NEWLY_FINAL} order by block_number limit ? ${claiming(session)}`;
  return query<Waiting>(session, sql, [limit]);
}

export async function markFed(session: Session, keys: readonly BatchKey[], fed: number) {
  if (keys.length === 0) return;
  await query(session, `update batches set fed = ? where ${isOneOf(session)}`, [fed, jsonOf(keys)]);
}

export const readStreamEnds = (session: Session, keys: readonly BatchKey[]) =>
  STREAMS.read(
    session,
    keys.map(({ device, stream }) => [device, stream]),
  );

export const writeStreamEnds = (session: Session, ends: readonly StreamEnd[]) =>
  STREAMS.write(
    session,
    ends.map((end) => STREAMS.values(end)),
  );

/** Whether leaves before this batch, from `end` on, may yet be fed. */
export async function mayStillCome(session: Session, batch: BatchKey, end: number) {
  const { device, stream, firstIndex } = batch;
  // A stream that no poll has named yet is new, and not one that the device has left.
  const onDevice = `select 1 from accounts as a join devices as d on d.address = a.address
    where a.address = ? and (${IS_SHUT_OUT}) is not true
      and case when a.stream = ? then a.journal_first < ?
      else not exists (select 1 from streams where device = a.address and stream = ?) end`;
  if ((await column(session, onDevice, [device, stream, firstIndex, stream])).length > 0)
    return true;
  // Asked second: the device frees leaves only after they are stored.
  const stored = `select 1 from batches where device = ? and stream = ?
    and first_index >= ? and first_index < ? and fed + 0 = 0 and stored_at is not null limit 1`;
  return (await column(session, stored, [device, stream, end, firstIndex])).length > 0;
}

/** The other batches that were fed and share an index with this one. */
export async function fedOverlaps(session: Session, batch: Waiting): Promise<Batch[]> {
  const { device, stream, firstIndex: first, leafCount } = batch;
  const around = `where device = ? and stream = ? and first_index > ? and first_index < ?
    and first_index + leaf_count > ? and fed > 0`;
  const values = [device, stream, first - MAX_BATCH_LEAVES, first + leafCount, first];
  const found = await BATCHES.select(session, around, values);
  return found.filter((other) => other.firstIndex !== first || other.variant !== batch.variant);
}

export function batchesWithKeys(session: Session, keys: readonly BatchKey[]): Promise<Batch[]> {
  return BATCHES.select(session, `where ${isOneOf(session)}`, [jsonOf(keys)]);
}

/**
 * Positions follow the clock, in microseconds. So a database that is restored gives out none of
 * those that were lost with the old one, and a consumer's cursor passes over nothing.
 */
export async function appendToFeed(
  session: Session,
  rows: Omit<FeedRow, "position">[],
  now: number,
) {
  const last = (await column<number>(session, "select max(position) from feed"))[0] ?? 0;
  const start = Math.max(last + 1, now * 1000);
  await FEED.write(
    session,
    rows.map((row, i) => FEED.values({ ...row, position: start + i })),
  );
}

export function feedFrom(session: Session, position: number, limit: number) {
  const sql = `select position, kind, f.device, f.stream, f.first_index as "firstIndex", f.variant,
      start_index as "startIndex", end_index as "endIndex",
      b.block_number as block, b.tx_hash as "transaction"
    from feed as f left join batches as b on kind = 'final' and b.device = f.device
      and b.stream = f.stream and b.first_index = f.first_index and b.variant = f.variant
    where position >= ? order by position limit ?`;
  return query<FeedRow & { block: number; transaction: Hex }>(session, sql, [position, limit]);
}
