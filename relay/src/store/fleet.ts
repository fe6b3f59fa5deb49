// What the API, the fleet page and `etch device` show.

import type { HoleKind } from "../domain/batch/holes.js";
import { ChainState } from "../domain/context.js";
import { BARS, holdOf } from "../domain/sender/sender.js";
import {
  diagnose,
  HOLD_STATUSES,
  NO_HISTORY,
  STATUSES,
  STUCK,
  type Status,
} from "../domain/status.js";
import { NotFoundError } from "../evidence/final-batch.js";
import type { Hex } from "../protocol/bytes.js";
import { DeviceState, Reason } from "../protocol/codes.js";
import { type AggregatorView, showAggregators } from "./aggregators.js";
import { findChain } from "./chain-state.js";
import { IS_SHUT_OUT } from "./enrolment.js";
import { streamsOf } from "./final-batches.js";
import { column, query, type Session } from "./session.js";
import { eachItem } from "./table.js";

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
  /** Words, each of which must be in the address or the label. */
  search?: string;
  status?: Status | "stuck";
  offset?: number;
  limit?: number;
}

export interface DevicePage {
  total: number;
  devices: DeviceView[];
}

type SampleColumn = "stored" | "stored_ms" | "finalised" | "readings" | "final_ms" | "spent_gwei";

export interface FleetView {
  now: number;
  chain?: { id: string; head: number; final: number; seenAt: number; fault: string | null };
  statuses: { status: Status; count: number; isStuck: boolean }[];
  backlog: number;
  aggregators: AggregatorView[];
  /** For each minute, the Counters under the names of their columns. */
  samples: Record<"minute" | SampleColumn, number>[];
}

const STALLED_AFTER_MS = 10 * 60_000;
/** A search that fails is tried again well within this time. */
const SEARCH_FAILS_FOR_MS = 2 * 60_000;
const SILENT_AFTER_MS = 24 * 3_600_000;

/** Released firmware does not name its relay, but ignores its `final`. A link can lose a few. */
const MAX_UNHEEDED = 4;

/** `holdOf` as SQL: its answer for each contract and each hold that an account can have. */
function holdAt(chain: ChainState, now: number): string {
  const holds = [Reason.none, Reason.noFunds, ...BARS];
  const on = (contract: Hex | null) => {
    const answerTo = (hold: number) => holdOf({ hold, remote: { contract } }, { chain, now });
    return `case a.hold ${holds.map((hold) => `when ${hold} then ${answerTo(hold)}`).join(" ")} end`;
  };
  const special = chain.contracts.filter(
    ({ address }) => /^0x\w+$/.test(address) && on(address) !== on(null),
  );
  const cases = special.map(({ address }) => `when '${address}' then ${on(address)}`);
  return cases.length > 0 ? `case a.contract ${cases.join(" ")} else ${on(null)} end` : on(null);
}

/** Worked out in the database, so that counting and paging a large fleet fetch few rows. */
function statusAt(chain: ChainState, time: number): string {
  // Whole minutes keep the statement the same from one request to the next.
  const now = time - (time % 60_000);
  const hold = holdAt(chain, time);
  const held = (status: Status) =>
    `${hold} in (${HOLD_STATUSES.filter(([, name]) => name === status).map(([reason]) => reason)})`;
  const searchFailed = `coalesce(a.refused_text, '') like '${NO_HISTORY.replaceAll("'", "''")}%'`;
  const serving = chain.aggregators
    .filter(({ address, term }) => term !== "closed" && /^0x\w+$/.test(address))
    .map(({ address }) => `'${address}'`);
  const conditions: Record<Status, string> = {
    revoked: IS_SHUT_OUT,
    retired: `a.state = ${DeviceState.retired}`,
    fault: `a.state = ${DeviceState.fault}`,
    "no node": `a.last_contact is not null and ${held("no node")}`,
    "no history": `${searchFailed} and a.lookup_at > 0 and a.refused_at > ${now - SEARCH_FAILS_FOR_MS}`,
    "wrong aggregator": `a.aggregator not in (${["''", ...serving]})`,
    refused: `${held("refused")} or a.state = ${DeviceState.refused}
      or a.refused_at > coalesce(a.last_contact, 0) and not ${searchFailed}`,
    new: "a.last_contact is null",
    "no funds": `${held("no funds")} or a.state = ${DeviceState.noFunds}`,
    reverting: held("reverting"),
    "wrong relay": `a.relay_prefix is null and a.unheeded >= ${MAX_UNHEEDED}
      or a.relay_prefix <> (select substr(relay, 1, 10) from chain)
        and a.relay_prefix <> (select substr(coalesce(former_relay, relay), 1, 10) from chain)`,
    "over ceiling": `a.state = ${DeviceState.overCeiling}`,
    "over budget": `a.state = ${DeviceState.overBudget}`,
    stalled: `a.waiting > 0 and a.waiting_since < ${now - STALLED_AFTER_MS}`,
    silent: `a.last_contact < ${now - SILENT_AFTER_MS}`,
    "bytes lost": "exists (select 1 from holes where device = a.address and kind = 'bytes_lost')",
    retiring: "d.retired_at is not null",
    syncing: `a.state = ${DeviceState.syncing}`,
    ok: "1 = 1",
  };
  const cases = STATUSES.map((status) => `when ${conditions[status]} then '${status}'`);
  return `case ${cases.join(" ")} end`;
}

/** A table of DeviceViews. The backlog is the last poll's journal, less what has become final since. */
const fleet = async (
  session: Session,
) => `(select d.address, d.label, a.last_contact as "lastContact",
    case when a.proven_end >= a.journal_end then 0
      when a.proven_end > a.journal_first then a.journal_end - a.proven_end
      else a.journal_end - a.journal_first end as backlog,
    case when a.probed_at is not null or a.balance <> '0' then a.balance end as balance,
    ${statusAt((await findChain(session)) ?? new ChainState(), Date.now())} as status
  from devices as d join accounts as a on a.address = d.address) as fleet`;

const hasStatus = (statuses: Status[]) => `status in (${statuses.map((name) => `'${name}'`)})`;

/** Without case or accents. Neither database folds these as the other does, so it is done here. */
const fold = (text: string) => text.normalize("NFKD").replace(/\p{M}/gu, "").toUpperCase();

/** The devices that have each of some words in their address or label. */
async function search(session: Session, text: string): Promise<Hex[]> {
  // Folding makes three dots of the ellipsis in a shortened address.
  const words = fold(text).split(/\s+|\.{3}/);
  const lines = await column<string>(session, "select address || ' ' || label from devices");
  const hasAll = (line: string) => words.every((word) => line.includes(word));
  return lines.filter((line) => hasAll(fold(line))).map((line) => line.slice(0, line.indexOf(" ")));
}

/** Devices that need attention come first. */
export async function listDevices(session: Session, wanted: DeviceQuery = {}): Promise<DevicePage> {
  const { search: text, status, offset = 0, limit = 2 ** 31 - 1 } = wanted;
  const statuses = status === "stuck" ? STUCK : STATUSES.filter((name) => name === status);
  const found = text ? [JSON.stringify(await search(session, text))] : [];
  const isFound = text ? `address in (select k.value from ${eachItem(session, "text")})` : "true";
  const matching = `where ${isFound} and ${status ? hasStatus(statuses) : "true"}`;
  const views = await fleet(session);
  const count = `select count(*) from ${status ? views : "devices"} ${matching}`;
  const [total = 0] = await column<number>(session, count, found);
  const page = `select * from ${views} ${matching}
    order by ${hasStatus(STUCK)} desc, label, address limit ? offset ?`;
  const rows = await query<DeviceView>(session, page, [...found, limit, offset]);
  return { total, devices: rows.map((row) => ({ ...row, ...diagnose(row.status) })) };
}

export async function showDevice(session: Session, address: Hex): Promise<DeviceDetail> {
  const ask = <Row>(sql: string) => query<Row>(session, sql, [address]);
  const [view] = await ask<DeviceView>(`select * from ${await fleet(session)} where address = ?`);
  const [row] = await ask<DeviceDetail & { at: number | null; text: string }>(
    `select owner, enrolled_at as "enrolledAt", included as nonce, waiting,
       a.policy_version as "policyVersion",
       case when a.policy_version > 0 and d.policy_version > a.policy_version
         then d.policy_version end as "queuedPolicyVersion",
       refused_at as "at", coalesce(refused_text, '') as "text"
     from devices as d join accounts as a on a.address = d.address where d.address = ?`,
  );
  if (!view || !row) throw new NotFoundError(`${address} is not enrolled`);
  const { at, text, ...detail } = row;
  return {
    ...view,
    ...diagnose(view.status),
    ...detail,
    refusal: at ? { at, text } : null,
    streams: await streamsOf(session, address),
    holes: await ask(`select stream, first_index as "first", end_index - 1 as "last", kind
      from holes where device = ? limit 100`),
  };
}

export async function showFleet(session: Session, minutes: number): Promise<FleetView> {
  const now = Date.now();
  const totals = `select status, count(*) as "count", sum(backlog) as backlog from ${await fleet(session)}
    group by status order by 2 desc`;
  const groups = await query<{ status: Status; count: number; backlog: number }>(session, totals);
  const chain = `select chain_id as id, head_block as head, final_block as "final",
    seen_at as "seenAt", fault from chain`;
  const samples = "select * from samples where minute > ? order by minute";
  return {
    now,
    chain: (await query<FleetView["chain"]>(session, chain))[0],
    statuses: groups.map(({ status, count }) => ({
      status,
      count,
      isStuck: STUCK.includes(status),
    })),
    backlog: groups.reduce((sum, group) => sum + group.backlog, 0),
    aggregators: await showAggregators(session),
    samples: await query(session, samples, [now - minutes * 60_000]),
  };
}

const TOTALS = {
  waiting: "select sum(waiting) from accounts",
  held: "select count(*) from accounts where hold > 0",
  holes: "select count(*) from holes",
};

export async function fleetTotal(session: Session, name: keyof typeof TOTALS): Promise<number> {
  return (await column<number>(session, TOTALS[name]))[0] ?? 0;
}

/** It reads every batch, so it is for small fleets. */
export async function storedReadings(session: Session): Promise<number> {
  return (await column<number>(session, "select sum(readings) from batches"))[0] ?? 0;
}

/** How many devices have each status. */
export async function countStatuses(session: Session): Promise<Map<Status, number>> {
  const { statuses } = await showFleet(session, 0);
  return new Map(statuses.map(({ status, count }) => [status, count]));
}

/** The balance, in wei, of each treasury, once the node has given it. */
export function ownBalances(session: Session) {
  const sql = `select address, balance from accounts as a where probed_at is not null
    and not exists (select 1 from devices where address = a.address)
    and not exists (select 1 from chain where aggregators like '%' || a.address || '%')`;
  return query<{ address: Hex; balance: string }>(session, sql);
}
