import { type Entry, summarise } from "../../evidence/entry.js";
import { entriesOf } from "../../evidence/export.js";
import type { Window } from "../../evidence/final-batch.js";
import type { Hex } from "../../protocol/bytes.js";
import {
  finalBatches,
  finalEnd,
  type LostRange,
  lostRanges,
  streamsOf,
} from "../../store/final-batches.js";
import type { Session } from "../../store/session.js";
import { indexAtTime } from "../../store/windows.js";

export interface ReadingQuery extends Window {
  /** By default, the first that reaches `since`, or else the latest. */
  stream?: Hex;
  /** "last" gives the page that ends with the latest final leaf. */
  from: number | "last";
  limit: number;
}

export interface ReadingPage {
  stream: Hex | null;
  entries: (Entry & { summary: string })[];
  /** The holes that the page passes over. */
  lost: LostRange[];
  /** The `from` of the next page, or null if nothing later is final. */
  next: number | null;
}

/** The stream, and the first index in it, that a query's `since` calls for. */
async function startOf(session: Session, device: Hex, { stream: named, since }: ReadingQuery) {
  const streams = named ? [named] : await streamsOf(session, device);
  if (since === undefined) return { stream: streams.at(-1), start: 0 };
  for (const stream of streams) {
    const start = await indexAtTime(session, device, stream, since);
    if (start !== undefined) return { stream, start };
  }
  return { stream: streams.at(-1), start: Number.MAX_SAFE_INTEGER };
}

export async function pageOfReadings(
  session: Session,
  device: Hex,
  query: ReadingQuery,
): Promise<ReadingPage> {
  const { stream, start } = await startOf(session, device, query);
  if (!stream) return { stream: null, entries: [], lost: [], next: null };
  const { limit, until } = query;
  const past =
    until === undefined ? undefined : await indexAtTime(session, device, stream, until + 1);
  const end = past ?? (await finalEnd(session, device, stream));
  const from = Math.max(start, query.from === "last" ? end - limit : query.from);
  const found: Entry[] = [];
  for await (const batch of finalBatches(session, device, { stream, from, to: end - 1 })) {
    // One more than the page holds shows where the next begins.
    const to = Math.min(Math.max(from, batch.first) + limit - found.length, end - 1);
    found.push(...entriesOf(batch, { from, to }));
    if (found.length > limit) break;
  }
  const entries = found.slice(0, limit).map((entry) => ({ ...entry, summary: summarise(entry) }));
  const next = found[limit]?.index ?? null;
  const to = (next ?? past ?? Number.MAX_SAFE_INTEGER) - 1;
  const lost = await lostRanges(session, device, { stream, from, to });
  return { stream, entries, lost, next };
}
