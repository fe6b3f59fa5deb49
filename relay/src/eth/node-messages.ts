import type { RpcFailure } from "./rpc.js";

/* The one place that knows how nodes word things. */

export type Submission =
  "accepted" | "outbid" | "underpriced" | "noFunds" | "gasTooLow" | "gasTooHigh" | "refused";

const SUBMISSIONS: [Submission, RegExp][] = [
  ["accepted", /already ?known|\bknown transaction|already imported|existing txn? with same hash/i],
  // The nonce is used, perhaps by this very transaction. The blocks will tell.
  ["accepted", /nonce too low|OldNonce|nonce has already been used/i],
  ["outbid", /replacement|could not replace/i],
  ["underpriced", /underpriced|fee ?too ?low|less than block base fee/i],
  ["underpriced", /below (the )?(configured )?minimum|gas price too low|maxFeePerGas.*too low/i],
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

export function isUnknownMethod({ code, message }: RpcFailure): boolean {
  return (
    code === -32601 || /method.*(not (found|supported|available)|does not exist)/i.test(message)
  );
}
