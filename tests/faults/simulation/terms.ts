import { signingKey } from "../../../relay/src/protocol/keys.js";
import { encodePolicy, type Policy } from "../../../relay/src/protocol/policy.js";

/* The chain, the keys and the policy of every schedule. */

export const CHAIN_ID = 31337n;
export const NOTARY = `0x${"c0".repeat(20)}`;
export const CALLEE = `0x${"dd".repeat(20)}`;
export const SELECTOR = "0x01020304";
export const RELAY_KEY = signingKey(Buffer.alloc(32, 1));
export const STRANGER_KEY = signingKey(Buffer.alloc(32, 2));
export const OWNER_KEY = signingKey(Buffer.alloc(32, 3));
/** The owner may close the first one's term, and never the second's. */
export const AGGREGATOR_KEYS = [4, 5].map((byte) => signingKey(Buffer.alloc(32, byte)));
export const AGGREGATORS = AGGREGATOR_KEYS.map(({ address }) => address);

/** How a schedule's device commits. One that switches goes between direct commits and both aggregators. */
export type Mode = "direct" | "aggregated" | "switching";

export const COMMIT_GAS = 24_000;
export const CALL_GAS = 80_000;
export const USUAL_BASE_FEE = 100n;
export const RICH = 10n ** 15n;

/** A hundred times the usual cost of a commit: spikes reach it, and the budget runs out. */
export const MAX_FEE = 600_000_000n;
export const BUDGET = 3n * MAX_FEE;
export const REFILL_PER_DAY = 96n * MAX_FEE;

const TERMS = {
  chainId: CHAIN_ID,
  contract: NOTARY,
  owner: OWNER_KEY.address,
  relay: RELAY_KEY.address,
  maxValue: 0n,
  maxFee: MAX_FEE,
  budget: BUDGET,
  refill: REFILL_PER_DAY,
  calls: [{ destination: CALLEE, selector: SELECTOR }],
  domains: [],
  delegates: [],
  flags: 0,
};

export function policyOf(version: number, aggregator?: string) {
  const policy: Policy = { ...TERMS, format: 2, version, aggregator };
  return encodePolicy(policy);
}

export const POLICY = policyOf(1).toString("hex");
