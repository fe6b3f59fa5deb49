import type { Hex } from "../protocol/bytes.js";
import type { Settings } from "./settings.js";

export interface Contract {
  address: Hex;
  /** What a commit needs, or 0 before the first estimate. */
  gas: number;
  reverts: boolean;
}

/** What the relay last learned from the node. Stored as the one row of `chain`. */
export class ChainState {
  id = 1;
  chainId = 0n;
  /** The address of the key that signs `final`. */
  relay: Hex = "";
  /** Each Notary that was ever configured. */
  contracts: Contract[] = [];
  headBlock = 0;
  /** Null until the node first answers. */
  headHash: Hex | null = null;
  finalBlock = 0;
  transactionType = 0;
  baseFee = 0n;
  tip = 0n;
  l1Fee = 0n;
  /** When the chain was last followed to its head, and why it has not been since. */
  seenAt = 0;
  fault: string | null = null;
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

/** Whether what the relay knows of the chain is too old to act on. */
export function lacksNode({ chain, now, settings }: Omit<Context, "archiving">): boolean {
  return chain.fault !== null || now - chain.seenAt > 3 * settings.leaseMs + settings.pollMs;
}
