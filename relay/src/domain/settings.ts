import { OP_STACK_ORACLE } from "../eth/quote.js";
import type { Hex } from "../protocol/bytes.js";

export const DAY_MS = 86_400_000;

export const DEFAULT_CATCH_UP_BLOCKS = 256;

/** With nothing under way, the relay asks the node this many times less often. */
export const IDLE_FACTOR = 30;

export const DEFAULT_TIMING = {
  /** The first wait after a node refuses something. It grows with the time spent waiting. */
  retryMs: 2000,
  /** How long a node may sit on a transaction before it is offered again. */
  resendMs: 20_000,
  /** How long before fees under the node's suggestion count as the reason. */
  stallMs: 60_000,
  /** How often to ask what a commit costs. */
  quoteMs: 10_000,
  /** How long a dead relay keeps the others from driving. */
  leaseMs: 10_000,
};

export const DEFAULT_LIMITS = {
  /** How far past the account's transaction count a nonce may be. */
  window: 64,
  /** Transactions that are not final yet. */
  backlog: 4096,
  bytesPerDay: 128 << 20,
};

export interface FundingSettings {
  amountWei: bigint;
  belowWei: bigint;
  deviceDailyWei: bigint;
  dailyWei: bigint;
  /** The most that one top-up may cost in fees. */
  maxFeeWei: bigint;
}

export const DEFAULT_ROUNDS = {
  intervalMs: 600_000,
  /** The most that one round may cost, were it to use all its gas. */
  maxFeeWei: 10n ** 16n,
};

type Tunable = typeof DEFAULT_TIMING & typeof DEFAULT_LIMITS;

export interface Settings extends Tunable {
  chainId: bigint;
  contract: Hex;
  formerContracts: Hex[];
  /** No contract is older than this, so no search for events starts earlier. */
  startBlock: number;
  finality: "finalized" | number;
  /** The least time between looks at the chain's head. */
  pollMs: number;
  /** The most blocks that are read at one look. Past it, the relay asks about each sender. */
  maxCatchUpBlocks: number;
  /** In place of the node's suggestion. */
  tipWei?: bigint;
  l1FeeOracle: Hex;
  funding?: FundingSettings;
  rounds: typeof DEFAULT_ROUNDS;
  /** With an archive: how often to write to it, and when the database may drop its own copy. */
  archiveMs: number;
  pruneAfterMs?: number;
}

export function engineSettings(
  given: Pick<Settings, "chainId" | "contract"> & Partial<Settings>,
): Settings {
  return {
    ...DEFAULT_TIMING,
    ...DEFAULT_LIMITS,
    formerContracts: [],
    startBlock: 0,
    finality: "finalized",
    pollMs: 0,
    maxCatchUpBlocks: DEFAULT_CATCH_UP_BLOCKS,
    l1FeeOracle: OP_STACK_ORACLE,
    rounds: DEFAULT_ROUNDS,
    archiveMs: 0,
    ...given,
    contract: given.contract.toLowerCase(),
  };
}
