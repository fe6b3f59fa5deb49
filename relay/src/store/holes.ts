// Holes, and the history from which they are worked out.
import type { Extent, History, Hole } from "../domain/batch/holes.js";
import type { Hex } from "../protocol/bytes.js";
import type { Session } from "./session.js";
import { dbOf } from "./session.js";

/** More than anyone would read, and few enough for one statement. */
const MAX_HOLES = 1000;

/** Records how far a stream had gone when its device left it. A late, older poll changes nothing. */
export async function saveFormerStream(
  session: Session,
  device: Hex,
  { stream, first, end }: Extent,
) {
  const journal = { journal_first: first, journal_end: end };
  await dbOf(session)
    .insertInto("streams")
    .values({ device, stream, ...journal })
    .onConflict((key) =>
      key
        .columns(["device", "stream"])
        .doUpdateSet(journal)
        .where("streams.journal_end", "<=", end),
    )
    .execute();
}

export async function readHistory(session: Session, device: Hex): Promise<History> {
  const batches = await dbOf(session)
    .selectFrom("batches")
    .select(["stream", "first_index as firstIndex", "leaf_count as leafCount"])
    .select(["stored_at as storedAt", "block_number as blockNumber"])
    .where("device", "=", device)
    .execute();
  const formerStreams = await dbOf(session)
    .selectFrom("streams")
    .select(["stream", "journal_first as first", "journal_end as end"])
    .where("device", "=", device)
    .execute();
  return { batches, formerStreams };
}

export async function replaceHoles(session: Session, device: Hex, holes: (Hole & Extent)[]) {
  const rows = holes.slice(0, MAX_HOLES).map(({ stream, first, end, kind }) => {
    return { device, stream, first_index: first, end_index: end, kind };
  });
  await dbOf(session).deleteFrom("holes").where("device", "=", device).execute();
  if (rows.length > 0) await dbOf(session).insertInto("holes").values(rows).execute();
}
