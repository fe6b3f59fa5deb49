import type { Hex } from "../../protocol/bytes.js";
import { type Batch, placeKey } from "./batch.js";

/**
 * `bytes_lost`: the device freed these on the word of a relay whose data is gone.
 * `not_notarised`: the relay has the bytes, but the journal was erased before they reached a block.
 * `erased`: the journal was erased before the relay had them.
 */
export type HoleKind = "bytes_lost" | "not_notarised" | "erased";

/** Leaves `first` to `end - 1` of a stream. */
export interface Extent {
  stream: Hex;
  first: number;
  end: number;
}

/** Each batch that a device ever had, and what each of its former journals last held. */
export interface History {
  batches: Pick<
    Batch,
    "stream" | "firstIndex" | "leafCount" | "storedAt" | "blockNumber" | "queued"
  >[];
  formerStreams: Extent[];
}

export interface Span {
  first: number;
  end: number;
  /** Whether the relay has its leaves, and whether it is in a block or on its way to one. */
  stored: boolean;
  mined: boolean;
}

export interface Hole {
  first: number;
  end: number;
  kind: HoleKind;
}

/** The holes below `limit`, in a stream whose leaves below `freed` were once final. */
export function findHoles(spans: readonly Span[], freed: number, limit: number): Hole[] {
  const edges = spans.flatMap((span) => [
    { at: span.first, step: 1, span },
    { at: span.end, step: -1, span },
  ]);
  const points = [...new Set([0, freed, limit, ...edges.map(({ at }) => at)])]
    .filter((point) => point <= limit)
    .sort((a, b) => a - b);
  edges.sort((a, b) => b.at - a.at);
  const holes: Hole[] = [];
  const covering = { stored: 0, mined: 0, both: 0 };
  for (const [i, end] of points.slice(1).entries()) {
    const first = points[i] as number;
    for (let edge = edges.at(-1); edge && edge.at <= first; edges.pop(), edge = edges.at(-1)) {
      const { stored, mined } = edge.span;
      if (stored) covering.stored += edge.step;
      if (mined) covering.mined += edge.step;
      if (stored && mined) covering.both += edge.step;
    }
    if (covering.both > 0 || (covering.stored > 0 && first < freed)) continue;

    let kind: HoleKind = "erased";
    if (first < freed || covering.mined > 0) kind = "bytes_lost";
    else if (covering.stored > 0) kind = "not_notarised";
    const last = holes.at(-1);
    if (last?.end === first && last.kind === kind) last.end = end;
    else holes.push({ first, end, kind });
  }
  return holes;
}

/** `underWay` has the places of the batches that are on their way to a block. */
export function holesOf(
  history: History,
  underWay: Set<string>,
  current: Hex | null,
  freed: number,
) {
  const streams = new Map<Hex, { spans: Span[]; freed: number; limit: number }>();
  const streamOf = (id: Hex) => {
    const stream = streams.get(id) ?? { spans: [], freed: 0, limit: 0 };
    streams.set(id, stream);
    return stream;
  };
  for (const { stream, first, end } of history.formerStreams) {
    Object.assign(streamOf(stream), { freed: first, limit: end });
  }
  for (const batch of history.batches) {
    const stream = streamOf(batch.stream);
    const [first, end] = [batch.firstIndex, batch.firstIndex + batch.leafCount];
    const mined = batch.blockNumber !== null || batch.queued > 0 || underWay.has(placeKey(batch));
    stream.spans.push({ first, end, stored: batch.storedAt !== null, mined });
    stream.limit = Math.max(stream.limit, end);
  }
  if (current) Object.assign(streamOf(current), { freed, limit: freed });
  return [...streams].flatMap(([stream, { spans, freed, limit }]) =>
    findHoles(spans, freed, limit).map((hole) => ({ stream, ...hole })),
  );
}
