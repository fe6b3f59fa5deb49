import type { Hex } from "../protocol/bytes.js";
import type { Settings } from "./settings.js";

export interface Contract {
  address: Hex;
  /** What a commit needs, or 0 before the first estimate. */
  gas: number;
  reverts: boolean;
}

/** The aggregator's term, as final blocks show it. It counts as unopened until the relay has looked. */
export interface Aggregator {
  address: Hex;
  term: "unopened" | "open" | "closed";
}

/** What the relay last learned from the node. Stored as the one row of `chain`. */
export class ChainState {
  id = 1;
  chainId = 0n;
  /** The address of the key that signs `final`. */
  relay: Hex = "";
  /** Each Notary that was ever configured. */
  contracts: Contract[] = [];
  /** Each aggregator whose key was ever configured. */
  aggregators: Aggregator[] = [];
  headBlock = 0;
  /** Null until the node first answers. */
  headHash: Hex | null = null;
  /** The head's own timestamp. */
  headTime = 0;
  finalBlock = 0;
  finalHash: Hex | null = null;
  transactionType = 0;
  baseFee = 0n;
  tip = 0n;
  /** The least tip that the node's pool takes, as learned from a refusal at `minTipAt`. */
  minTip = 0n;
  minTipAt = 0;
  /** What a rollup charges for a commit besides gas: its L1 data fee and any operator fee. */
  l1Fee = 0n;
  /** When the chain was last followed to its head, and why it has not been since. */
  seenAt = 0;
  fault: string | null = null;
  /** When all this becomes too old to act on. 0 before the first look. */
  staleAt = 0;
  /** How far the relay's clock may be ahead of the chain's, as far as new blocks have shown. */
  clockLead = 0;
  /** The relay that holds the lease. See service/lease.ts. */
  driver: string | null = null;
  leaseEpoch = 0;
  leaseUntil = 0;
}

/** All that a decision about an account may depend on, besides the account. */
export interface Context {
  chain: ChainState;
  settings: Settings;
  /** Unix time in milliseconds, as are all times in the relay. */
  now: number;
  /** Whether `final` waits for the archive. */
  archiving: boolean;
}

export function contractOf(chain: ChainState, address?: Hex | null): Contract | undefined {
  return chain.contracts.find((contract) => contract.address === address);
}

export function aggregatorOf(chain: ChainState, address: Hex | null): Aggregator | undefined {
  return chain.aggregators.find((aggregator) => aggregator.address === address);
}

/** Whether what the relay knows of the chain is too old to act on. */
export function lacksNode({
  chain,
  now,
}: Pick<Context, "chain" | "now"> & Partial<Context>): boolean {
  return chain.fault !== null || now > chain.staleAt;
}
