import type { Hex } from "../../protocol/bytes.js";
import type { Batch } from "../batch/batch.js";
import type { Context } from "../context.js";
import type { Sender } from "../sender/sender.js";
import type { Piece } from "./pieces.js";

/** Each field is a column of `accounts`. */
export class DeviceRecord {
  lastContact: number | null = null;
  /** From its last poll. The journal holds leaves `journalFirst` to `journalEnd - 1`. */
  stream: Hex | null = null;
  contract: Hex | null = null;
  journalFirst = 0;
  journalEnd = 0;
  /** A DeviceState, or 0 before the first poll. */
  state = 0;
  policyVersion = 0;
  /** The first 4 bytes of its policy's relay address. Null for firmware that takes only policy 1. */
  relayPrefix: Hex | null = null;
  /** Null for direct commits. */
  aggregator: Hex | null = null;
  /** With an aggregator: whether it has a transaction to sign or to follow, and so needs the node. */
  transacts: 0 | 1 = 0;
  /** The furthest `end` that a `final` could name. A journal that starts later means a hole. */
  provenEnd = 0;
  /** Polls in a row that show that it has not heeded a `final`. */
  unheeded = 0;
  /** The gas that a transfer to the owner needs, or 0 if it would fail. */
  sweepGas: number | null = null;
  /** When to work out its holes again. */
  holeScanAt: number | null = null;
  /** The time up to which its allowance of bytes is spent. */
  quotaAt = 0;
}

export class Device extends DeviceRecord {
  /** Every variant of the batches that are under way. The rest are only in the database. */
  batches: Batch[] = [];
  pieces: Piece[] = [];
  /** From its enrolment, which only the operator changes. False once it is revoked. */
  enrolled = false;
  owner: Hex | null = null;
  latestPolicy = 0;

  constructor(readonly sender: Sender<Batch>) {
    super();
  }
}

export function requestHoleScan(device: Device, { now, settings }: Context): void {
  device.holeScanAt ??= Math.max(now + settings.retryMs, device.sender.lookupAt);
}
