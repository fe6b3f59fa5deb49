// What the operator decides: which devices are served, and the policy updates that wait for them.
import type { Hex } from "../protocol/bytes.js";
import { decodePolicy } from "../protocol/policy.js";
import { column, insert, inTransaction, query, type Session } from "./session.js";

const ROWS_PER_STATEMENT = 500;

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

/**
 * Enrols all or none, and says how many were new. A device that is already there keeps whatever
 * is not given, and stays revoked if it was.
 */
export function enrol(store: Session, devices: readonly Enrolment[]): Promise<number> {
  const enrolledAt = Date.now();
  const rows = devices.map(({ address, label = "", owner, tlsKey }) => ({
    address: address.toLowerCase(),
    label,
    owner: owner?.toLowerCase() ?? null,
    tlsKey: tlsKey ?? null,
    enrolledAt,
  }));
  const distinct = [...new Map(rows.map((row) => [row.address, row])).values()];
  const merge = `on conflict (address) do update
    set label = coalesce(nullif(excluded.label, ''), devices.label),
      owner = coalesce(excluded.owner, devices.owner),
      tls_key = coalesce(excluded.tls_key, devices.tls_key)`;
  return inTransaction(store, async (session) => {
    let added = 0;
    for (let at = 0; at < distinct.length; at += ROWS_PER_STATEMENT) {
      const chunk = distinct.slice(at, at + ROWS_PER_STATEMENT);
      await insert(session, "devices", chunk, merge);
      const keys = chunk.map(({ address }) => ({ address }));
      added += (await insert(session, "accounts", keys, "on conflict do nothing returning 1"))
        .length;
    }
    return added;
  });
}

/** The relay refuses it from its next message on, and never funds it. False if it is unknown. */
export async function revoke(session: Session, address: string): Promise<boolean> {
  const sql =
    "update devices set revoked_at = coalesce(revoked_at, ?) where address = ? returning 1";
  return (await query(session, sql, [Date.now(), address.toLowerCase()])).length > 0;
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

export const revokedDevices = (session: Session) =>
  column<Hex>(session, "select address from devices where revoked_at is not null");

export const devicesInService = (session: Session) =>
  column<Hex>(
    session,
    "select address from devices where revoked_at is null and retired_at is null",
  );

/** Keeps an owner's signed update, in place of any of that version, until the device polls. */
export function queuePolicy(store: Session, address: string, policy: Buffer, signature: Buffer) {
  const device = address.toLowerCase();
  const { version, owner } = decodePolicy(policy);
  const replace = `on conflict (device, version)
    do update set policy = excluded.policy, signature = excluded.signature`;
  const advance = `update devices set policy_version = ?, owner = ?
    where address = ? and policy_version <= ?`;
  return inTransaction(store, async (session) => {
    await insert(session, "policies", [{ device, version, policy, signature }], replace);
    await query(session, advance, [version, owner, device, version]);
  });
}

/** The updates after the version that a device has, oldest first. */
export function policiesAfter(session: Session, device: Hex, version: number, limit: number) {
  const sql = `select policy, signature from policies where device = ? and version > ?
    order by version limit ${limit}`;
  return query<{ policy: Buffer; signature: Buffer }>(session, sql, [device, version]);
}
