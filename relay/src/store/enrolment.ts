// What the operator decides: which devices are served, and the policy updates that wait for them.
import type { Hex } from "../protocol/bytes.js";
import { enrolmentRecords } from "./archived.js";
import { queuePolicies } from "./policies.js";
import { column, inParts, insert, query, type Session } from "./session.js";
import { eachItem } from "./table.js";

const PROBE_GAP_MS = 2;

/** Of `devices as d`. One that was told to retire after it was revoked is served again for that. */
export const IS_SHUT_OUT = "d.revoked_at >= coalesce(d.retired_at, 0)";

export interface Enrolment {
  address: string;
  label?: string;
  /** Where a sweep goes. The relay uses it only to estimate that transfer's gas. */
  owner?: string;
  /** The uncompressed P-256 key that the account key vouched for. */
  tlsKey?: Hex;
}

interface EnrolledDevice {
  address: Hex;
  label: string;
  owner: Hex | null;
  tlsKey: Hex | null;
  revokedAt: number | null;
  /** When the operator asked it to retire. It has done so once its polls say so. */
  retiredAt: number | null;
  /** The latest policy that was queued, its version or 0, and the version of its last poll. */
  policy: Buffer | null;
  queued: number;
  reported: number;
}

const ENROLLED = `select d.address, label, owner, tls_key as "tlsKey", revoked_at as "revokedAt",
    retired_at as "retiredAt", policy, d.policy_version as queued, a.policy_version as reported
  from devices as d join accounts as a on a.address = d.address
  left join policies as p on p.device = d.address and p.version = d.policy_version`;

/** Sets a row aside for the archive. The time never goes back, whatever the clock does. */
const changed = (now: number) => `archived = 0, changed_at =
  case when devices.changed_at < ${now} then ${now} else devices.changed_at + 1 end`;

/**
 * Says how many were new. A device that is already there keeps whatever is not given, and stays
 * revoked if it was. Many are enrolled a part at a time, so that a running relay can write too.
 */
export async function enrol(store: Session, devices: readonly Enrolment[]): Promise<number> {
  const now = Date.now();
  const rows = devices.map(({ address, label = "", owner, tlsKey }) => ({
    address: address.toLowerCase(),
    label,
    owner: owner?.toLowerCase() ?? null,
    tlsKey: tlsKey ?? null,
    enrolledAt: now,
    changedAt: now,
  }));
  const distinct = [...new Map(rows.map((row) => [row.address, row])).values()];
  // In the order of the tables' keys, each part touches few pages.
  distinct.sort((a, b) => (a.address < b.address ? -1 : 1));
  const merge = `on conflict (address) do update
    set label = coalesce(nullif(excluded.label, ''), devices.label),
      owner = coalesce(excluded.owner, devices.owner),
      tls_key = coalesce(excluded.tls_key, devices.tls_key), ${changed(now)}`;
  let added = 0;
  await inParts(store, distinct, async (session, part, at) => {
    // The relay asks the node about each new account, and working devices must not wait behind all.
    const accounts = part.map(({ address }) => ({ address, dueAt: at && now + at * PROBE_GAP_MS }));
    await insert(session, "devices", part, merge);
    added += (await insert(session, "accounts", accounts, "on conflict do nothing returning 1"))
      .length;
  });
  return added;
}

/** The relay refuses it from its next message on, and never funds it. False if it is unknown. */
export async function revoke(store: Session, given: string): Promise<boolean> {
  const [address, now] = [given.toLowerCase(), Date.now()];
  const sql = `update devices set ${changed(now)},
    revoked_at = case when revoked_at is null or retired_at > revoked_at then ? else revoked_at end
    where address = ? returning 1`;
  if ((await query(store, sql, [now, address])).length === 0) return false;
  // A relay archives it too, but may be stopped. This machine may not have the archive at all.
  await store.archive?.write(await enrolmentRecords(store, address)).catch(() => {});
  return true;
}

export async function markRetiring(session: Session, address: Hex): Promise<void> {
  await query(session, "update devices set retired_at = ? where address = ?", [
    Date.now(),
    address,
  ]);
}

export async function findEnrolment(session: Session, address: Hex) {
  return (await query<EnrolledDevice>(session, `${ENROLLED} where d.address = ?`, [address]))[0];
}

export function enrolmentsMatching(session: Session, address: Hex, label: string) {
  const sql = `${ENROLLED} where d.address = ? or label = ?`;
  return query<EnrolledDevice>(session, sql, [address, label]);
}

/** Labels have no index, so any number of them are sought in one reading of the table. */
export async function devicesLabelled(session: Session, labels: string[]) {
  const found = new Map<string, Hex[]>();
  if (labels.length === 0) return found;
  const sql = `select address, label from devices
    where label in (select k.value from ${eachItem(session, "text")})`;
  const rows = await query<EnrolledDevice>(session, sql, [JSON.stringify(labels)]);
  for (const { address, label } of rows)
    found.get(label)?.push(address) ?? found.set(label, [address]);
  return found;
}

export const revokedDevices = (session: Session) =>
  column<Hex>(session, `select address from devices as d where ${IS_SHUT_OUT}`);

export const queuePolicy = (store: Session, address: string, policy: Buffer, signature: Buffer) =>
  queuePolicies(store, policy, [{ device: address.toLowerCase(), signature }]);

/** The updates after the version that a device has, oldest first. */
export function policiesAfter(session: Session, device: Hex, version: number, limit: number) {
  const sql = `select policy, signature from policies where device = ? and version > ?
    order by version limit ${limit}`;
  return query<{ policy: Buffer; signature: Buffer }>(session, sql, [device, version]);
}
