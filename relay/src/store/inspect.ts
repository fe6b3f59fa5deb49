import { existsSync } from "node:fs";
import { requireWritable } from "../common/writable.js";
import { versionOf } from "./migrations.js";
import { query } from "./session.js";
import { isPostgresUrl, withConnection } from "./store.js";

/**
 * Looks at a database without making, upgrading or changing it. Throws if a relay could not open
 * it. Gives undefined if none has run on it.
 */
export async function inspectStore(location: string) {
  if (location === ":memory:") return undefined;
  if (!isPostgresUrl(location)) {
    await requireWritable(location);
    if (!existsSync(location)) return undefined;
  }
  return withConnection(location, async (session) => {
    if ((await versionOf(session)) === 0) return undefined;
    const sql = `select chain_id as "chainId", lease_until as "leaseUntil" from chain`;
    return (await query<{ chainId: string; leaseUntil: number }>(session, sql))[0];
  });
}
