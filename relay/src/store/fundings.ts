// Top-ups from the treasury. One is open until its outcome is final.

import type { Hex } from "../protocol/bytes.js";
import { DeviceState, Reason } from "../protocol/codes.js";
import type { FinalBody } from "../protocol/downlink.js";
import { column, insert, query, type Session } from "./session.js";

export interface Funding {
  treasury: Hex;
  nonce: number;
  device: Hex;
  /** In wei, in decimal. */
  value: string;
  createdAt: number;
}

/**
 * Those that are stuck come first. One that is retiring is listed only if it is stuck, and one with
 * an aggregator only if it is stuck on something that no round will carry.
 */
export function devicesToFund(session: Session, belowWei: bigint): Promise<Hex[]> {
  const sql = `select a.address from accounts as a join devices as d on d.address = a.address
    where (a.hold = ? or cast(a.balance as double precision) < ?
        and d.retired_at is null and a.aggregator is null)
      and a.probed_at is not null and a.state <> ? and d.revoked_at is null
      and (a.aggregator is null or exists (select 1 from transactions as t left join batches as b
        using (device, stream, first_index, variant) where t.device = a.address
          and t.raw is not null and t.block_number is null and coalesce(b.queued, 0) = 0))
      and not exists (select 1 from fundings where device = a.address and outcome is null)
    order by a.hold desc, a.address`;
  return column(session, sql, [Reason.noFunds, Number(belowWei), DeviceState.retired]);
}

export function openNonces(session: Session, treasury: Hex): Promise<number[]> {
  const sql = "select nonce from fundings where treasury = ? and outcome is null";
  return column(session, sql, [treasury]);
}

/** Leaves out any that a wrong clock dated after `until`. */
export function between(session: Session, time: number, until: number) {
  const sql = "select device, value from fundings where created_at > ? and created_at < ?";
  return query<Pick<Funding, "device" | "value">>(session, sql, [time, until]);
}

export const add = (session: Session, rows: Funding[]) => insert(session, "fundings", rows);

export async function close(session: Session, treasury: Hex, end: FinalBody["outcomes"][0]) {
  const sql = "update fundings set outcome = ?, tx_hash = ? where treasury = ? and nonce = ?";
  await query(session, sql, [end.outcome, end.hash, treasury, end.nonce]);
}
