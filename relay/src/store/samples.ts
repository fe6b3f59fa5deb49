import { DAY_MS } from "../domain/settings.js";
import type { Tally } from "../domain/tally.js";
import type { Session } from "./store.js";
import { query } from "./table.js";

const MINUTE_MS = 60_000;
const KEPT_MS = 400 * DAY_MS;

/** Adds to this minute's row, which every relay shares. */
export async function writeSample(session: Session, tally: Tally, now: number): Promise<void> {
  const { stored, storedMs, finalised, readings, finalMs, spentGwei } = tally;
  const sums = ["stored", "stored_ms", "finalised", "readings", "final_ms", "spent_gwei"];
  await query(
    session,
    `insert into samples (minute, ${sums.join()}) values (?, ?, ?, ?, ?, ?, ?)
     on conflict (minute) do update
     set ${sums.map((column) => `${column} = samples.${column} + excluded.${column}`).join()}`,
    [now - (now % MINUTE_MS), stored, storedMs, finalised, readings, finalMs, spentGwei],
  );
  await query(session, "delete from samples where minute < ?", [now - KEPT_MS]);
}
