// Rounds, their parts, and the queue of signed commitments that wait for one.

import { QueuedCommitment } from "../domain/device/signed.js";
import {
  commitmentsOf,
  type Part,
  partsOf,
  pathInPart,
  unpackEntries,
} from "../domain/round/parts.js";
import { Round, RoundState } from "../domain/round/round.js";
import type { DeviceRound } from "../evidence/final-batch.js";
import type { Hex } from "../protocol/bytes.js";
import { encodeSigned, type RoundPath, type RoundTree } from "../protocol/round.js";
import { column, query, type Session } from "./session.js";
import { Table } from "./table.js";

export type RoundKey = Pick<Round, "aggregator" | "number">;
/** Each has a queue of its own, as a signature counts for no other. */
export type Destination = Pick<Round, "aggregator" | "contract">;

const NO_BYTES = Buffer.alloc(0);
const QUEUE = new Table("round_queue", new QueuedCommitment(), 4);
const ROUNDS = new Table("rounds", new Round(), 2);
const PARTS = new Table<RoundKey & Part>(
  "round_parts",
  { aggregator: "", number: 0, start: "", siblings: NO_BYTES, entries: NO_BYTES },
  3,
);

const ROUNDS_PER_QUERY = 512;
const MAX_UNSETTLED = 256;
/** More than are closed while one round waits for finality. */
const LATER_ROUNDS = 256;
const UNSETTLED = `state < ${RoundState.settled}`;

export function enqueue(session: Session, rows: readonly QueuedCommitment[]): Promise<void> {
  return QUEUE.write(
    session,
    rows.map((row) => QUEUE.values(row)),
  );
}

export function dequeue(session: Session, { aggregator, contract }: Destination, limit: number) {
  const rest = "where aggregator = ? and contract = ? order by device, signed limit ?";
  return QUEUE.take(session, rest, [aggregator, contract, limit]);
}

/** For a commitment that turns out to be in a round already. */
export async function dropQueued(session: Session, row: Omit<QueuedCommitment, "queuedAt">) {
  const sql = `delete from round_queue
    where aggregator = ? and contract = ? and device = ? and signed = ?`;
  await query(session, sql, [row.aggregator, row.contract, row.device, row.signed]);
}

/** The queues that hold anything. It reads them whole. */
export function queues(session: Session) {
  const sql = `select aggregator, contract, min(queued_at) as since, count(*) as "count"
    from round_queue group by aggregator, contract`;
  return query<Destination & { since: number; count: number }>(session, sql);
}

export function saveRound(session: Session, round: Round): Promise<void> {
  return ROUNDS.write(session, [ROUNDS.values(round)]);
}

export async function addRound(session: Session, round: Round, tree: RoundTree): Promise<void> {
  const { aggregator, number } = round;
  await saveRound(session, round);
  await PARTS.write(
    session,
    partsOf(tree).map((part) => PARTS.values({ aggregator, number, ...part })),
  );
}

export async function findRound(session: Session, { aggregator, number }: RoundKey) {
  return (await ROUNDS.read(session, [[aggregator, number]]))[0];
}

export function unsettledRounds(session: Session): Promise<Round[]> {
  return ROUNDS.select(session, `where ${UNSETTLED} order by number limit ${MAX_UNSETTLED}`, []);
}

export function roundNumbersFrom(session: Session, { aggregator, number }: RoundKey) {
  const sql = "select number from rounds where aggregator = ? and number >= ? order by number";
  return column<number>(session, sql, [aggregator, number]);
}

/** A round's commitments as they were in the queue, by device, header and root. */
async function rowsOf(session: Session, round: Round): Promise<Map<string, QueuedCommitment>> {
  const { aggregator, contract, closedAt: queuedAt } = round;
  const { entries } = await readEntries(session, round);
  return new Map(
    commitmentsOf(entries).map(({ device, commitment, signature }) => {
      const signed = encodeSigned(commitment, signature);
      return [
        device + signed.toString("hex", 0, 64),
        { aggregator, contract, device, signed, queuedAt },
      ];
    }),
  );
}

/** Puts back in the queue the commitments of a round that will never count. */
export async function requeue(session: Session, round: Round): Promise<void> {
  const { aggregator, contract, number, closedAt } = round;
  const rows = await rowsOf(session, round);
  // After a restore, they may have been put back before, and be in a later round.
  const rest = `where aggregator = ? and contract = ? and (number > ? or closed_at > ?)
    and state <> ${RoundState.void} order by number limit ${LATER_ROUNDS}`;
  for (const later of await ROUNDS.select(session, rest, [
    aggregator,
    contract,
    number,
    closedAt,
  ])) {
    for (const key of (await rowsOf(session, later)).keys()) rows.delete(key);
    if (rows.size === 0) break;
  }
  await enqueue(session, [...rows.values()]);
}

export async function dropRound(session: Session, { aggregator, number }: RoundKey) {
  for (const table of ["round_parts", "rounds"]) {
    const sql = `delete from ${table} where aggregator = ? and number = ?`;
    await query(session, sql, [aggregator, number]);
  }
}

/** The entries of some parts after the one that starts at `after`, and where the last starts. */
export async function readEntries(
  session: Session,
  key: RoundKey,
  after = "",
  limit = 2 ** 31 - 1,
) {
  const rest = "where aggregator = ? and number = ? and start > ? order by start limit ?";
  const parts = await PARTS.select(session, rest, [key.aggregator, key.number, after, limit]);
  const entries = parts.flatMap((part) => [...unpackEntries(part.entries)]);
  return { entries, last: parts.length < limit ? undefined : parts.at(-1)?.start };
}

const PATHS = `select r.number, r.block_number as block, p.siblings, p.entries
  from rounds as r cross join round_parts as p
  where p.aggregator = r.aggregator and p.number = r.number and p.start = (
    select start from round_parts where aggregator = r.aggregator and number = r.number
      and start <= ? order by start desc limit 1) and r.aggregator = ?`;

type PathRow = Omit<Part, "start"> & { number: number; block: number };

export async function pathInRound(
  session: Session,
  device: Hex,
  { aggregator, number }: RoundKey,
): Promise<RoundPath | undefined> {
  const values = [device, aggregator, number];
  const [row] = await query<PathRow>(session, `${PATHS} and r.number = ?`, values);
  return row && pathInPart(row, device);
}

/** What every final round in these blocks holds of a device, for one aggregator after another. */
export async function* finalRounds(
  session: Session,
  device: Hex,
  {
    fromBlock = 0,
    toBlock = Number.MAX_SAFE_INTEGER,
  }: { fromBlock?: number; toBlock?: number } = {},
): AsyncGenerator<DeviceRound> {
  const blocks = [fromBlock, Math.min(toBlock, Number.MAX_SAFE_INTEGER)];
  // The `||` keeps SQLite from reading every round in its key's order, to save itself a sort.
  const spans = `select aggregator || '' as aggregator, min(number) as low, max(number) as high
    from rounds where block_number between ? and ? group by aggregator || '' order by 1`;
  const page = `${PATHS} and r.number > ? and r.number <= ? and r.block_number + 0 between ? and ?
    order by r.number limit ${ROUNDS_PER_QUERY}`;
  type Span = { aggregator: Hex; low: number; high: number };
  for (const { aggregator, low, high } of await query<Span>(session, spans, blocks)) {
    for (let last: number | undefined = low - 1; last !== undefined; ) {
      const values: unknown[] = [device, aggregator, last, high, ...blocks];
      const rows: PathRow[] = await query(session, page, values);
      for (const row of rows) {
        const { number, block } = row;
        yield { device, aggregator, number, block, path: pathInPart(row, device) };
      }
      last = rows[ROUNDS_PER_QUERY - 1]?.number;
    }
  }
}

/**
 * The last block of which an export can be complete. It is the final block, except in the moments
 * between a round's becoming final and the anchoring of its batches.
 */
export async function settledBlock(session: Session): Promise<number> {
  const sql = `select min(block) from (
    select final_block as block from chain
    union all select block_number - 1 from rounds where ${UNSETTLED}
    union all select t.block_number - 1 from rounds as r cross join transactions as t
      where r.${UNSETTLED} and t.device = r.aggregator and t.nonce = r.number) as limits`;
  return (await column<number | null>(session, sql))[0] ?? 0;
}
