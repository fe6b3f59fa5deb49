import { DeviceState, Reason } from "../protocol/codes.js";
import { MAX_BACKOFF_MS, undoClockStep } from "./clock.js";
import type { Context } from "./context.js";
import type { Counters } from "./counters.js";
import { advanceProven } from "./device/anchoring.js";
import { dropFinishedAttempts } from "./device/commits.js";
import type { Device } from "./device/device.js";
import { type Lookup, lookupFor } from "./lookups.js";
import { advanceFinality, dropFinished, isFinished } from "./sender/finality.js";
import {
  countWaiting,
  markSent,
  planSending,
  type Queue,
  queueOf,
  type SendPlan,
} from "./sender/queue.js";
import { type Attempt, BARS, type Sender, SendResult } from "./sender/sender.js";

/**
 * What the relay keeps for one address, and locks as a whole. Every address has a sender. The
 * relay's own accounts, such as the treasury, have no device.
 */
export interface Account {
  readonly sender: Sender;
  readonly device: Device | undefined;
}

const BALANCE_REFRESH_MS = 3_600_000;

/** What to do next for an account. */
export interface Plan extends SendPlan {
  estimateSweep: boolean;
  lookup: Lookup | undefined;
  scanHoles: boolean;
  /** Now if there is anything to do. Null if only a message or a block can give it something. */
  dueAt: number | null;
}

/** A retired device may poll once and sleep, so the answer is got ready at any policy update. */
function needsSweepGas({ state, latestPolicy, sweepGas, sender }: Device): boolean {
  const mayRetire = state === DeviceState.retired || latestPolicy > 0;
  return mayRetire && sweepGas === null && sender.balance > 0n;
}

/** Fills in the slow questions for the node, which are rationed. Returns when they may be asked. */
function planLookups(plan: Plan, account: Account, context: Context): number {
  const { sender, device } = account;
  const lookup = lookupFor(account, context);
  const sweep = device !== undefined && needsSweepGas(device);
  if (!lookup && !sweep) return Infinity;
  const { lookupAt, estimateAt } = sender;
  if (context.now >= lookupAt) {
    plan.lookup = lookup;
    plan.estimateSweep = sweep && context.now >= estimateAt;
    plan.probe ||= plan.estimateSweep;
  }
  return lookup ? lookupAt : Math.max(lookupAt, estimateAt);
}

/** Where the fleet has an aggregator, a device is taken to use it until a poll says otherwise. */
function needsNode({ sender, device }: Account, { chain }: Context): boolean {
  if (!device || device.transacts || sender.attempts.length > 0) return true;
  if (device.state === DeviceState.retired) return true;
  if (device.aggregator !== null) return false;
  return device.stream !== null || chain.aggregators.length === 0;
}

/** When to ask for the count and balance again: the relay sees no payment that it did not send. */
function nextProbeAt(account: Account, context: Context): number {
  if (!needsNode(account, context)) return Infinity;
  const { sender, device } = account;
  const { probedAt, hold, oldestNonce, included } = sender;
  if (!probedAt) return 0;
  if (!device) return probedAt + MAX_BACKOFF_MS;
  const isUrgent = hold === Reason.noFunds || oldestNonce > included;
  const age = (device.lastContact ?? 0) - probedAt;
  return age > (isUrgent ? context.settings.resendMs : BALANCE_REFRESH_MS) ? 0 : Infinity;
}

export function planFor(account: Account, context: Context, queue: Queue): Plan {
  const { sender, device } = account;
  const { now } = context;
  const holeScanAt = device?.holeScanAt ?? Infinity;
  const probeAt = nextProbeAt(account, context);
  const plan: Plan = {
    probe: now >= probeAt,
    send: [],
    retry: false,
    estimate: undefined,
    estimateSweep: false,
    lookup: undefined,
    scanHoles: now >= holeScanAt,
    dueAt: 0,
  };
  if (sender.probedAt === null && plan.probe) return plan;

  const retryAt = planSending(plan, sender, queue, context);
  const next = Math.min(retryAt, planLookups(plan, account, context), holeScanAt, probeAt);
  const isDue = plan.probe || plan.estimate || plan.send.length > 0;
  if (isDue) plan.dueAt = Math.min(sender.dueAt ?? now, now);
  else plan.dueAt = next === Infinity ? null : next;
  return plan;
}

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
  undoClockStep(account, context);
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
  if (short && !plan.probe && !BARS.includes(sender.hold)) sender.hold = Reason.noFunds;
  else if (!short && sender.hold === Reason.noFunds) sender.hold = Reason.none;
}
