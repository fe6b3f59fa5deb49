import { sql } from "kysely";
import type { Hex } from "../protocol/bytes.js";
import { decodePolicy } from "../protocol/policy.js";
import { addressesIn } from "./accounts.js";
import type { Session } from "./session.js";
import { dbOf, inTransaction } from "./session.js";
import type { Store } from "./store.js";

const ROWS_PER_STATEMENT = 500;

export interface Enrolment {
  address: string;
  label?: string;
  owner?: string;
  tlsKey?: Hex;
}

/**
 * Enrols all or none, and says how many were new. A device that is already there keeps whatever
 * is not given, and stays revoked if it was.
 */
export function enrol(store: Store, devices: readonly Enrolment[]): Promise<number> {
  const enrolled_at = Date.now();
  const rows = devices.map(({ address, label = "", owner, tlsKey }) => ({
    address: address.toLowerCase(),
    label,
    owner: owner?.toLowerCase() ?? null,
    tls_key: tlsKey ?? null,
    enrolled_at,
  }));
  const distinct = [...new Map(rows.map((row) => [row.address, row])).values()];
  return inTransaction(store, async ({ db }) => {
    let added = 0;
    for (let at = 0; at < distinct.length; at += ROWS_PER_STATEMENT) {
      const chunk = distinct.slice(at, at + ROWS_PER_STATEMENT);
      await db
        .insertInto("devices")
        .values(chunk)
        .onConflict((conflict) =>
          conflict.column("address").doUpdateSet({
            label: sql`coalesce(nullif(excluded.label, ''), devices.label)`,
            owner: sql`coalesce(excluded.owner, devices.owner)`,
            tls_key: sql`coalesce(excluded.tls_key, devices.tls_key)`,
          }),
        )
        .execute();
      const accounts = await db
        .insertInto("accounts")
        .values(chunk.map(({ address }) => ({ address })))
        .onConflict((conflict) => conflict.doNothing())
        .executeTakeFirstOrThrow();
      added += Number(accounts.numInsertedOrUpdatedRows);
    }
    return added;
  });
}

/** The relay refuses it from its next message on, and never funds it. False if it is unknown. */
export async function revoke(store: Store, address: string): Promise<boolean> {
  const result = await dbOf(store)
    .updateTable("devices")
    .set({ revoked_at: sql`coalesce(revoked_at, ${Date.now()})` })
    .where("address", "=", address.toLowerCase())
    .executeTakeFirstOrThrow();
  return result.numUpdatedRows > 0n;
}

/** Keeps an owner's signed update, in place of any of that version, until the device polls. */
export function queuePolicy(
  store: Store,
  address: string,
  policy: Buffer,
  signature: Buffer,
): Promise<void> {
  const device = address.toLowerCase();
  const { version, owner } = decodePolicy(policy);
  return inTransaction(store, async ({ db }) => {
    await db
      .insertInto("policies")
      .values({ device, version, policy, signature })
      .onConflict((key) => key.columns(["device", "version"]).doUpdateSet({ policy, signature }))
      .execute();
    await db
      .updateTable("devices")
      .set({ policy_version: version, owner })
      .where("address", "=", device)
      .where("policy_version", "<=", version)
      .execute();
  });
}

/** The updates after the version that a device has, oldest first. */
export function policiesAfter(session: Session, device: Hex, version: number, limit: number) {
  return dbOf(session)
    .selectFrom("policies")
    .select(["policy", "signature"])
    .where("device", "=", device)
    .where("version", ">", version)
    .orderBy("version")
    .limit(limit)
    .execute();
}

export async function markRetiring(session: Session, address: Hex): Promise<void> {
  const device = dbOf(session).updateTable("devices").where("address", "=", address);
  await device.set({ retired_at: Date.now() }).execute();
}

const enrolments = (session: Session) =>
  dbOf(session)
    .selectFrom("devices as d")
    .select(["d.address", "d.label", "d.owner", "d.tls_key as tlsKey"])
    .select(["d.revoked_at as revokedAt", "d.retired_at as retiredAt"]);

/** With the latest policy that was queued for it, and the version that it last reported. */
export function findEnrolment(session: Session, address: Hex) {
  return enrolments(session)
    .innerJoin("accounts as a", "a.address", "d.address")
    .leftJoin("policies as p", (join) =>
      join.onRef("p.device", "=", "d.address").onRef("p.version", "=", "d.policy_version"),
    )
    .select(["d.policy_version as queued", "a.policy_version as reported", "p.policy"])
    .where("d.address", "=", address)
    .executeTakeFirst();
}

export function enrolmentsMatching(session: Session, address: Hex, label: string) {
  return enrolments(session)
    .where((eb) => eb.or([eb("address", "=", address), eb("label", "=", label)]))
    .execute();
}

export const revokedDevices = (session: Session) =>
  addressesIn(enrolments(session).where("revoked_at", "is not", null));

export const devicesInService = (session: Session) =>
  addressesIn(enrolments(session).where("revoked_at", "is", null).where("retired_at", "is", null));
