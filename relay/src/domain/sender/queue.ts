import { MAX_BACKOFF_MS } from "../clock.js";
import { type ChainState, type Context, contractOf } from "../context.js";
import { attemptsAt, attemptsFrom, isCall, isComplete, latestAt } from "./attempts.js";
import { gasNeeded, isStalled, isUnusable, needsResigning, worstCost } from "./fees.js";
import { type Attempt, isCurrent, isOverCeiling, type Sender, SendResult } from "./sender.js";

/* Which of a sender's attempts go to the node, and when. */

/** The attempts that a node could take now, from the lowest missing nonce up. */
export interface Queue {
  ready: Attempt[];
  /** The next one, and what keeps it back. */
  blocked?: { attempt: Attempt; by: "funds" | "reverts" | "estimate" | "gas" };
}

export interface SendPlan {
  /** Ask for the transaction count and balance. */
  probe: boolean;
  send: Attempt[];
  /** The wait has run out: `send` starts again from the lowest nonce. */
  retry: boolean;
  estimate?: Attempt;
}

/** 0 for an attempt that can be mined as it is, and more the further it is from that. */
function rankOf(sender: Sender, attempt: Attempt, funds: bigint, context: Context): number {
  if (isUnusable(attempt, context.chain)) return 3;
  if (worstCost(attempt, context.chain) > funds) return 2;
  return needsResigning(sender, attempt, context) ? 1 : 0;
}

/**
 * Which attempt to send at a nonce: the dearest of those that can be mined, or else the latest of
 * those that come nearest. An erased journal's go first while they can be mined, because the relay
 * has the only copy of those readings, and the new stream's batch can move to another nonce.
 */
export function bestAttempt(sender: Sender, nonce: number, funds: bigint, context: Context) {
  const complete = attemptsAt(sender, nonce).filter(isComplete);
  if (complete.length <= 1) return complete[0];
  let best: { attempt: Attempt; rank: number } | undefined;
  for (const attempt of complete) {
    let rank = rankOf(sender, attempt, funds, context);
    if (!isCurrent(sender, attempt)) {
      rank = rank === 0 && attempt.sendResult === SendResult.none ? -1 : rank + 4;
    }
    const ties = rank === best?.rank && (rank > 0 || attempt.fee >= best.attempt.fee);
    if (!best || rank < best.rank || ties) best = { attempt, rank };
  }
  return best?.attempt;
}

function lacksGas(sender: Sender, attempt: Attempt, context: Context): boolean {
  if (attempt.gas >= gasNeeded(attempt, context.chain)) return false;
  // A call that may not have more gas must still end, or it would block every later nonce.
  return !(isCall(attempt) && isOverCeiling(sender) && isStalled(sender, attempt, context));
}

export function queueOf(sender: Sender, context: Context): Queue {
  const { chain } = context;
  const ready: Attempt[] = [];
  for (let nonce = sender.included, funds = sender.balance; ; nonce++) {
    const attempt = bestAttempt(sender, nonce, funds, context);
    if (!attempt) return { ready };
    if (isCall(attempt) && attempt.gasNeeded === null && attempt.value <= funds) {
      return { ready, blocked: { attempt, by: "estimate" } };
    }
    funds -= worstCost(attempt, chain);
    if (funds < 0n) return { ready, blocked: { attempt, by: "funds" } };
    // A commit to a former contract goes even so: once it has failed, its batch can move.
    if (attempt.intent === sender.remote?.contract && contractOf(chain, attempt.intent)?.reverts) {
      return { ready, blocked: { attempt, by: "reverts" } };
    }
    if (lacksGas(sender, attempt, context)) return { ready, blocked: { attempt, by: "gas" } };
    ready.push(attempt);
  }
}

/** The next free nonce, and the balance that is left if every waiting transaction costs its most. */
export function afterQueue(sender: Sender, chain: ChainState): { nonce: number; funds: bigint } {
  let [nonce, funds] = [sender.included, sender.balance];
  for (const attempt of attemptsFrom(sender, nonce)) {
    if (attempt === latestAt(sender, attempt.nonce)) funds -= worstCost(attempt, chain);
    nonce = attempt.nonce + 1;
  }
  return { nonce, funds };
}

export function countWaiting(sender: Sender, now: number): void {
  let last = -1;
  sender.waiting = 0;
  for (const attempt of attemptsFrom(sender, sender.included)) {
    if (attempt.nonce === last || !isComplete(attempt)) continue;
    last = attempt.nonce;
    sender.waiting++;
  }
  if (sender.waiting === 0) sender.waitingSince = null;
  else if (sender.waitingSince === null) sender.waitingSince = sender.sentAt = now;
}

/** Fills in what to do now. Returns when to look again, which is never if nothing waits. */
export function planSending(plan: SendPlan, sender: Sender, queue: Queue, context: Context) {
  const { now, settings } = context;
  const { ready, blocked } = queue;
  if (sender.waitingSince === null) return Infinity;
  const backoff = Math.min(Math.floor((now - sender.waitingSince) / 4), MAX_BACKOFF_MS);
  const failing = ready.some((a) => a.sendResult !== SendResult.none) || (blocked && !ready.length);
  const retryAt = sender.sentAt + Math.max(backoff, failing ? settings.retryMs : settings.resendMs);

  plan.retry = now >= retryAt;
  plan.send = plan.retry ? ready : ready.filter((attempt) => attempt.nonce >= sender.sentBelow);
  plan.probe ||= plan.retry;
  // Attempts that arrive together are dated a little ahead, to keep their order.
  if (blocked?.by === "funds") {
    plan.probe ||= (sender.probedAt ?? 0) < Math.min(blocked.attempt.storedAt, now);
  }
  // A call may depend on the one before it, so it is estimated only once that is in a block.
  if (blocked?.by === "estimate" && !ready.some(isCall)) {
    if (now < sender.estimateAt) return Math.min(retryAt, sender.estimateAt);
    if (plan.retry || !blocked.attempt.sendResult) plan.estimate = blocked.attempt;
  }
  return retryAt;
}

/** Records a plan's sending as done. If the relay dies first, its successor sends everything again. */
export function markSent(sender: Sender, { send, retry }: SendPlan, now: number): void {
  const last = send.at(-1);
  if (retry || send[0]?.nonce === sender.included) sender.sentAt = now;
  if (last) sender.sentBelow = last.nonce + 1;
}
