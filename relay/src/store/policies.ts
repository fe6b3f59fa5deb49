// The policy updates that owners have signed, and where each device stands with them.
import type { Hex } from "../protocol/bytes.js";
import { decodePolicy } from "../protocol/policy.js";
import { inParts, insert, query, ROWS_PER_PART, type Session } from "./session.js";

export interface PolicyState {
  address: Hex;
  owner: Hex | null;
  revokedAt: number | null;
  retiredAt: number | null;
  /** The latest policy that was queued, and its version or 0. */
  policy: Buffer | null;
  queued: number;
  /** From its last poll, and so only the device's word. */
  reported: number;
  relayPrefix: Hex | null;
}

const STATES = `select d.address, owner, revoked_at as "revokedAt", retired_at as "retiredAt", policy,
    d.policy_version as queued, a.policy_version as reported, relay_prefix as "relayPrefix"
  from devices as d join accounts as a on a.address = d.address
  left join policies as p on p.device = d.address and p.version = d.policy_version`;

const marksFor = (values: unknown[]): string => values.map(() => "?").join();

/** Of these devices, or else of all that are neither revoked nor retired. */
export async function policyStates(session: Session, addresses?: Hex[]): Promise<PolicyState[]> {
  if (!addresses) {
    return query(session, `${STATES} where revoked_at is null and retired_at is null order by 1`);
  }
  const distinct = [...new Set(addresses)];
  const states: PolicyState[] = [];
  for (let at = 0; at < distinct.length; at += ROWS_PER_PART) {
    const part = distinct.slice(at, at + ROWS_PER_PART);
    const sql = `${STATES} where d.address in (${marksFor(part)})`;
    states.push(...(await query<PolicyState>(session, sql, part)));
  }
  return states;
}

/** Keeps an owner's signed updates, in place of any of that version, until each device polls. */
export function queuePolicies(
  store: Session,
  policy: Buffer,
  signed: { device: Hex; signature: Buffer }[],
): Promise<void> {
  const { version, owner } = decodePolicy(policy);
  const replace = `on conflict (device, version)
    do update set policy = excluded.policy, signature = excluded.signature`;
  return inParts(store, signed, async (session, part) => {
    const rows = part.map(({ device, signature }) => ({ device, version, policy, signature }));
    await insert(session, "policies", rows, replace);
    const advance = `update devices set policy_version = ?, owner = ?
      where policy_version <= ? and address in (${marksFor(part)})`;
    await query(session, advance, [version, owner, version, ...part.map(({ device }) => device)]);
  });
}
