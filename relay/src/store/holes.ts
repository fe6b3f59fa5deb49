// Holes, and the history from which they are worked out.
import type { Extent, History, Hole } from "../domain/batch/holes.js";
import type { Hex } from "../protocol/bytes.js";
import { insert, query, type Session } from "./session.js";

/** More than anyone would read, and few enough for one statement. */
const MAX_HOLES = 1000;

/** Records how far a stream had gone when its device left it. A late, older poll changes nothing. */
export async function saveFormerStream(session: Session, device: Hex, extent: Extent) {
  const sql = `insert into streams (device, stream, journal_first, journal_end) values (?, ?, ?, ?)
    on conflict (device, stream) do update
    set journal_first = excluded.journal_first, journal_end = excluded.journal_end
    where streams.journal_end <= excluded.journal_end`;
  await query(session, sql, [device, extent.stream, extent.first, extent.end]);
}

export async function readHistory(session: Session, device: Hex): Promise<History> {
  const batches = `select stream, first_index as "firstIndex", leaf_count as "leafCount",
    stored_at as "storedAt", block_number as "blockNumber", queued from batches where device = ?`;
  const streams = `select stream, journal_first as "first", journal_end as "end"
    from streams where device = ?`;
  return {
    batches: await query(session, batches, [device]),
    formerStreams: await query(session, streams, [device]),
  };
}

export async function replaceHoles(session: Session, device: Hex, holes: (Hole & Extent)[]) {
  const rows = holes.slice(0, MAX_HOLES).map(({ stream, first, end, kind }) => {
    return { device, stream, firstIndex: first, endIndex: end, kind };
  });
  await query(session, "delete from holes where device = ?", [device]);
  await insert(session, "holes", rows);
}
