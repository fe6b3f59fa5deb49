// Chooses what an export holds, and writes it from the relay's database.

import { UserError } from "../common/errors.js";
import { formatTime } from "../common/units.js";
import type { ChainNode } from "../eth/node.js";
import { blockAt, firstBlockFrom } from "../eth/past.js";
import type { Details } from "../evidence/entry.js";
import { closingLine, exportLines, openingLine, roundLine } from "../evidence/export.js";
import type { FinalBatch, Range, Window } from "../evidence/final-batch.js";
import type { Hex } from "../protocol/bytes.js";
import { finalBatches, streamsOf } from "../store/final-batches.js";
import { finalRounds } from "../store/rounds.js";
import type { Session } from "../store/session.js";
import { type ChainWindow, clockBefore, type Edges, edgesOf } from "../store/windows.js";

/** What to export of one device. */
export interface Selection {
  device: Hex;
  /** `isHidden` gives a batch's own line and none of its leaves. */
  ranges: (Range & { isHidden?: boolean })[];
  /** The blocks of which it holds every round. Nothing after the last is exported. */
  fromBlock: number;
  toBlock: number;
}

/** Asks the node which blocks a window begins and ends with. */
export async function onChain(
  node: ChainNode,
  window: Window,
  finalBlock: number,
): Promise<ChainWindow> {
  const { since, until } = window;
  const fromBlock = since === undefined ? 0 : await firstBlockFrom(node, since, finalBlock);
  const pastBlock =
    until === undefined ? Infinity : await firstBlockFrom(node, until + 1, finalBlock);
  const isPast = async ({ block = 0, blockHash }: Details) =>
    block >= pastBlock && block <= finalBlock && (await blockAt(node, block)).hash === blockHash;
  return { since, until, fromBlock, isPast };
}

/** The edges in each stream that reaches into a window, and the block at which the last is anchored. */
async function findEdges(session: Session, device: Hex, window: ChainWindow, finalBlock: number) {
  const found: Edges[] = [];
  let toBlock: number | undefined;
  for (const stream of await streamsOf(session, device)) {
    const edges = await edgesOf(session, device, stream, window, toBlock ?? finalBlock);
    if (edges.lastBlock > 0) found.push(edges);
    if (edges.to !== undefined) toBlock ??= edges.lastBlock;
  }
  return { found, toBlock };
}

/** What an audit of a window needs, or undefined if the window has no right edge yet. */
export async function selectWindow(
  session: Session,
  device: Hex,
  window: ChainWindow,
  finalBlock: number,
): Promise<Selection | undefined> {
  const { found, toBlock } = await findEdges(session, device, window, finalBlock);
  if (toBlock === undefined && window.until !== undefined) return undefined;
  const ranges: Selection["ranges"] = [];
  for (const { stream, from, to } of found) {
    const clock = await clockBefore(session, device, stream, from);
    if (clock !== undefined) ranges.push({ stream, from: clock, to: clock });
    // The left edge is shown by its commitment, so none of its readings is needed.
    if (from > 0) ranges.push({ stream, from: from - 1, to: from - 1, isHidden: true });
    ranges.push({ stream, from, to });
  }
  return { device, ranges, fromBlock: window.fromBlock, toBlock: toBlock ?? finalBlock };
}

/** Only the leaves dated in a window, for people to read. No audit can check these. */
export async function selectDated(
  session: Session,
  device: Hex,
  window: ChainWindow,
  finalBlock: number,
): Promise<Selection> {
  const { found } = await findEdges(session, device, window, finalBlock);
  const ranges = found
    .map(({ stream, inner }) => ({ stream, ...inner }))
    .filter(({ from, to }) => from <= to);
  return { device, ranges, fromBlock: window.fromBlock, toBlock: finalBlock };
}

export const noRightEdge = (devices: Hex[], until: number): UserError =>
  new UserError(
    `the window has no right edge yet for ${devices.join(", ")}: no final clock leaf names a block after ${formatTime(until)}. ` +
      "Once such a block is final, have the device record a reading and upload (`etch flush` in its shell), wait until that batch is final, and export again. " +
      "If the device will never upload again, leave out --until",
  );

/** Each selected batch once, with the range of its leaves to show. */
export async function* selectedBatches(
  session: Session,
  { device, ranges, toBlock }: Selection,
): AsyncGenerator<[FinalBatch, Range]> {
  let previous: FinalBatch | undefined;
  for (const { isHidden, ...range } of ranges) {
    for await (const batch of finalBatches(session, device, range)) {
      // The relay may make more final meanwhile.
      if (batch.anchor.block > toBlock || batch.anchor.header === previous?.anchor.header) continue;
      previous = batch;
      yield [batch, isHidden ? { to: -1 } : range];
    }
  }
}

/** One device's part of an export in JSON Lines. It is empty if no batch is selected. */
export async function* exportDevice(
  session: Session,
  selection: Selection,
  onBatch?: (batch: FinalBatch, shown: Range) => void,
): AsyncGenerator<string> {
  const { device, fromBlock, toBlock } = selection;
  const spans = [{ fromBlock, toBlock }];
  let count = 0;
  for await (const [batch, shown] of selectedBatches(session, selection)) {
    if (count++ === 0) yield openingLine(device, toBlock);
    onBatch?.(batch, shown);
    // A window's left edge lies in a round from before the window.
    const { round, block } = batch.anchor;
    if (round && block < fromBlock && !spans.some((span) => span.toBlock === block))
      spans.push({ fromBlock: block, toBlock: block });
    yield exportLines(batch, shown);
  }
  if (count === 0) return;
  for (const span of spans) {
    for await (const round of finalRounds(session, device, span)) yield roundLine(round);
  }
  yield closingLine(count);
}
