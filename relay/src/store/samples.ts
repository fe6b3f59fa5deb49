import type { Counters } from "../domain/counters.js";
import { DAY_MS } from "../domain/settings.js";
import { columnOf, insert, query, type Session } from "./session.js";

const MINUTE_MS = 60_000;
const KEPT_MS = 400 * DAY_MS;

/** Adds to this minute's row, which every relay shares. */
export async function writeSample(session: Session, counters: Counters, now: number) {
  const columns = Object.keys(counters).map(columnOf);
  const sums = columns.map((name) => `${name} = samples.${name} + excluded.${name}`);
  const row = { minute: now - (now % MINUTE_MS), ...counters };
  await insert(session, "samples", [row], `on conflict (minute) do update set ${sums}`);
  await query(session, "delete from samples where minute < ?", [now - KEPT_MS]);
}
