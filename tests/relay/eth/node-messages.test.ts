import assert from "node:assert/strict";
import { test } from "node:test";
import {
  classifySubmission,
  isBatchLimit,
  isRateLimit,
  type Submission,
} from "../../../relay/src/eth/node-messages.js";

const WORDINGS: Record<Submission, string[]> = {
  accepted: [
    "already known",
    "Known transaction",
    "AlreadyKnown",
    "INTERNAL_ERROR: existing txn with same hash",
    "transaction already imported",
    "Known transaction: 0xabcd",
  ],
  nonceUsed: ["nonce too low: next nonce 5, tx nonce 4", "OldNonce"],
  outbid: [
    "replacement transaction underpriced",
    "Replacement transaction underpriced",
    "ReplacementNotAllowed",
    "INTERNAL_ERROR: could not replace existing tx",
  ],
  underpriced: ["transaction underpriced", "max fee per gas less than block base fee"],
  noFunds: [
    "insufficient funds for gas * price + value",
    "Insufficient funds for gas * price + value",
    "Upfront cost exceeds account balance",
    "InsufficientFunds",
    "Sender doesn't have enough funds",
  ],
  gasTooLow: ["intrinsic gas too low", "insufficient gas for floor data gas cost"],
  gasTooHigh: ["exceeds block gas limit", "transaction gas limit too high"],
  refused: ["unknown transaction type", "Unknown transaction", "txpool is full", ""],
};

test("each client's wording means the same", () => {
  for (const [meaning, messages] of Object.entries(WORDINGS)) {
    for (const message of messages)
      assert.equal(classifySubmission({ code: -32000, message }), meaning, message);
  }
});

test("a contract's revert cannot pass for a limit of the node's", () => {
  const words = "batch rate limit";
  for (const isLimit of [isRateLimit, isBatchLimit]) {
    assert.ok(isLimit({ code: -32005, message: words }));
    assert.ok(!isLimit({ code: 3, message: `execution reverted: ${words}` }));
  }
});
