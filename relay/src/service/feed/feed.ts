// Pages of the feed, as docs/operators/feed.md describes them.

import { messageOf, UserError } from "../../common/errors.js";
import { type Entry, entryOf } from "../../evidence/entry.js";
import type { Hex } from "../../protocol/bytes.js";
import { unpackLeaves } from "../../protocol/leaves.js";
import { type BatchKey, batchesWithKeys, type FeedRow, feedFrom } from "../../store/feed.js";
import type { Session } from "../../store/session.js";
import { extendFeed } from "./sequencer.js";

interface Span {
  device: Hex;
  stream: Hex;
  first: number;
  last: number;
}

export interface FeedPage {
  /** One that is `corrected` replaces an entry with its index that came before. */
  entries: (Entry & { corrected?: true })[];
  final: (Span & { block: number; transaction: Hex })[];
  lost: Span[];
  next: string;
}

/** A row of the feed, and how many of its items have been given. */
function parseCursor(cursor: string): { position: number; given: number } {
  const [, position, given] = /^(\d{1,16})-(\d{1,4})$/.exec(cursor || "0-0") ?? [];
  if (!position) throw new UserError("after: it must be empty, or a `next` that the feed gave");
  return { position: Number(position), given: Number(given) };
}

/** When the feed took in the last item before a cursor. */
export const timeOf = (cursor: string): Date => new Date(parseCursor(cursor).position / 1000);

const hasLeaves = ({ kind }: FeedRow): boolean => kind === "entries" || kind === "corrected";
const keyOf = ({ device, stream, firstIndex, variant }: BatchKey) =>
  `${device}${stream}${firstIndex}/${variant}`;

/** The rows that a page shows, cut to the part that it shows. `size` counts its items. */
async function rowsAfter(store: Session, after: string, limit: number, now: number) {
  const { position, given } = parseCursor(after);
  const found = await feedFrom(store, position, limit + 1);
  if (found[0]?.position !== position && position > now * 1000) {
    throw new UserError(
      "after: this database never gave that cursor, and it is ahead of the clock",
    );
  }
  const page = { rows: [] as typeof found, next: after, size: 0 };
  for (const row of found) {
    const skipped = row.position === position ? given : 0;
    const items = hasLeaves(row) ? row.endIndex - row.startIndex : 1;
    const count = Math.min(items - skipped, limit - page.size);
    if (count <= 0) continue;
    const startIndex = row.startIndex + skipped;
    page.rows.push(hasLeaves(row) ? { ...row, startIndex, endIndex: startIndex + count } : row);
    page.next = `${row.position}-${skipped + count}`;
    page.size += count;
  }
  return page;
}

/** An archive that cannot be read is an error, since to pass over its batches would lose them. */
async function leavesOf(store: Session, rows: FeedRow[]): Promise<Map<string, Buffer[]>> {
  const batches = rows.length > 0 ? await batchesWithKeys(store, rows) : [];
  const pruned = batches.filter(({ leaves }) => !leaves);
  try {
    if (pruned.length > 0 && !store.archive) throw new Error("no archive is set");
    if (pruned.length > 0) await store.archive?.fill(pruned);
  } catch (cause) {
    throw new Error(`the feed needs batches that were pruned: ${messageOf(cause)}`, { cause });
  }
  return new Map(batches.flatMap((b) => (b.leaves ? [[keyOf(b), unpackLeaves(b.leaves)]] : [])));
}

/** The same cursor and size give the same page again. */
export async function readFeed(store: Session, after: string, limit: number, now = Date.now) {
  let found = await rowsAfter(store, after, limit, now());
  if (found.size < limit && (await extendFeed(store, now())))
    found = await rowsAfter(store, after, limit, now());
  const leaves = await leavesOf(store, found.rows.filter(hasLeaves));

  const page: FeedPage = { entries: [], final: [], lost: [], next: found.next };
  for (const row of found.rows) {
    const { kind, device, stream, startIndex, endIndex, block, transaction } = row;
    const span = { device, stream, first: startIndex, last: endIndex - 1 };
    const batch = hasLeaves(row) && leaves.get(keyOf(row));
    if (kind === "final") page.final.push({ ...span, block, transaction });
    else if (!batch) page.lost.push(span);
    for (let index = startIndex; batch && index < endIndex; index++) {
      const entry = entryOf(device, stream, index, batch[index - row.firstIndex] as Buffer);
      page.entries.push(kind === "corrected" ? { ...entry, corrected: true } : entry);
    }
  }
  return { page, size: found.size };
}
