import { type Entry, summarise } from "../../evidence/entry.js";
import { entriesOf } from "../../evidence/export.js";
import type { Hex } from "../../protocol/bytes.js";
import {
  finalBatches,
  finalEnd,
  type LostRange,
  lostRanges,
  streamsOf,
} from "../../store/final-batches.js";
import type { Session } from "../../store/session.js";

export interface ReadingQuery {
  /** By default, the latest. */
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

export async function pageOfReadings(
  session: Session,
  device: Hex,
  query: ReadingQuery,
): Promise<ReadingPage> {
  const stream = query.stream ?? (await streamsOf(session, device)).at(-1);
  if (!stream) return { stream: null, entries: [], lost: [], next: null };
  const { limit } = query;
  const from =
    query.from === "last"
      ? Math.max(0, (await finalEnd(session, device, stream)) - limit)
      : query.from;
  const found: Entry[] = [];
  for await (const batch of finalBatches(session, device, { stream, from })) {
    // One more than the page holds shows where the next begins.
    found.push(
      ...entriesOf(batch, { from, to: Math.max(from, batch.first) + limit - found.length }),
    );
    if (found.length > limit) break;
  }
  const entries = found.slice(0, limit).map((entry) => ({ ...entry, summary: summarise(entry) }));
  const next = found[limit]?.index ?? null;
  const lost = await lostRanges(session, device, { stream, from, to: next ? next - 1 : undefined });
  return { stream, entries, lost, next };
}
