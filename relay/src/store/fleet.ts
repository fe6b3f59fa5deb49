// What the API, the fleet page and `etch device` show.

import { sql } from "kysely";
import type { HoleKind } from "../domain/batch/holes.js";
import type { Status } from "../domain/status.js";
import { diagnose, STATUSES, STUCK } from "../domain/status.js";
import { NotFoundError } from "../evidence/final-batch.js";
import type { Hex } from "../protocol/bytes.js";
import { DeviceState, Reason } from "../protocol/codes.js";
import { streamsOf } from "./final-batches.js";
import type { Schema } from "./schema.js";
import type { Session } from "./session.js";
import { dbOf } from "./session.js";

export interface DeviceView {
  address: Hex;
  label: string;
  status: Status;
  problem?: string;
  advice?: string;
  /** Unix time in milliseconds. */
  lastContact: number | null;
  /** Leaves in its journal that are not final. */
  backlog: number;
  /** In wei. Null until the node has been asked. */
  balance: string | null;
}

export interface DeviceDetail extends DeviceView {
  owner: Hex | null;
  enrolledAt: number;
  nonce: number;
  /** Transactions that are stored and not yet in a block. */
  waiting: number;
  policyVersion: number;
  queuedPolicyVersion: number | null;
  refusal: { at: number; text: string } | null;
  streams: Hex[];
  holes: { stream: Hex; first: number; last: number; kind: HoleKind }[];
}

export interface DeviceQuery {
  /** Part of an address or a label. */
  search?: string;
  status?: Status | "stuck";
  offset?: number;
  limit?: number;
}

export interface DevicePage {
  total: number;
  devices: DeviceView[];
}

export interface FleetView {
  now: number;
  chain?: { id: string; head: number; final: number; seenAt: number; fault: string | null };
  statuses: { status: Status; count: number; isStuck: boolean }[];
  backlog: number;
  samples: Schema["samples"][];
}

const STALLED_AFTER_MS = 10 * 60_000;
const SILENT_AFTER_MS = 24 * 3_600_000;

/** Worked out in the database, so that counting and paging a large fleet fetch few rows. */
function statusAt(time: number) {
  // Whole minutes keep the statement the same from one request to the next.
  const now = time - (time % 60_000);
  const conditions: Record<Status, string> = {
    revoked: "d.revoked_at is not null",
    retired: `a.state = ${DeviceState.retired}`,
    fault: `a.state = ${DeviceState.fault}`,
    refused: `a.state = ${DeviceState.refused} or a.refused_at > coalesce(a.last_contact, 0)`,
    new: "a.last_contact is null",
    "no funds": `a.hold = ${Reason.noFunds} or a.state = ${DeviceState.noFunds}`,
    reverting: `a.hold = ${Reason.commitsRevert}`,
    "over ceiling": `a.state = ${DeviceState.overCeiling}`,
    "over budget": `a.state = ${DeviceState.overBudget}`,
    stalled: `a.waiting > 0 and a.waiting_since < ${now - STALLED_AFTER_MS}`,
    silent: `a.last_contact < ${now - SILENT_AFTER_MS}`,
    retiring: "d.retired_at is not null",
    syncing: `a.state = ${DeviceState.syncing}`,
    ok: "1 = 1",
  };
  const cases = STATUSES.map((status) => `when ${conditions[status]} then '${status}'`);
  return sql.raw<Status>(`case ${cases.join(" ")} end`);
}

const joined = (session: Session) =>
  dbOf(session).selectFrom("devices as d").innerJoin("accounts as a", "a.address", "d.address");

/** The last poll's journal, less what has become final since. */
const backlog = sql<number>`case
  when a.proven_end >= a.journal_end then 0
  when a.proven_end > a.journal_first then a.journal_end - a.proven_end
  else a.journal_end - a.journal_first end`;

function fleet(session: Session) {
  const rows = joined(session)
    .select(["d.address", "d.label", "a.last_contact as lastContact", backlog.as("backlog")])
    .select(
      sql<
        string | null
      >`case when a.probed_at is not null or a.balance <> '0' then a.balance end`.as("balance"),
    )
    .select(statusAt(Date.now()).as("status"));
  return dbOf(session).selectFrom(rows.as("fleet"));
}

/** Devices that need attention come first. */
export async function listDevices(session: Session, query: DeviceQuery = {}): Promise<DevicePage> {
  const { search, status, offset = 0, limit = 2 ** 31 - 1 } = query;
  let matching = fleet(session);
  if (status) matching = matching.where("status", "in", status === "stuck" ? STUCK : [status]);
  if (search) {
    const pattern = `%${search.replace(/[!%_]/g, "!$&")}%`;
    matching = matching.where(
      sql<boolean>`lower(address || ' ' || label) like lower(${pattern}) escape '!'`,
    );
  }
  const { total } = await matching
    .select(({ fn }) => fn.countAll<number>().as("total"))
    .executeTakeFirstOrThrow();
  const rows = await matching
    .selectAll()
    .orderBy((eb) => eb("status", "in", STUCK), "desc")
    .orderBy("label")
    .orderBy("address")
    .limit(limit)
    .offset(offset)
    .execute();
  return { total, devices: rows.map((row) => ({ ...row, ...diagnose(row.status) })) };
}

export async function showDevice(session: Session, address: Hex): Promise<DeviceDetail> {
  const view = await fleet(session).selectAll().where("address", "=", address).executeTakeFirst();
  if (!view) throw new NotFoundError(`${address} is not enrolled`);
  const row = await joined(session)
    .selectAll("a")
    .select(["d.owner", "d.enrolled_at", "d.policy_version as queued"])
    .where("d.address", "=", address)
    .executeTakeFirstOrThrow();
  const holes = await dbOf(session)
    .selectFrom("holes")
    .select(["stream", "first_index as first", sql<number>`end_index - 1`.as("last"), "kind"])
    .where("device", "=", address)
    .limit(100)
    .execute();
  return {
    ...view,
    ...diagnose(view.status),
    owner: row.owner,
    enrolledAt: row.enrolled_at,
    nonce: row.included,
    waiting: row.waiting,
    policyVersion: row.policy_version,
    queuedPolicyVersion:
      row.policy_version > 0 && row.queued > row.policy_version ? row.queued : null,
    refusal: row.refused_at ? { at: row.refused_at, text: row.refused_text ?? "" } : null,
    streams: await streamsOf(session, address),
    holes,
  };
}

export async function showFleet(session: Session, minutes: number): Promise<FleetView> {
  const db = dbOf(session);
  const now = Date.now();
  const groups = await fleet(session)
    .select(({ fn }) => [
      "status",
      fn.countAll<number>().as("count"),
      fn.sum<number>("backlog").as("backlog"),
    ])
    .groupBy("status")
    .orderBy("count", "desc")
    .execute();
  const chain = await db
    .selectFrom("chain")
    .select([
      "chain_id as id",
      "head_block as head",
      "final_block as final",
      "seen_at as seenAt",
      "fault",
    ])
    .executeTakeFirst();
  const recent = db
    .selectFrom("samples")
    .selectAll()
    .where("minute", ">", now - minutes * 60_000);
  return {
    now,
    chain,
    statuses: groups.map(({ status, count }) => ({
      status,
      count,
      isStuck: STUCK.includes(status),
    })),
    backlog: groups.reduce((sum, group) => sum + group.backlog, 0),
    samples: await recent.orderBy("minute").execute(),
  };
}

/** For metrics. */
export async function fleetTotal(
  session: Session,
  of: "waiting" | "held" | "holes",
): Promise<number> {
  const total = {
    waiting: sql<{ n: number }>`select sum(waiting) as n from accounts`,
    held: sql<{ n: number }>`select count(*) as n from accounts where hold > 0`,
    holes: sql<{ n: number }>`select count(*) as n from holes`,
  }[of];
  return (await total.execute(dbOf(session))).rows[0]?.n ?? 0;
}
