import type { Generated } from "kysely";
import type { Batch } from "../domain/batch/batch.js";
import type { HoleKind } from "../domain/batch/holes.js";
import type { ChainState } from "../domain/context.js";
import type { Counters } from "../domain/counters.js";
import type { DeviceRecord } from "../domain/device/device.js";
import type { Piece } from "../domain/device/pieces.js";
import type { AttemptRecord, SenderRecord } from "../domain/sender/sender.js";
import type { Hex } from "../protocol/bytes.js";

/*
 * The tables' types. One that holds a class of the domain takes its columns from that class, so a
 * new column is a field there and a line in migrations.ts. Times are Unix time in milliseconds.
 */

/** The fields whose columns are not simply their names in snake case. */
export const COLUMN_NAMES = {
  sender: "device",
  payloadIndex: "first_index",
  payloadVariant: "variant",
  sendResult: "verdict",
  unreadUntil: "blind_until",
  holeScanAt: "survey_at",
} as const;

type Snake<Name> = Name extends `${infer Head}${infer Tail}`
  ? `${Head extends Lowercase<Head> ? Head : `_${Lowercase<Head>}`}${Snake<Tail>}`
  : Name;
type ColumnName<Field> = Field extends keyof typeof COLUMN_NAMES
  ? (typeof COLUMN_NAMES)[Field]
  : Snake<Field>;
/** Amounts do not fit in a database's integers, so they are kept in decimal. Lists are JSON. */
type Stored<Value> = Value extends bigint | unknown[] ? string : Value;
export type Columns<Row> = { [Field in keyof Row as ColumnName<Field>]: Stored<Row[Field]> };
type WithDefaults<Table> = { [Column in keyof Table]: Generated<Table[Column]> };

/** `revision` changes with each write to the account or its rows, so that a cache can be checked. */
export type AccountRecord = SenderRecord & DeviceRecord & { revision: number };

/** Enrolment: what the operator decides. The relay only reads it. */
interface DevicesTable {
  address: Hex;
  label: Generated<string>;
  /** Where a sweep goes. The relay uses it only to estimate that transfer's gas. */
  owner: Hex | null;
  /** The uncompressed P-256 key that the account key vouched for. */
  tls_key: Hex | null;
  /** The highest version in `policies`, or 0. */
  policy_version: Generated<number>;
  enrolled_at: number;
  revoked_at: number | null;
  /** When the operator asked it to retire. It has done so once `accounts.state` says so. */
  retired_at: number | null;
}

/** Top-ups from the treasury. */
interface FundingsTable {
  treasury: Hex;
  nonce: number;
  device: Hex;
  value: string;
  created_at: number;
  /** An Outcome, once final. */
  outcome: number | null;
  tx_hash: Hex | null;
}

export interface Schema {
  devices: DevicesTable;
  /** Updates signed by the owner. One is pending until the device's poll reports its version. */
  policies: { device: Hex; version: number; policy: Buffer; signature: Buffer };
  accounts: WithDefaults<Columns<AccountRecord>>;
  batches: Columns<Batch>;
  transactions: Columns<AttemptRecord>;
  pieces: Columns<Piece>;
  /** The last poll of each stream that a device has left behind. */
  streams: { device: Hex; stream: Hex; journal_first: number; journal_end: number };
  /** Leaves `first_index` to `end_index - 1`, which the relay can never make whole. */
  holes: { device: Hex; stream: Hex; first_index: number; end_index: number; kind: HoleKind };
  chain: WithDefaults<Columns<ChainState>>;
  /** From the last final block to the head. */
  blocks: { number: number; hash: Hex };
  fundings: FundingsTable;
  /** Totals over all relays, for the minute that begins at `minute`. */
  samples: Columns<Counters> & { minute: number };
}
