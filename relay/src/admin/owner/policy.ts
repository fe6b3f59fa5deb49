// Policies as operators keep them: the `etch provision <hex>` line, in a file.

import { UserError } from "../../common/errors.js";
import { readUserText } from "../../common/files.js";
import { MalformedError } from "../../protocol/bytes.js";
import { ZERO_ADDRESS } from "../../protocol/eip712.js";
import { decodePolicy, encodePolicy, type Policy } from "../../protocol/policy.js";
import type { Config } from "../../server/config.js";

const MILLIETHER = 10n ** 15n;

/** Commits alone. A relay that turns hostile can waste the budget, and then the refill, at most. */
export const POLICY_DEFAULTS = {
  format: 1,
  version: 1,
  maxValue: 0n,
  maxFee: 2n * MILLIETHER,
  budget: 20n * MILLIETHER,
  refill: 5n * MILLIETHER,
  calls: [],
  domains: [],
  delegates: [],
  flags: 0,
} satisfies Partial<Policy>;

const LIST_LIMITS = { calls: 8, domains: 4, delegates: 2 } as const;

/** Refuses what a device would refuse, or could never act on. */
export function checkPolicy(policy: Policy): Policy {
  for (const [list, limit] of Object.entries(LIST_LIMITS)) {
    if (policy[list as keyof typeof LIST_LIMITS].length > limit) {
      throw new UserError(`a policy holds at most ${limit} ${list}`);
    }
  }
  for (const role of ["contract", "owner", "relay"] as const) {
    if (BigInt(policy[role]) === 0n) throw new UserError(`the ${role} cannot be the zero address`);
  }
  if (
    policy.aggregator &&
    [ZERO_ADDRESS, policy.owner, policy.contract].includes(policy.aggregator)
  ) {
    throw new UserError("the aggregator needs an account that serves nothing else");
  }
  if (policy.maxFee > policy.budget)
    throw new UserError("the max fee is more than the whole budget");
  return policy;
}

/** The relay would refuse a device that had this policy, and so could not send it a better one. */
export function checkServed({ chainId, contract }: Policy, chain: Config["chain"]): void {
  if (chainId !== chain.id) {
    throw new UserError(`the policy is for chain ${chainId}, and the relay for ${chain.id}`);
  }
  if (![chain.contract, ...chain.formerContracts].includes(contract)) {
    throw new UserError(
      `the relay's configuration does not name the policy's contract, ${contract}`,
    );
  }
}

/** The shell command, less its leading `etch`. */
export const provisionCommand = (policy: Policy): string =>
  `provision ${encodePolicy(policy).toString("hex")}`;

export async function readPolicyFile(path: string): Promise<Policy> {
  const text = await readUserText(path, 1 << 20);
  const digits = /^\s*(?:etch provision )?(?:0x)?((?:[0-9a-f]{2})+)\s*$/i.exec(text)?.[1];
  try {
    if (!digits) throw new MalformedError("it is not the line that etch policy prints");
    return checkPolicy(decodePolicy(Buffer.from(digits, "hex")));
  } catch (cause) {
    throw new UserError(`${path} holds no policy: ${(cause as Error).message}`, { cause });
  }
}
