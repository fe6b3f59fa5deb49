import assert from "node:assert/strict";
import { test } from "node:test";
import {
  classifyCall,
  classifySubmission,
  isBatchLimit,
  isRateLimit,
  revertData,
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

test("only the EVM's own failure counts as the end of a call", () => {
  const nethermind = "VM execution error.";
  const cases: [code: number, message: string, data: string | undefined, end?: string][] = [
    [3, "execution reverted: out of gas", "0x08c379a0", "reverted 0x08c379a0"],
    [-32000, "execution reverted", undefined, "reverted 0x"],
    [-32000, "Execution reverted", "0xF4f2", "reverted 0xF4f2"],
    [-32000, "invalid opcode: INVALID", undefined, "reverted 0x"],
    [-32015, nethermind, "revert", "reverted 0x"],
    [-32015, nethermind, "Reverted 0x7a933234", "reverted 0x7a933234"],
    [-32015, nethermind, "err: 0xdf2d9b42 (supplied gas 36000000)", "reverted 0xdf2d9b42"],
    [-32000, "out of gas", undefined, "outOfGas 0x"],
    [-32015, nethermind, "Missing node 0x1234"],
    [-32000, "missing trie node 0x12 (path )", undefined],
    [-32000, "header not found", undefined],
    [-32000, "execution aborted (timeout = 5s)", undefined],
    [-32603, "EVM error: database is closed", undefined],
    [-32603, "reverting to another backend failed", undefined],
  ];
  for (const [code, message, data, expected] of cases) {
    const end = classifyCall({ code, message, data });
    assert.equal(end && `${end} ${revertData({ code, message, data })}`, expected, message);
  }
});
