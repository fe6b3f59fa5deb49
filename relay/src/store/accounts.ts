// Finding accounts. To read or change one, lock it in a unit of work.

import { sql } from "kysely";
import type { Hex } from "../protocol/bytes.js";
import type { Session } from "./session.js";
import { dbOf } from "./session.js";

const addresses = (session: Session) => dbOf(session).selectFrom("accounts").select("address");

export async function addressesIn(query: { execute(): Promise<{ address: Hex }[]> }) {
  return (await query.execute()).map(({ address }) => address);
}

/** Adds an account whose key the relay holds, unless it is there. */
export async function addOwnAccount(session: Session, address: Hex): Promise<void> {
  await dbOf(session)
    .insertInto("accounts")
    .values({ address })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export const allAccounts = (session: Session) => addressesIn(addresses(session));

export const waitingAccounts = (session: Session) =>
  addressesIn(addresses(session).where("waiting", ">", 0));

/** Up to `limit` that are due by the clock, and as many whose block has become final. */
export function dueAccounts(session: Session, now: number, finalBlock: number, limit: number) {
  const due = sql<{ address: Hex }>`
    select address from (select address from accounts where due_at <= ${now}
      order by due_at limit ${sql.lit(limit)}) as by_time
    union all select address from (select address from accounts where due_block <= ${finalBlock}
      limit ${sql.lit(limit)}) as by_block`;
  return due.execute(dbOf(session)).then(({ rows }) => rows.map(({ address }) => address));
}

/** Those with a transaction or an anchor in a block after this one. */
export function accountsMinedAfter(session: Session, block: number): Promise<Hex[]> {
  const after = (table: "transactions" | "batches") =>
    dbOf(session).selectFrom(table).select("device as address").where("block_number", ">", block);
  return addressesIn(
    after("transactions").union(after("batches").where("archived", "=", sql.lit(0))),
  );
}
