// A device that has retired never polls again, so a restored database must learn that from its leaves.

import { DeviceState } from "../protocol/codes.js";
import { isEnd } from "../protocol/leaves.js";
import type { BatchRecord } from "./archive/records.js";
import { query, type Session } from "./session.js";

const endsStream = ({ leaves }: BatchRecord): boolean => leaves.slice(-1).some(isEnd);

/** The true time is lost. The earliest that it can be leaves every revocation in force. */
const MARK_RETIRING = `update devices set retired_at = enrolled_at
  where address = ? and retired_at is null and revoked_at is null`;

/** Call it while the accounts are locked. The relay asks for each one's balance again. */
export async function markEnded(session: Session, records: readonly BatchRecord[]): Promise<void> {
  const sql = "update accounts set state = ?, probed_at = null, due_at = 0 where address = ?";
  for (const { anchor } of records.filter(endsStream)) {
    await query(session, sql, [DeviceState.retired, anchor.device]);
    await query(session, MARK_RETIRING, [anchor.device]);
  }
}
