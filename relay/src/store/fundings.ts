// Top-ups from the treasury. One is open until its outcome is final.

import { sql } from "kysely";
import type { Hex } from "../protocol/bytes.js";
import { DeviceState, Reason } from "../protocol/codes.js";
import type { FinalBody } from "../protocol/downlink.js";
import type { Session } from "./session.js";
import { dbOf } from "./session.js";

/** Those that are stuck come first. One that is retiring is listed only if it is stuck. */
export async function devicesToFund(session: Session, belowWei: bigint): Promise<Hex[]> {
  const { rows } = await sql<{ address: Hex }>`
    select a.address from accounts as a join devices as d on d.address = a.address
    where (a.hold = ${Reason.noFunds}
        or cast(a.balance as double precision) < ${Number(belowWei)} and d.retired_at is null)
      and a.probed_at is not null and a.state <> ${DeviceState.retired} and d.revoked_at is null
      and not exists (select 1 from fundings where device = a.address and outcome is null)
    order by a.hold desc, a.address`.execute(dbOf(session));
  return rows.map(({ address }) => address);
}

export async function openFundingNonces(session: Session, treasury: Hex): Promise<number[]> {
  const open = dbOf(session).selectFrom("fundings").select("nonce").where("outcome", "is", null);
  return (await open.where("treasury", "=", treasury).execute()).map(({ nonce }) => nonce);
}

export async function fundingsSince(session: Session, time: number) {
  const all = dbOf(session).selectFrom("fundings").select(["device", "value"]);
  const rows = await all.where("created_at", ">", time).execute();
  return rows.map(({ device, value }) => ({ device, value: BigInt(value) }));
}

export async function addFundings(
  session: Session,
  { treasury, value, now }: { treasury: Hex; value: bigint; now: number },
  topUps: { nonce: number; device: Hex }[],
): Promise<void> {
  const rows = topUps.map((topUp) => ({ ...topUp, treasury, value: `${value}`, created_at: now }));
  if (rows.length > 0) await dbOf(session).insertInto("fundings").values(rows).execute();
}

export async function closeFunding(session: Session, treasury: Hex, end: FinalBody["outcomes"][0]) {
  await dbOf(session)
    .updateTable("fundings")
    .set({ outcome: end.outcome, tx_hash: end.hash })
    .where("treasury", "=", treasury)
    .where("nonce", "=", end.nonce)
    .execute();
}
