import type { Receipt } from "../../eth/answers.js";
import type { Probe } from "../../eth/node.js";
import { ZERO_HASH } from "../../protocol/bytes.js";
import type { Context } from "../context.js";
import { addAttempt } from "./attempts.js";
import { larger } from "./fees.js";
import { type Attempt, type Sender, SendResult } from "./sender.js";

/* Applies to a sender what the node says of its account and its transactions. */

/** `expected` is the count if the relay has seen every transaction before. */
function raiseCount(sender: Sender, expected: number, count: number, block: number, now: number) {
  if (expected > sender.included) sender.unreadUntil = Math.max(sender.unreadUntil ?? 0, block);
  if (count <= sender.included) return;
  sender.included = count;
  sender.waitingSince = null;
  sender.sentAt = now;
  sender.estimateAt = 0;
}

export function recordReceipt(attempt: Attempt, receipt: Receipt): void {
  attempt.blockNumber = receipt.blockNumber;
  attempt.succeeded = receipt.succeeded ? 1 : 0;
  attempt.sendResult = SendResult.none;
}

/** For a transaction in a block that the relay is following. */
export function observeMined(sender: Sender, attempt: Attempt, receipt: Receipt, now: number) {
  recordReceipt(attempt, receipt);
  raiseCount(sender, attempt.nonce, attempt.nonce + 1, receipt.blockNumber, now);
  if (receipt.setsCode) sender.probedAt = null;
  const spent = receipt.paid + (receipt.succeeded ? attempt.value : 0n);
  sender.balance = larger(0n, sender.balance - spent);
}

/** For the transaction count and balance at the chain's head. */
export function observeProbe(sender: Sender, probe: Probe, { chain, now }: Context): void {
  if (probe.count > sender.included) {
    addAttempt(sender, probe.count - 1, ZERO_HASH, now).blockNumber = chain.headBlock;
    raiseCount(sender, probe.count, probe.count, chain.headBlock, now);
  }
  sender.balance = probe.balance;
  sender.probedAt = Math.max(now, 1);
}

/** Forgets every block after this one. */
export function rewind(sender: Sender, ancestor: number): void {
  sender.included = sender.finalNonce;
  sender.attempts = sender.attempts.filter((attempt) => {
    if (attempt.blockNumber === null) return true;
    if (attempt.blockNumber <= ancestor) {
      sender.included = Math.max(sender.included, attempt.nonce + 1);
      return true;
    }
    attempt.blockNumber = null;
    attempt.succeeded = 0;
    return attempt.raw !== null;
  });
  // Nodes do not put such transactions back in their pools.
  sender.sentBelow = 0;
  sender.probedAt = null;
}
