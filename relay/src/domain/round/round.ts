import { fromHex, type Hex } from "../../protocol/bytes.js";
import { COMMIT_SELECTOR } from "../../protocol/commitment.js";
import type { Resign } from "../../protocol/downlink.js";
import { encodeRoundHeader, MAX_ENTRY_COMMITMENTS } from "../../protocol/round.js";
import type { Contract } from "../context.js";
import type { QueuedCommitment } from "../device/signed.js";
import { smaller } from "../sender/fees.js";

export const RoundState = {
  /** Stored, and not known to be in a final block. */
  pending: 0,
  /** In a final block, within its term. Its batches are being anchored. */
  final: 1,
  settled: 2,
  /** It can never count, so its commitments went back to the queue. */
  void: 3,
} as const;

/** One root for many devices' signed commitments. Each field is a column of `rounds`. */
export class Round {
  aggregator: Hex = "";
  /** The nonce of its transaction. */
  number = 0;
  contract: Hex = "";
  root: Hex = "";
  commitments = 0;
  closedAt = 0;
  archived: 0 | 1 = 0;
  state: number = RoundState.pending;
  /** Null until it is final. */
  blockNumber: number | null = null;
  txHash: Hex | null = null;
}

/** It bounds the memory and time that one round takes. If more wait, another round follows at once. */
export const MAX_ROUND_COMMITMENTS = 32_768;

/** A round that ran out of gas would leave a gap, so its limit must outlast any repricing. */
const GAS_MARGIN = 4;

export const roundGas = ({ gas }: Contract): bigint => BigInt(GAS_MARGIN * gas);

/** Whether a waiting round has lost so much of its margin that it must be signed again. */
export const isShortOfGas = (gas: bigint, contract: Contract): boolean =>
  2n * gas < roundGas(contract);

export const roundCall = ({ number, root }: Pick<Round, "number" | "root">): Buffer =>
  Buffer.concat([COMMIT_SELECTOR, encodeRoundHeader(number), fromHex(root)]);

export function withinCeiling<T extends Omit<Resign, "type">>(terms: T, maxFeeWei: bigint): T {
  const fee = terms.gas * terms.fee > maxFeeWei ? maxFeeWei / terms.gas : terms.fee;
  return { ...terms, fee, tip: smaller(terms.tip, fee) };
}

/** Rounds close at multiples of the interval. A time that lies ahead shows that the clock stepped. */
export const isRoundDue = (waitingSince: number, now: number, intervalMs: number): boolean =>
  Math.floor(waitingSince / intervalMs) !== Math.floor(now / intervalMs);

/** Each device's entry, and the commitments for which it has no room. */
export function entriesFrom(queued: QueuedCommitment[]) {
  const byDevice = new Map<Hex, QueuedCommitment[]>();
  for (const row of queued)
    if (!byDevice.get(row.device)?.push(row)) byDevice.set(row.device, [row]);
  const entries = new Map<Hex, Buffer>();
  const left: QueuedCommitment[] = [];
  for (const [device, rows] of byDevice) {
    rows.sort((a, b) => a.signed.compare(b.signed));
    for (const row of rows.splice(MAX_ENTRY_COMMITMENTS)) left.push(row);
    entries.set(device, Buffer.concat(rows.map(({ signed }) => signed)));
  }
  return { entries, left };
}
