import type { Generated } from "kysely";
import type { Hex } from "../protocol/bytes.js";

/** Unix time in milliseconds. */
type Time = number;
/** A whole number in decimal: amounts do not fit in a database's integers. */
type Decimal = string;
type Flag = 0 | 1;

/** Enrolment: what the operator decides. The relay only reads it. */
export interface DevicesTable {
  address: Hex;
  label: Generated<string>;
  /** Where a sweep goes. The relay uses it only to estimate that transfer's gas. */
  owner: Hex | null;
  /** The uncompressed P-256 key that the account key vouched for. */
  tls_key: Hex | null;
  /** The highest version in `policies`, or 0. */
  policy_version: Generated<number>;
  enrolled_at: Time;
  revoked_at: Time | null;
  /** When the operator asked it to retire. It has done so once `accounts.state` says so. */
  retired_at: Time | null;
}

/** Updates signed by the owner. One is pending until the device's poll reports its version. */
export interface PoliciesTable {
  device: Hex;
  version: number;
  policy: Buffer;
  signature: Buffer;
}

/** Where each device, and the treasury, stands. Only the relay writes it. */
export interface AccountsTable {
  address: Hex;
  /** Changes with each write to the account or its rows, so that a relay can trust its cache. */
  revision: Generated<number>;

  last_contact: Time | null;
  /** The last poll. `journal_end - journal_first` is the backlog, in leaves. */
  stream: Hex | null;
  contract: Hex | null;
  oldest_nonce: Generated<number>;
  journal_first: Generated<number>;
  journal_end: Generated<number>;
  /** A DeviceState, or 0 before the first poll. */
  state: Generated<number>;
  policy_version: Generated<number>;

  /** The Reason why this account cannot move, or 0. Those that hold everyone are in `chain`. */
  hold: Generated<number>;
  /** Nonces that are stored and not yet in a block, and since when the lowest has waited. */
  waiting: Generated<number>;
  waiting_since: Time | null;
  /** The last refusal. */
  refused_at: Time | null;
  refused_reason: Generated<number>;
  refused_text: string | null;

  /** The transaction count at the head, and in a final block. */
  included: Generated<number>;
  final_nonce: Generated<number>;
  balance: Generated<Decimal>;
  /** When the node last gave the count and balance. Null if it must be asked. */
  probed_at: Time | null;

  /** For these, see Account in account.ts. */
  proven_end: Generated<number>;
  seen_until: Generated<number>;
  blind_until: number | null;
  sent_below: Generated<number>;
  sent_at: Generated<Time>;
  sweep_gas: number | null;
  lookup_at: Generated<Time>;
  estimate_at: Generated<Time>;
  survey_at: Time | null;
  quota_at: Generated<Time>;
  due_at: Time | null;
  due_block: number | null;
}

/** Every commitment that the relay was sent or saw on the chain. */
export interface BatchesTable {
  device: Hex;
  stream: Hex;
  first_index: number;
  /** Tells apart commitments that start at one index. All but 0 follow damage or dishonesty. */
  variant: number;
  leaf_count: number;
  hash_id: number;
  root: Hex;
  /** When its leaves were all here and matched the root. Null until then. */
  stored_at: Time | null;
  /** How many of its leaves are the user's own. */
  readings: number;
  /** Bytes in `leaves`. */
  size: number;
  /** Its first `Committed` event. It is final once `block_number <= chain.final_block`. */
  block_number: number | null;
  contract: Hex | null;
  tx_hash: Hex | null;
  gas_used: number | null;
  /** Wei paid, with any L1 data fee. */
  paid: Decimal | null;
  archived: Flag;
  /** For unpackLeaves. Null before `stored_at`, and after pruning. */
  leaves: Buffer | null;
}

/** Transactions that a device has yet to see final. Rows leave this table. */
export interface TransactionsTable {
  device: Hex;
  nonce: number;
  hash: Hex;
  /** Null for one that the relay only saw on the chain. */
  raw: Buffer | null;
  stream: Hex | null;
  /** With `stream`, a commit's batch. Null for a call. */
  first_index: number | null;
  variant: number | null;
  /** A commit's contract, or a digest of a call's destination, value and data. */
  intent: Hex;
  tip: Decimal;
  fee: Decimal;
  gas: Decimal;
  value: Decimal;
  stored_at: Time;
  gas_needed: number | null;
  verdict: number;
  block_number: number | null;
  succeeded: Flag;
}

/** Parts of a batch's leaves or of a call, until the rest arrives. */
export interface PiecesTable {
  device: Hex;
  /** The stream of leaves, or the hash of a call. */
  subject: Hex;
  start: number;
  length: number;
  stream: Hex;
  /** A call's nonce and whole size. */
  nonce: number | null;
  total: number | null;
  bytes: Buffer;
}

/** The last poll of each stream that a device has left behind. */
export interface StreamsTable {
  device: Hex;
  stream: Hex;
  journal_first: number;
  journal_end: number;
}

/**
 * `bytes_lost`: the device freed these on the word of a relay whose data is gone.
 * `not_notarised`: the relay has the bytes, but the journal was erased before they reached a block.
 * `erased`: the journal was erased before the relay had them.
 */
export type HoleKind = "bytes_lost" | "not_notarised" | "erased";

/** Leaves `first_index` to `end_index - 1`, which the relay can never make whole. */
export interface HolesTable {
  device: Hex;
  stream: Hex;
  first_index: number;
  end_index: number;
  kind: HoleKind;
}

/** One row: what the driving relay last learned from the node. */
export interface ChainTable {
  id: 1;
  chain_id: Decimal;
  /** The address of the key that signs `final`. */
  relay: Hex;
  /** JSON: each Notary ever configured, as `{address, gas, reverts}`. */
  contracts: string;
  head_block: number;
  /** Null until the node first answers. */
  head_hash: Hex | null;
  final_block: number;
  transaction_type: number;
  base_fee: Decimal;
  tip: Decimal;
  l1_fee: Decimal;
  /** When the chain was last followed to its head, and why it has not been since. */
  seen_at: Time;
  fault: string | null;
  /** The lease: which relay drives the accounts. */
  driver: string | null;
  lease_epoch: number;
  lease_until: Time;
}

/** The blocks from the last final one to the head. */
export interface BlocksTable {
  number: number;
  hash: Hex;
}

/** Top-ups from the treasury. */
export interface FundingsTable {
  treasury: Hex;
  nonce: number;
  device: Hex;
  value: Decimal;
  created_at: Time;
  /** An Outcome, once final. */
  outcome: number | null;
  tx_hash: Hex | null;
}

/** Totals for each minute, over all relays. */
export interface SamplesTable {
  /** When the minute began. */
  minute: Time;
  /** Transactions stored, and the sum of their times from arrival to the durable write. */
  stored: number;
  stored_ms: number;
  /** Batches that became final, their readings, and the sum of their times since stored. */
  finalised: number;
  readings: number;
  final_ms: number;
  spent_gwei: number;
}

export interface Schema {
  devices: DevicesTable;
  policies: PoliciesTable;
  accounts: AccountsTable;
  batches: BatchesTable;
  transactions: TransactionsTable;
  pieces: PiecesTable;
  streams: StreamsTable;
  holes: HolesTable;
  chain: ChainTable;
  blocks: BlocksTable;
  fundings: FundingsTable;
  samples: SamplesTable;
}
