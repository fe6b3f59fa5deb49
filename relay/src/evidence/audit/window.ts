// Turns a window of time into indices, by the chain and not by the device's clock.

import type { BlockStamp } from "../../eth/past.js";
import { LeafKind } from "../../protocol/leaves.js";
import { type Stream, verifiedLeaves } from "./leaves.js";
import { indicesIn, type Scope } from "./scope.js";

type Stamps = Record<number, BlockStamp>;

/** The index after the left edge: all before it was written before the window. */
function afterLeftEdge({ batches }: Stream, fromBlock: number): number {
  const edge = batches.findLast(({ block }) => block < fromBlock);
  return edge ? edge.first + edge.count : 0;
}

/** The index of the right edge: all after it was written after the window. */
function rightEdge(stream: Stream, until: number, blocks: Stamps): number | undefined {
  for (const { kind, slot, index, inScope } of verifiedLeaves(stream)) {
    if (!inScope) continue;
    if (kind === LeafKind.end) return index;
    const details = kind === LeafKind.clock ? stream.leaves.details.get(slot) : undefined;
    const named = blocks[details?.block ?? -1];
    if (named && named.hash === details?.blockHash && named.time > until) return index;
  }
  return undefined;
}

/** Whatever lies between two leaves of the window is in it, so a step of the clock hides nothing. */
function innerOf(stream: Stream): [number, number] {
  const { since = -Infinity, until = Infinity } = stream.scope;
  let [first, last] = [Infinity, -Infinity];
  for (const { index, isUnix, time, inScope } of verifiedLeaves(stream)) {
    if (!inScope || !isUnix) continue;
    if (time >= since) first = Math.min(first, index);
    if (time <= until) last = index;
  }
  return [first, last];
}

function lastBlockOf({ batches, scope }: Stream): number {
  return batches.reduce((latest, batch) => {
    const [first, last] = indicesIn(scope, batch);
    return first <= last ? Math.max(latest, batch.block) : latest;
  }, 0);
}

/**
 * Narrows each stream's scope to its edges, and `scope` to the blocks that these need. Returns the
 * first stream that has a right edge. One that has none must be shown to its last commitment.
 */
export function narrowToEdges(streams: Stream[], scope: Scope, blocks: Stamps): Stream | undefined {
  for (const stream of streams) {
    stream.scope = { ...scope, from: afterLeftEdge(stream, scope.fromBlock) };
    if (scope.until !== undefined) stream.scope.to = rightEdge(stream, scope.until, blocks);
  }
  const closing = streams.find((stream) => stream.scope.to !== undefined);
  if (closing && scope.endedBy === "edge") scope.toBlock = lastBlockOf(closing);
  for (const stream of streams) {
    if (lastBlockOf(stream) > scope.toBlock) stream.scope.to = undefined;
    stream.scope.toBlock = scope.toBlock;
    stream.inner = innerOf(stream);
  }
  return closing;
}
