// Finds a window of time in a stream. Halving on the batches' own key needs no further index.

import { type Details, detailsOf } from "../evidence/entry.js";
import type { FinalBatch, Window } from "../evidence/final-batch.js";
import { CLOCK_SLACK_MS } from "../evidence/verdict.js";
import type { Hex } from "../protocol/bytes.js";
import { decodeLeaf, type Leaf, LeafKind } from "../protocol/leaves.js";
import { finalBatches, finalEnd, IS_FINAL } from "./final-batches.js";
import { query, type Session } from "./session.js";

/** Nearly every batch has a clock leaf, but earlier firmware wrote few. */
const MAX_BATCHES_BACK = 16;

/** The index after a final batch whose column is below a limit, where the next one's is not, or 0. */
async function endBelow(
  session: Session,
  device: Hex,
  stream: Hex,
  column: "block_number" | "stored_at",
  limit: number,
): Promise<number> {
  const sql = `select first_index as "first", first_index + leaf_count as "end", ${column} as "value"
    from batches where device = ? and stream = ? and first_index <= ?
    and ${IS_FINAL} and stored_at is not null order by first_index desc limit 1`;
  let [found, low, high] = [0, 0, await finalEnd(session, device, stream)];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    const [row] = await query<{ first: number; end: number; value: number }>(session, sql, [
      device,
      stream,
      middle,
    ]);
    if (row && row.value >= limit) {
      high = row.first;
    } else {
      found = row?.end ?? found;
      low = Math.max(middle + 1, found);
    }
  }
  return found;
}

const leavesOf = ({ first, leaves }: FinalBatch): (Leaf & { index: number })[] =>
  leaves.map((bytes, i) => Object.assign(decodeLeaf(bytes), { index: first + i }));

/** The first final leaf whose own time is at least this, if there is one. */
export async function indexAtTime(
  session: Session,
  device: Hex,
  stream: Hex,
  time: number,
): Promise<number | undefined> {
  // What reached the relay well before then was not taken then, whatever its clock said.
  const from = await endBelow(session, device, stream, "stored_at", time - CLOCK_SLACK_MS);
  for await (const batch of finalBatches(session, device, { stream, from })) {
    const leaf = leavesOf(batch).find(({ unixTime, timeMs }) => unixTime && timeMs >= time);
    if (leaf) return leaf.index;
  }
  return undefined;
}

/** A window, as the chain dates it. */
export interface ChainWindow extends Window {
  /** The first block whose time is not before the window. */
  fromBlock: number;
  /** Whether a clock leaf names a block of this chain that is after the window. */
  isPast(clock: Details): Promise<boolean>;
}

/** The part of a stream that an audit of a window needs. */
export interface Edges {
  stream: Hex;
  /** The index after the left edge. */
  from: number;
  /** The right edge, if it is final yet. */
  to?: number;
  /** The last block that anchors any of these leaves, or 0 if there are none. */
  lastBlock: number;
  /** From the first leaf that is not dated before the window, to the last that is not dated after. */
  inner: { from: number; to: number };
}

export async function edgesOf(
  session: Session,
  device: Hex,
  stream: Hex,
  window: ChainWindow,
  toBlock: number,
): Promise<Edges> {
  const { since = -Infinity, until = Infinity, fromBlock, isPast } = window;
  const from = await endBelow(session, device, stream, "block_number", fromBlock);
  const inner = { from: Number.MAX_SAFE_INTEGER, to: -1 };
  const edges: Edges = { stream, from, lastBlock: 0, inner };
  for await (const batch of finalBatches(session, device, { stream, from })) {
    if (batch.anchor.block > toBlock) continue;
    edges.lastBlock = Math.max(edges.lastBlock, batch.anchor.block);
    for (const leaf of leavesOf(batch)) {
      const { index, kind, unixTime, timeMs } = leaf;
      if (unixTime && timeMs >= since) inner.from = Math.min(inner.from, index);
      if (unixTime && timeMs <= until) inner.to = index;
      if (until === Infinity) continue;
      const isEdge =
        kind === LeafKind.end || (kind === LeafKind.clock && (await isPast(detailsOf(leaf) ?? {})));
      if (isEdge) return { ...edges, to: index };
    }
  }
  return edges;
}

/** The index of the nearest clock leaf before this index that names a block. It bounds what follows. */
export async function clockBefore(
  session: Session,
  device: Hex,
  stream: Hex,
  index: number,
): Promise<number | undefined> {
  for (let back = 0, at = index - 1; back < MAX_BATCHES_BACK && at >= 0; back++) {
    const { value: batch } = await finalBatches(session, device, {
      stream,
      from: at,
      to: at,
    }).next();
    if (!batch) break;
    const clock = leavesOf(batch).findLast(
      (leaf) => leaf.kind === LeafKind.clock && detailsOf(leaf)?.blockHash,
    );
    if (clock) return clock.index;
    at = batch.first - 1;
  }
  return undefined;
}
