import type { Receipt, SeenTransaction } from "../../eth/answers.js";
import type { Probe } from "../../eth/node.js";
import { ZERO_HASH } from "../../protocol/bytes.js";
import type { Context } from "../context.js";
import { addAttempt, attemptsAt, intentOf } from "./attempts.js";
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
  if (probe.balance > sender.balance) {
    // The node may charge more than the relay knows of, so only the node can say that this is enough.
    for (const attempt of sender.attempts) {
      if (attempt.sendResult !== SendResult.noFunds) continue;
      attempt.sendResult = SendResult.none;
      sender.sentBelow = 0;
    }
  }
  sender.balance = probe.balance;
  sender.probedAt = Math.max(now, 1);
}

/** For a transaction in a final block that the relay did not read. It may be one that it never held. */
export function observeFound(sender: Sender, tx: SeenTransaction, receipt: Receipt, now: number) {
  let attempt = attemptsAt(sender, tx.nonce).find(({ hash }) => hash === tx.hash);
  if (!attempt) {
    attempt = addAttempt(sender, tx.nonce, tx.hash, now);
    attempt.intent = intentOf(tx);
  }
  recordReceipt(attempt, receipt);
}

/** For a nonce that was used by this final block, and that no transaction of the account has. */
export function observeAuthorised(sender: Sender, nonce: number, block: number, now: number) {
  const mark =
    attemptsAt(sender, nonce).find(({ hash }) => hash === ZERO_HASH) ??
    addAttempt(sender, nonce, ZERO_HASH, now);
  mark.blockNumber = block;
  mark.sendResult = SendResult.neverMined;
}

/** Makes the relay ask for the count and balance again, while it goes on with those that it has. */
export function requestProbe(sender: Sender): void {
  if (sender.probedAt !== null) sender.probedAt = 0;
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
