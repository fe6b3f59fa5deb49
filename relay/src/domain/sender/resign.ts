import { Reason } from "../../protocol/codes.js";
import type { Resign } from "../../protocol/downlink.js";
import type { ChainState, Context } from "../context.js";
import { attemptsAt, latestAt } from "./attempts.js";
import {
  feeCap,
  gasNeeded,
  isPaddedPastFunds,
  isUnusable,
  larger,
  needsResigning,
  replacing,
  withMargin,
} from "./fees.js";
import { bestAttempt } from "./queue.js";
import {
  type Attempt,
  holdOf,
  isCurrent,
  isOverCeiling,
  type Sender,
  SendResult,
} from "./sender.js";

/* When a signer is asked to sign a nonce again, and with what fees and gas. */

const MAX_RESIGNS = 8;

/** Whether the pool refused an attempt for a known rival, and so holds that one in its place. */
function lostToRival(attempt: Attempt, rivals: Attempt[], chain: ChainState): boolean {
  const keepsPlace = (rival: Attempt) =>
    rival.sendResult === SendResult.none &&
    !isUnusable(rival, chain) &&
    (attempt.tip < replacing(rival.tip, chain) || attempt.fee < replacing(rival.fee, chain));
  return attempt.sendResult === SendResult.outbid && rivals.some(keepsPlace);
}

/** Fees that meet the hints, and beat each attempt that a node's pool may hold. */
function feesToAsk(sender: Sender, nonce: number, { chain }: Context) {
  const latest = latestAt(sender, nonce);
  let { tip } = chain;
  let fee = 0n;
  const attempts = attemptsAt(sender, nonce);
  for (const other of attempts) {
    if (lostToRival(other, attempts, chain)) continue;
    // The latest is outbid even so: the device signs again only for more of something.
    const inflated = other === latest && other.sendResult === SendResult.gasTooHigh;
    if (isUnusable(other, chain) && !inflated) continue;
    tip = larger(tip, replacing(other.tip, chain));
    if (other.sendResult !== SendResult.underpriced) fee = larger(fee, replacing(other.fee, chain));
  }
  return { tip, fee: larger(fee, feeCap({ ...chain, tip })) };
}

/** A call keeps the gas that its author gave it, unless that is what stands in its way. */
function gasToAsk(sender: Sender, attempt: Attempt, { chain }: Context): bigint {
  const needed = gasNeeded(attempt, chain);
  const ample = withMargin(needed);
  if (attempt.sendResult === SendResult.gasTooHigh && attempt.gas <= ample) return BigInt(needed);
  const hinders =
    isOverCeiling(sender) ||
    isUnusable(attempt, chain) ||
    isPaddedPastFunds(sender, attempt, chain);
  return needed > 0 && (attempt.payload || hinders) ? ample : attempt.gas;
}

/** The same until the signer answers, so that asking again costs a device no second signature. */
export function resignsOf(sender: Sender, context: Context): Resign[] {
  const resigns: Resign[] = [];
  const hold = sender.waiting > 0 ? holdOf(sender, context) : undefined;
  if (hold !== Reason.none && hold !== Reason.noFunds) return resigns;
  for (let nonce = sender.included; resigns.length < MAX_RESIGNS; nonce++) {
    const best = bestAttempt(sender, nonce, sender.balance, context);
    if (!best) break;
    if (!isCurrent(sender, best) || !needsResigning(sender, best, context)) continue;
    // While the account is short, only a transaction that costs less can help.
    if (hold === Reason.noFunds && !isPaddedPastFunds(sender, best, context.chain)) break;
    const gas = gasToAsk(sender, best, context);
    if (best.sendResult === SendResult.gasTooHigh && (gas === 0n || gas >= best.gas)) break;
    resigns.push({ type: "resign", nonce, ...feesToAsk(sender, nonce, context), gas });
  }
  return resigns;
}
