import { ZERO_HASH } from "../protocol/bytes.js";
import { Reason } from "../protocol/codes.js";
import { type Account, Verdict, type Version } from "./account.js";
import { contractOf } from "./fees.js";
import { markSent, planFor, queueOf } from "./plan.js";
import type { Situation } from "./settings.js";
import type { Tally } from "./tally.js";
import { endOf, isOnChain, isWhole, versionsFrom } from "./versions.js";

/* Brings all that is derived in an account up to date, after any change to it or to the chain. */

export function requestSurvey(account: Account, { now, settings }: Situation): void {
  account.surveyAt ??= Math.max(now + settings.retryMs, account.lookupAt);
}

function advanceFinality(account: Account, { chain }: Situation): void {
  const { blindUntil } = account;
  let dueBlock = Infinity;
  for (const { nonce, blockNumber } of account.versions) {
    if (blockNumber === null) continue;
    if (blockNumber > chain.finalBlock) {
      dueBlock = Math.min(dueBlock, blockNumber);
      continue;
    }
    account.finalNonce = Math.max(account.finalNonce, nonce + 1);
    if (blindUntil === null) account.seenUntil = Math.max(account.seenUntil, blockNumber);
  }
  for (const { blockNumber } of account.batches) {
    if (blockNumber !== null && blockNumber > chain.finalBlock)
      dueBlock = Math.min(dueBlock, blockNumber);
  }
  if (blindUntil !== null && blindUntil > chain.finalBlock)
    dueBlock = Math.min(dueBlock, blindUntil);
  account.dueBlock = dueBlock === Infinity ? null : dueBlock;
}

/** Whether a transaction whose nonce is final has nothing more to tell anyone. */
function isSpent(account: Account, version: Version, { settings }: Situation): boolean {
  const { batch, nonce } = version;
  if (!version.raw) {
    const stale = nonce < account.oldestNonce || nonce < account.finalNonce - settings.backlog;
    return stale || version.hash === ZERO_HASH;
  }
  if (account.stream === null) return false;
  if (version.stream !== account.stream) {
    // A repeated old poll can make the live stream look former, and its calls still need outcomes.
    if (!batch) return version.blockNumber === null || nonce < account.oldestNonce;
    return account.blindUntil === null || isOnChain(account, batch);
  }
  if (nonce >= account.oldestNonce) return false;
  return !batch || endOf(batch) <= account.journalFirst || !isOnChain(account, batch);
}

function dropSpent(account: Account, situation: Situation): void {
  if ((account.versions[0]?.nonce ?? Infinity) >= account.finalNonce) return;
  account.versions = account.versions.filter((version) => {
    if (version.nonce >= account.finalNonce || !isSpent(account, version, situation)) return true;
    if (version.batch && version.stream !== account.stream) requestSurvey(account, situation);
    return false;
  });
}

/** The batches, in order from the start of the device's journal, that it may free. */
export function provenBatches(account: Account, { chain, archiving }: Situation) {
  const proven = account.batches.filter(
    (batch) =>
      batch.blockNumber !== null &&
      batch.blockNumber <= chain.finalBlock &&
      batch.storedAt !== null &&
      batch.stream === account.stream &&
      (batch.archived || !archiving) &&
      contractOf(chain, batch.contract),
  );
  let end = account.journalFirst;
  return proven
    .sort((a, b) => a.firstIndex - b.firstIndex)
    .filter((batch) => {
      if (batch.firstIndex > end || endOf(batch) <= end) return false;
      end = endOf(batch);
      return true;
    });
}

function advanceProven(account: Account, situation: Situation, tally: Tally): void {
  for (const batch of provenBatches(account, situation)) {
    if (endOf(batch) <= account.provenEnd) continue;
    account.provenEnd = endOf(batch);
    tally.finalised++;
    tally.readings += batch.readings;
    tally.finalMs += Math.max(0, situation.now - (batch.storedAt as number));
  }
}

function countWaiting(account: Account, now: number): void {
  let last = -1;
  account.waiting = 0;
  for (const version of versionsFrom(account, account.included)) {
    if (version.nonce === last || !isWhole(version)) continue;
    last = version.nonce;
    account.waiting++;
  }
  if (account.waiting === 0) account.waitingSince = null;
  else if (account.waitingSince === null) account.waitingSince = account.sentAt = now;
}

/** Given `sending`, it moves there whatever is ready for the node, instead of leaving it due. */
export function settle(
  account: Account,
  situation: Situation,
  tally: Tally,
  sending?: Version[],
): void {
  advanceFinality(account, situation);
  dropSpent(account, situation);
  advanceProven(account, situation, tally);
  countWaiting(account, situation.now);

  const queue = queueOf(account, situation);
  const { ready, blocked } = queue;
  let plan = planFor(account, situation, queue);
  if (sending && plan.send.length > 0 && !plan.retry) {
    sending.push(...plan.send);
    markSent(account, plan, situation.now);
    plan = planFor(account, situation, queue);
  }
  account.dueAt = plan.dueAt;
  const short = ready[0] ? ready[0].verdict === Verdict.noFunds : blocked?.by === "funds";
  // A balance that is about to be asked for again is no ground for a new alarm.
  if (short && !plan.probe) account.hold = Reason.noFunds;
  else if (!short && account.hold === Reason.noFunds) account.hold = Reason.none;
}
