import { type Hex, ZERO_HASH } from "../protocol/bytes.js";
import { DeviceState, MAX_OUTCOMES, Outcome, Reason } from "../protocol/codes.js";
import type { Downlink, FinalBody, Progress, Resign } from "../protocol/downlink.js";
import { type Account, Verdict, type Version, variantsAt } from "./account.js";
import {
  contractOf,
  fallsShort,
  feeCap,
  gasNeeded,
  isPaddedPastFunds,
  isUnusable,
  l1Cost,
  larger,
  replacing,
  withMargin,
} from "./fees.js";
import { runOf } from "./pieces.js";
import { choose, takerOf } from "./plan.js";
import type { Situation } from "./settings.js";
import { provenBatches } from "./settle.js";
import { endOf, hasEvent, isWhole, latestAt, versionsAt, versionsFrom } from "./versions.js";

/* What the relay tells a device, as pure functions of its account. */

const MAX_RESIGNS = 8;

function isStored(account: Account, version: Version | undefined): boolean {
  if (!version) return false;
  if (!version.batch || isWhole(version)) return true;
  return variantsAt(account, version.batch).some((b) => hasEvent(b) && b.storedAt !== null);
}

export function storedNonce(account: Account): number {
  let nonce = account.oldestNonce;
  while (isStored(account, latestAt(account, nonce))) nonce++;
  return nonce;
}

function resumeAt(account: Account, nonce: number): number {
  if (account.pieces.length === 0) return 0;
  const batch = latestAt(account, nonce)?.batch;
  if (batch) {
    return runOf(account, batch.stream, batch.firstIndex, endOf(batch)).reach - batch.firstIndex;
  }
  const call = account.pieces.find((p) => p.nonce === nonce && p.stream === account.stream);
  return call ? runOf(account, call.subject, 0, call.total as number).reach : 0;
}

/** Whether what the relay knows of the chain is too old to act on. */
export function lacksNode({ chain, now, settings }: Omit<Situation, "archiving">): boolean {
  return chain.fault !== null || now - chain.seenAt > 3 * settings.leaseMs + settings.pollMs;
}

export function holdOf(account: Account, situation: Situation): number {
  if (situation.chain.seenAt === 0 && situation.chain.fault === null) return account.hold;
  if (lacksNode(situation)) return Reason.noNode;
  if (contractOf(situation.chain, account.contract)?.reverts) return Reason.commitsRevert;
  return account.hold;
}

/** No hints go out before the account's transaction count is known. */
export function gasHint(account: Account, { chain }: Situation): bigint {
  return account.probedAt === null ? 0n : withMargin(contractOf(chain, account.contract)?.gas ?? 0);
}

export function progressOf(account: Account, situation: Situation, tag: number): Progress {
  const { chain } = situation;
  const stored = storedNonce(account);
  return {
    type: "progress",
    tag,
    stored,
    resume: resumeAt(account, stored),
    included: account.included,
    hold: holdOf(account, situation),
    transactionType: chain.transactionType,
    tip: chain.tip,
    fee: feeCap(chain),
    gas: gasHint(account, situation),
  };
}

/** For a device that the relay will not serve. */
export function barredProgress(tag: number, stored: number, hold: number): Progress {
  const noHints = { transactionType: 0, tip: 0n, fee: 0n, gas: 0n };
  return { type: "progress", tag, stored, resume: 0, included: 0, hold, ...noHints };
}

/**
 * An outcome moves a batch, so it must be certain that the batch has no event. The one exception
 * is a root that was mined, whose leaves are lost, and which the device can no longer produce.
 */
function mustMove(account: Account, version: Version): boolean {
  const { batch } = version;
  if (!batch || hasEvent(batch) || account.blindUntil !== null) return false;
  const mined = variantsAt(account, batch).filter(hasEvent);
  return mined.every((other) => other.storedAt === null && batch.storedAt !== null);
}

/** For a final nonce: undefined if there is nothing to report, or the relay cannot tell yet. */
export function outcomeAt(account: Account, nonce: number) {
  const version = latestAt(account, nonce);
  if (!version || (version.batch && !mustMove(account, version))) return undefined;
  const taker = takerOf(account, nonce);
  let outcome: number = Outcome.nonceTaken;
  if (version.batch) {
    const same = taker?.stream === version.stream && taker.firstIndex === version.firstIndex;
    if (same) outcome = Outcome.reverted;
  } else if (taker?.intent === version.intent) {
    outcome = taker.succeeded ? Outcome.succeeded : Outcome.reverted;
  } else if (!taker) {
    const calls = versionsAt(account, nonce).filter((other) => other.raw && !other.batch);
    if (calls.some((call) => call.verdict !== Verdict.neverMined)) return undefined;
  }
  return { nonce, outcome, hash: taker?.hash ?? ZERO_HASH };
}

export function outcomesOf(account: Account): FinalBody["outcomes"] {
  const outcomes: FinalBody["outcomes"] = [];
  if (account.finalNonce <= account.oldestNonce) return outcomes;
  let last = -1;
  for (const { nonce } of versionsFrom(account, account.oldestNonce)) {
    if (nonce >= account.finalNonce || outcomes.length === MAX_OUTCOMES) break;
    const outcome = nonce !== last && outcomeAt(account, nonce);
    if (outcome) outcomes.push(outcome);
    last = nonce;
  }
  return outcomes;
}

/** Undefined if the device's last poll shows that it knows all of this. */
export function finalOf(account: Account, situation: Situation): FinalBody | undefined {
  const last = provenBatches(account, situation).at(-1);
  if (!last && account.finalNonce <= account.oldestNonce) return undefined;
  return {
    chainId: situation.chain.chainId,
    contract: account.contract as Hex,
    stream: account.stream as Hex,
    first: account.journalFirst,
    end: last ? endOf(last) : account.journalFirst,
    nonce: account.finalNonce,
    outcomes: outcomesOf(account),
  };
}

/** Fees that meet the hints, and beat each version that a node's pool may hold. */
function feesToAsk(account: Account, nonce: number, { chain }: Situation) {
  const latest = latestAt(account, nonce);
  let { tip } = chain;
  let fee = 0n;
  for (const rival of versionsAt(account, nonce)) {
    // The latest is outbid even so: the device signs again only for more of something.
    const inflated = rival === latest && rival.verdict === Verdict.gasTooHigh;
    if (isUnusable(rival, chain) && !inflated) continue;
    tip = larger(tip, replacing(rival.tip, chain));
    if (rival.verdict !== Verdict.underpriced) fee = larger(fee, replacing(rival.fee, chain));
  }
  return { tip, fee: larger(fee, feeCap({ ...chain, tip })) };
}

/** A call keeps the gas that its author gave it, unless that is what stands in its way. */
function gasToAsk(account: Account, version: Version, { chain }: Situation): bigint {
  const needed = gasNeeded(version, chain);
  const ample = withMargin(needed);
  if (version.verdict === Verdict.gasTooHigh && version.gas <= ample) return BigInt(needed);
  const hinders =
    account.state === DeviceState.overCeiling ||
    isUnusable(version, chain) ||
    isPaddedPastFunds(account, version, chain);
  return needed > 0 && (version.batch || hinders) ? ample : version.gas;
}

/** The same until the device answers, so that asking again costs it no second signature. */
export function resignsOf(account: Account, situation: Situation): Resign[] {
  const resigns: Resign[] = [];
  const hold = account.waiting > 0 ? holdOf(account, situation) : undefined;
  if (hold !== Reason.none && hold !== Reason.noFunds) return resigns;
  for (let nonce = account.included; resigns.length < MAX_RESIGNS; nonce++) {
    const chosen = choose(account, nonce, account.balance, situation);
    if (!chosen) break;
    if (chosen.stream !== account.stream || !fallsShort(account, chosen, situation)) continue;
    // While the account is short, only a transaction that costs less can help.
    if (hold === Reason.noFunds && !isPaddedPastFunds(account, chosen, situation.chain)) break;
    const gas = gasToAsk(account, chosen, situation);
    if (chosen.verdict === Verdict.gasTooHigh && (gas === 0n || gas >= chosen.gas)) break;
    resigns.push({ type: "resign", nonce, ...feesToAsk(account, nonce, situation), gas });
  }
  return resigns;
}

export function sweepOf(account: Account, { chain }: Situation): Downlink | undefined {
  const { sweepGas, included } = account;
  const idle = account.oldestNonce === included && account.waiting === 0;
  if (account.state !== DeviceState.retired || !idle || !sweepGas) return undefined;
  const gas = BigInt(sweepGas);
  const cost = gas * feeCap(chain) + l1Cost(chain);
  const value = account.balance - cost;
  // What a sweep leaves behind is less than its own cost, and is not worth another.
  return value > cost ? { type: "sweep", nonce: included, value, gas } : undefined;
}
