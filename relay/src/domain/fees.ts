import { L1_SAMPLE_SIZE } from "../eth/quote.js";
import type { Hex } from "../protocol/bytes.js";
import type { ChainState, Contract } from "../store/chain-state.js";
import { type Account, Verdict, type Version } from "./account.js";
import type { Situation } from "./settings.js";

export const larger = (a: bigint, b: bigint): bigint => (a > b ? a : b);

/** Twice the base fee outlasts five full blocks. Without EIP-1559, `tip` is the gas price. */
export const feeCap = (chain: ChainState): bigint => 2n * chain.baseFee + chain.tip;

export const withMargin = (gas: number): bigint => BigInt(Math.ceil(gas * 1.25));

export function contractOf(chain: ChainState, address: Hex | null): Contract | undefined {
  return chain.contracts.find((contract) => contract.address === address);
}

/** A rollup's data fee, doubled because it moves and no sender can cap it. */
export function l1Cost(chain: ChainState, size = L1_SAMPLE_SIZE): bigint {
  return chain.l1Fee && 2n * chain.l1Fee * BigInt(Math.ceil(size / L1_SAMPLE_SIZE));
}

/** The balance that a node wants to see before it takes a transaction. */
export function worstCost(version: Version, chain: ChainState): bigint {
  return version.gas * version.fee + version.value + l1Cost(chain, version.raw?.length);
}

export function gasNeeded(version: Version, chain: ChainState): number {
  const commit = version.batch && contractOf(chain, version.intent)?.gas;
  return Math.max(commit ?? 0, version.gasNeeded ?? 0);
}

export function isStalled(account: Account, version: Version, { now, settings }: Situation) {
  return now - Math.max(version.storedAt, account.waitingSince ?? now) >= settings.stallMs;
}

/** Whether its gas limit alone keeps it out of every block. */
export function isUnusable(version: Version, chain: ChainState): boolean {
  return version.verdict === Verdict.gasTooHigh || version.gas < gasNeeded(version, chain);
}

/** Whether the account could pay for it, were its gas limit no more than it needs. */
export function isPaddedPastFunds(account: Account, version: Version, chain: ChainState): boolean {
  const needed = gasNeeded(version, chain);
  const cost = worstCost(version, chain);
  const padding = (version.gas - withMargin(needed)) * version.fee;
  return needed > 0 && cost > account.balance && cost - padding <= account.balance;
}

/** Whether it takes a new signature to get this mined. */
export function fallsShort(account: Account, version: Version, situation: Situation): boolean {
  const { chain } = situation;
  const { verdict, tip, fee } = version;
  if (verdict === Verdict.underpriced || verdict === Verdict.outbid || fee < chain.baseFee)
    return true;
  if (isUnusable(version, chain) || isPaddedPastFunds(account, version, chain)) return true;
  const offersLess = tip < chain.tip || fee < chain.baseFee + chain.tip;
  return offersLess && isStalled(account, version, situation);
}

/** Nodes want 10% more, and strictly more. On a free chain, zero stays zero. */
export function replacing(old: bigint, chain: ChainState): bigint {
  if (old === 0n) return feeCap(chain) === 0n ? 0n : 1n;
  return old + (old + 9n) / 10n;
}
