import { ZERO_HASH } from "../../protocol/bytes.js";
import { Outcome } from "../../protocol/codes.js";
import type { ChainState, Context } from "../context.js";
import { isExplained, latestAt, minedAt } from "./attempts.js";
import { type Attempt, isCurrent, type Payload, type Sender, SendResult } from "./sender.js";

/* The end of a transaction: its nonce becomes final, its outcome is told, and it is dropped. */

export function advanceFinality(sender: Sender, { chain }: Context): void {
  const { unreadUntil } = sender;
  sender.dueBlock = null;
  for (const { nonce, blockNumber } of sender.attempts) {
    if (blockNumber === null) continue;
    awaitFinality(sender, blockNumber, chain);
    if (blockNumber > chain.finalBlock) continue;
    sender.finalNonce = Math.max(sender.finalNonce, nonce + 1);
    if (unreadUntil === null) sender.seenUntil = Math.max(sender.seenUntil, blockNumber);
  }
  awaitFinality(sender, unreadUntil, chain);
}

/** Makes the account due when this block becomes final, unless it is final already. */
export function awaitFinality(sender: Sender, block: number | null, chain: ChainState): void {
  if (block === null || block <= chain.finalBlock) return;
  sender.dueBlock = Math.min(sender.dueBlock ?? block, block);
}

/** How the call at a final nonce ended. Undefined if there is none, or the relay cannot tell yet. */
export function callOutcomeAt(sender: Sender, nonce: number) {
  const attempt = latestAt(sender, nonce);
  if (!attempt || !isExplained(sender, nonce)) return undefined;
  const mined = minedAt(sender, nonce);
  let outcome: number = Outcome.nonceTaken;
  if (mined?.intent === attempt.intent) {
    outcome = mined.succeeded ? Outcome.succeeded : Outcome.reverted;
  }
  return { nonce, outcome, hash: mined?.hash ?? ZERO_HASH };
}

/** Whether an attempt whose nonce is final has nothing more to tell anyone. */
export function isFinished(sender: Sender, attempt: Attempt, { settings }: Context): boolean {
  const { nonce } = attempt;
  const told = nonce < sender.oldestNonce;
  if (!attempt.raw) {
    const saysNothing = attempt.hash === ZERO_HASH && attempt.sendResult !== SendResult.neverMined;
    return (
      told ||
      saysNothing ||
      (nonce < sender.finalNonce - settings.backlog && !latestAt(sender, nonce))
    );
  }
  if (sender.remote?.stream === null) return false;
  // A repeated old poll can make the live stream look erased, and its calls still need outcomes.
  return told || (!isCurrent(sender, attempt) && attempt.blockNumber === null);
}

/** Drops the attempts at final nonces for which `finished` holds. */
export function dropFinished<P extends Payload>(
  sender: Sender<P>,
  finished: (attempt: Attempt<P>) => boolean,
): void {
  if ((sender.attempts[0]?.nonce ?? Infinity) >= sender.finalNonce) return;
  sender.attempts = sender.attempts.filter((a) => a.nonce >= sender.finalNonce || !finished(a));
}
