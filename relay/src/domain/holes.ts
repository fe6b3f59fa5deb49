import type { Hex } from "../protocol/bytes.js";
import type { HoleKind } from "../store/schema.js";
import type { Session } from "../store/store.js";
import { type Account, placeKey } from "./account.js";
import { isWhole } from "./versions.js";

/** More than anyone would read, and few enough for one statement. */
const MAX_HOLES = 1000;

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

/** Works out afresh which of a device's leaves the relay can never make whole. */
export async function surveyHoles({ db }: Session, account: Account, now: number): Promise<void> {
  const device = account.address;
  const batches = await db
    .selectFrom("batches")
    .select(["stream", "first_index", "leaf_count", "stored_at", "block_number"])
    .where("device", "=", device)
    .execute();
  const left = await db.selectFrom("streams").selectAll().where("device", "=", device).execute();

  const underWay = new Set(account.versions.filter(isWhole).map(placeKey));
  const streams = new Map<Hex, { spans: Span[]; freed: number; limit: number }>();
  const streamOf = (id: Hex) => {
    const stream = streams.get(id) ?? { spans: [], freed: 0, limit: 0 };
    streams.set(id, stream);
    return stream;
  };
  for (const { stream, journal_first, journal_end } of left) {
    Object.assign(streamOf(stream), { freed: journal_first, limit: journal_end });
  }
  for (const batch of batches) {
    const stream = streamOf(batch.stream);
    const [first, end] = [batch.first_index, batch.first_index + batch.leaf_count];
    const mined =
      batch.block_number !== null ||
      underWay.has(placeKey({ stream: batch.stream, firstIndex: first }));
    stream.spans.push({ first, end, stored: batch.stored_at !== null, mined });
    stream.limit = Math.max(stream.limit, end);
  }
  // What the device still has, it can still send. A late poll may understate what it has freed.
  const freed = Math.max(account.journalFirst, account.provenEnd);
  if (account.stream) Object.assign(streamOf(account.stream), { freed, limit: freed });

  const rows = [...streams].flatMap(([stream, { spans, freed, limit }]) =>
    findHoles(spans, freed, limit).map(({ first, end, kind }) => {
      return { device, stream, first_index: first, end_index: end, kind };
    }),
  );
  await db.deleteFrom("holes").where("device", "=", device).execute();
  if (rows.length > 0) await db.insertInto("holes").values(rows.slice(0, MAX_HOLES)).execute();
  account.surveyAt = null;
  // A millisecond of rest for each row read, so that no device can keep the driver at this.
  account.lookupAt = Math.max(account.lookupAt, now + batches.length);
}
