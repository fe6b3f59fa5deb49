// Finding accounts. To read or change one, lock it in a unit of work.
import type { Hex } from "../protocol/bytes.js";
import { column, insert, type Session } from "./session.js";

/** Adds an account whose key the relay holds, unless it is there. */
export async function addOwnAccount(session: Session, address: Hex): Promise<void> {
  await insert(session, "accounts", [{ address }], "on conflict do nothing");
}

export const waitingAccounts = (session: Session) =>
  column<Hex>(session, "select address from accounts where waiting > 0");

/**
 * Up to `limit` of each: due by the clock, put off past `horizon`, and waiting for a final block. The
 * orders keep PostgreSQL to the indexes, whatever its statistics say.
 */
export function dueAccounts(
  session: Session,
  [now, horizon]: [number, number],
  finalBlock: number,
  limit: number,
) {
  const sql = `select address from (select address from accounts where due_at <= ?
      order by due_at limit ${limit}) as by_time
    union all select address from (select address from accounts where due_at > ?
      order by due_at limit ${limit}) as by_step
    union all select address from (select address from accounts where due_block <= ?
      order by due_block limit ${limit}) as by_block`;
  return column<Hex>(session, sql, [now, horizon, finalBlock]);
}

/** Those with a transaction or an anchor in a block after this one. */
export function accountsMinedAfter(session: Session, block: number): Promise<Hex[]> {
  const sql = `select device from transactions where block_number > ?
    union select device from batches where archived = 0 and block_number > ?`;
  return column(session, sql, [block, block]);
}
