import { sql } from "kysely";
import type { Hex } from "../protocol/bytes.js";
import { decodePolicy } from "../protocol/policy.js";
import { inTransaction, type Store } from "./store.js";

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
  const result = await store.db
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
