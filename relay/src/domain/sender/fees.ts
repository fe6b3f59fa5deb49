import { L1_SAMPLE_SIZE } from "../../eth/quote.js";
import { type ChainState, type Context, contractOf } from "../context.js";
import { type Attempt, type Sender, SendResult } from "./sender.js";

export const larger = (a: bigint, b: bigint): bigint => (a > b ? a : b);
export const smaller = (a: bigint, b: bigint): bigint => a + b - larger(a, b);

/** Twice the base fee outlasts five full blocks. Without EIP-1559, `tip` is the gas price. */
export const feeCap = (chain: ChainState): bigint => 2n * chain.baseFee + chain.tip;

export const withMargin = (gas: number): bigint => BigInt(Math.ceil(gas * 1.25));

/** A rollup's data fee, doubled because it moves and no sender can cap it. */
export function l1Cost(chain: ChainState, size = L1_SAMPLE_SIZE): bigint {
  return chain.l1Fee && 2n * chain.l1Fee * BigInt(Math.ceil(size / L1_SAMPLE_SIZE));
}

/** The balance that a node wants to see before it takes a transaction. */
export function worstCost(attempt: Attempt, chain: ChainState): bigint {
  return attempt.gas * attempt.fee + attempt.value + l1Cost(chain, attempt.raw?.length);
}

export function gasNeeded(attempt: Attempt, chain: ChainState): number {
  const commit = attempt.payload && contractOf(chain, attempt.intent)?.gas;
  return Math.max(commit ?? 0, attempt.gasNeeded ?? 0);
}

export function isStalled(sender: Sender, attempt: Attempt, { now, settings }: Context) {
  return now - Math.max(attempt.storedAt, sender.waitingSince ?? now) >= settings.stallMs;
}

/** Whether its gas limit alone keeps it out of every block. */
export function isUnusable(attempt: Attempt, chain: ChainState): boolean {
  return attempt.sendResult === SendResult.gasTooHigh || attempt.gas < gasNeeded(attempt, chain);
}

/** Whether the account could pay for it, were its gas limit no more than it needs. */
export function isPaddedPastFunds(sender: Sender, attempt: Attempt, chain: ChainState): boolean {
  const needed = gasNeeded(attempt, chain);
  const cost = worstCost(attempt, chain);
  const padding = (attempt.gas - withMargin(needed)) * attempt.fee;
  return needed > 0 && cost > sender.balance && cost - padding <= sender.balance;
}

/** Whether it takes a new signature to get this mined. */
export function needsResigning(sender: Sender, attempt: Attempt, context: Context): boolean {
  const { chain } = context;
  const { sendResult, tip, fee } = attempt;
  if (
    sendResult === SendResult.underpriced ||
    sendResult === SendResult.outbid ||
    fee < chain.baseFee
  )
    return true;
  if (isUnusable(attempt, chain) || isPaddedPastFunds(sender, attempt, chain)) return true;
  const offersLess = tip < chain.tip || fee < chain.baseFee + chain.tip;
  return offersLess && isStalled(sender, attempt, context);
}

/** Nodes want 10% more, and strictly more. On a free chain, zero stays zero. */
export function replacing(old: bigint, chain: ChainState): bigint {
  if (old === 0n) return feeCap(chain) === 0n ? 0n : 1n;
  return old + (old + 9n) / 10n;
}

/** A minimum tip is forgotten after this long, in case the node or its rule has changed. */
const MIN_TIP_LIFE_MS = 6 * 3_600_000;

export function withMinimum(tip: bigint, { minTip, minTipAt }: ChainState, now: number): bigint {
  return Math.abs(now - minTipAt) < MIN_TIP_LIFE_MS ? larger(tip, minTip) : tip;
}
