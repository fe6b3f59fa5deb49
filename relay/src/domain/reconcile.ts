import { Reason } from "../protocol/codes.js";
import type { Account } from "./account.js";
import type { Context } from "./context.js";
import type { Counters } from "./counters.js";
import { advanceProven } from "./device/anchoring.js";
import { dropFinishedAttempts } from "./device/commits.js";
import { planFor } from "./plan.js";
import { advanceFinality, dropFinished, isFinished } from "./sender/finality.js";
import { countWaiting, markSent, queueOf } from "./sender/queue.js";
import { type Attempt, SendResult } from "./sender/sender.js";

/**
 * Brings all that is derived in an account up to date, after any change to it or to the chain.
 * Given `sending`, it moves there whatever is ready for the node, instead of leaving it due.
 */
export function reconcile(
  account: Account,
  context: Context,
  counters: Counters,
  sending?: Attempt[],
): void {
  const { sender, device } = account;
  advanceFinality(sender, context);
  if (device) {
    dropFinishedAttempts(device, context);
    advanceProven(device, context, counters);
  } else {
    dropFinished(sender, (attempt) => isFinished(sender, attempt, context));
  }
  countWaiting(sender, context.now);

  const queue = queueOf(sender, context);
  const { ready, blocked } = queue;
  let plan = planFor(account, context, queue);
  if (sending && plan.send.length > 0 && !plan.retry) {
    sending.push(...plan.send);
    markSent(sender, plan, context.now);
    plan = planFor(account, context, queue);
  }
  sender.dueAt = plan.dueAt;
  const short = ready[0] ? ready[0].sendResult === SendResult.noFunds : blocked?.by === "funds";
  // A balance that is about to be asked for again is no ground for a new alarm.
  if (short && !plan.probe) sender.hold = Reason.noFunds;
  else if (!short && sender.hold === Reason.noFunds) sender.hold = Reason.none;
}
