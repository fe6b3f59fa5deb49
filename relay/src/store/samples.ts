import { sql } from "kysely";
import type { Counters } from "../domain/counters.js";
import { DAY_MS } from "../domain/settings.js";
import type { Session } from "./session.js";
import { dbOf } from "./session.js";
import { columnOf } from "./table.js";

const MINUTE_MS = 60_000;
const KEPT_MS = 400 * DAY_MS;

/** Adds to this minute's row, which every relay shares. */
export async function writeSample(session: Session, counters: Counters, now: number) {
  const columns = Object.keys(counters).map(columnOf);
  const sums = columns.map((column) => `${column} = samples.${column} + excluded.${column}`);
  await sql`
    insert into samples (minute, ${sql.raw(columns.join())})
    values (${sql.join([now - (now % MINUTE_MS), ...Object.values(counters)])})
    on conflict (minute) do update set ${sql.raw(sums.join())}`.execute(dbOf(session));
  await dbOf(session)
    .deleteFrom("samples")
    .where("minute", "<", now - KEPT_MS)
    .execute();
}
