import type { RpcFailure } from "./rpc.js";

/* The one place that knows how nodes word things. */

export type Submission =
  | "accepted"
  | "nonceUsed"
  | "outbid"
  | "underpriced"
  | "noFunds"
  | "gasTooLow"
  | "gasTooHigh"
  | "refused";

const SUBMISSIONS: [Submission, RegExp][] = [
  ["accepted", /already ?known|\bknown transaction|already imported|existing txn? with same hash/i],
  // Perhaps by this very transaction.
  ["nonceUsed", /nonce too low|OldNonce|nonce has already been used/i],
  ["outbid", /replacement|could not replace/i],
  ["underpriced", /underpriced|fee ?too ?low|less than block base fee/i],
  [
    "underpriced",
    /below (the )?(configured )?minimum|(gas price|tip|priority fee) too low|maxFeePerGas.*too low/i,
  ],
  ["noFunds", /insufficient ?funds|upfront cost exceeds|doesn't have enough funds|overdraft/i],
  ["gasTooLow", /intrinsic gas (too low|exceeds)|floor data gas|requires at least \d+ gas/i],
  [
    "gasTooHigh",
    /exceeds (the )?block gas limit|gas (limit )?too high|GasLimitExceeded|gas limit.*\bcap\b/i,
  ],
];

/** What an answer to eth_sendRawTransaction means. Anything unmatched is tried again later. */
export function classifySubmission(error: RpcFailure | undefined): Submission {
  if (!error) return "accepted";
  return SUBMISSIONS.find(([, pattern]) => pattern.test(error.message))?.[0] ?? "refused";
}

/** Whether an estimate failed because the call itself does. */
export function isRevert({ code, message }: RpcFailure): boolean {
  return (
    code === 3 || /revert|invalid (opcode|jump)|out ?of ?gas|EVM error|always fail/i.test(message)
  );
}

/** Older Nethermind gives every failure of the EVM one message, and says which in the data. */
const wordsOf = ({ message, data }: RpcFailure) =>
  /^VM execution error/i.test(message) ? (data ?? "").replace(/^err: /, "") : message;

/**
 * How an eth_call ended, or undefined if the error may be the node's own. A device is told this as a
 * fact, so unlike `isRevert` it takes only the words that clients start such errors with.
 */
export function classifyCall(error: RpcFailure): "reverted" | "outOfGas" | undefined {
  const words = wordsOf(error).replace(/^EVM ?error:? /i, "");
  if (/^out ?of ?gas/i.test(words)) return "outOfGas";
  const halts =
    /^(execution reverted|revert(ed)?\b|0x|invalid ?(fe)?(opcode|jump)|opcode ?not ?found|bad ?(instruction|jump)|stack ?underflow)/i;
  return error.code === 3 || halts.test(words) ? "reverted" : undefined;
}

/** Empty if the node gives none. */
export function revertData({ data = "" }: RpcFailure): string {
  return /^(?:Reverted |err: )?(0x(?:[0-9a-f]{2})*)/i.exec(data)?.[1] ?? "0x";
}

/** A contract chooses the words of its revert, so they must never pass for the node's own. */
const nodeSays = (error: RpcFailure, pattern: RegExp) =>
  pattern.test(error.message) && !isRevert(error);

export function isRateLimit(error: RpcFailure): boolean {
  return (
    error.code === 429 || nodeSays(error, /rate.?limit|too many requests|request rate|per second/i)
  );
}

export function isBatchLimit(error: RpcFailure): boolean {
  return nodeSays(error, /\bbatch(es|ing)?\b|response too large/i);
}

/** Whether an error is plainly the node's own trouble, so that asking again may do. */
export function isPassing(error: RpcFailure): boolean {
  const trouble =
    /internal|time(d )?out|try again|unavailable|upstream|not found|in progress|missing trie|busy/i;
  return (
    isRateLimit(error) ||
    (!isRevert(error) && (error.code === -32603 || trouble.test(error.message)))
  );
}

/**
 * The tip to offer after a pool refused `offered` as under its minimum: the one that it names, or
 * else double. Undefined for any other refusal.
 */
export function minimumTip(error: RpcFailure, offered: bigint): bigint | undefined {
  if (classifySubmission(error) !== "underpriced" || /base ?fee/i.test(error.message))
    return undefined;
  const named = BigInt(/.*minimum\D{0,20}(\d{1,30})/i.exec(error.message)?.[1] ?? 0);
  if (named > offered) return named;
  return offered > 0n ? 2n * offered : 1_000_000n;
}
