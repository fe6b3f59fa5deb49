import { ZERO_HASH } from "../protocol/bytes.js";
import { DeviceState } from "../protocol/codes.js";
import { type Account, Verdict, type Version } from "./account.js";
import { contractOf, fallsShort, gasNeeded, isStalled, isUnusable, worstCost } from "./fees.js";
import type { Situation } from "./settings.js";
import { isCall, isOnChain, isWhole, versionsAt } from "./versions.js";

/* What next for this account? A function of the account and the situation, and of nothing else. */

const MAX_BACKOFF_MS = 300_000;
const BALANCE_REFRESH_MS = 3_600_000;

/** The transactions that a node could take now, from the lowest missing nonce up. */
export interface Queue {
  ready: Version[];
  /** The next one, and what keeps it back. */
  blocked?: { version: Version; by: "funds" | "reverts" | "estimate" | "gas" };
}

export interface Plan {
  /** Ask for the transaction count and balance. */
  probe: boolean;
  send: Version[];
  /** The wait has run out: `send` starts again from the lowest nonce. */
  retry: boolean;
  estimate?: Version;
  estimateSweep: boolean;
  /** Calls whose nonces were used while the relay was not watching. */
  findReceipts: Version[];
  /** The same for commits. */
  findEvents: boolean;
  survey: boolean;
  /** Now if there is anything to do. Null if only news can give it something. */
  dueAt: number | null;
}

/** 0 for a version that can be mined as it is, and more the further it is from that. */
function handicap(account: Account, version: Version, funds: bigint, situation: Situation): number {
  if (isUnusable(version, situation.chain)) return 3;
  if (worstCost(version, situation.chain) > funds) return 2;
  return fallsShort(account, version, situation) ? 1 : 0;
}

/**
 * Which version to push at a nonce: the dearest of those that can be mined, or else the latest of
 * those that come nearest. An erased journal's go first while they can be mined, because the relay
 * has the only copy of those readings, and the new stream's batch can move to another nonce.
 */
export function choose(account: Account, nonce: number, funds: bigint, situation: Situation) {
  const whole = versionsAt(account, nonce).filter(isWhole);
  if (whole.length <= 1) return whole[0];
  let best: { version: Version; rank: number } | undefined;
  for (const version of whole) {
    let rank = handicap(account, version, funds, situation);
    if (version.stream !== account.stream) {
      rank = rank === 0 && version.verdict === Verdict.none ? -1 : rank + 4;
    }
    const ties = rank === best?.rank && (rank > 0 || version.fee >= best.version.fee);
    if (!best || rank < best.rank || ties) best = { version, rank };
  }
  return best?.version;
}

function lacksGas(account: Account, version: Version, situation: Situation): boolean {
  if (version.gas >= gasNeeded(version, situation.chain)) return false;
  // A call that may not have more gas must still end, or it would strand every later nonce.
  const lastResort = isCall(version) && account.state === DeviceState.overCeiling;
  return !(lastResort && isStalled(account, version, situation));
}

export function queueOf(account: Account, situation: Situation): Queue {
  const { chain } = situation;
  const ready: Version[] = [];
  for (let nonce = account.included, funds = account.balance; ; nonce++) {
    const version = choose(account, nonce, funds, situation);
    if (!version) return { ready };
    if (isCall(version) && version.gasNeeded === null && version.value <= funds) {
      return { ready, blocked: { version, by: "estimate" } };
    }
    funds -= worstCost(version, chain);
    if (funds < 0n) return { ready, blocked: { version, by: "funds" } };
    // A commit to a former contract goes even so: once it has failed, its batch can move.
    if (version.intent === account.contract && contractOf(chain, version.intent)?.reverts) {
      return { ready, blocked: { version, by: "reverts" } };
    }
    if (lacksGas(account, version, situation)) return { ready, blocked: { version, by: "gas" } };
    ready.push(version);
  }
}

/** The transaction that is known to have used a nonce. */
export function takerOf(account: Account, nonce: number): Version | undefined {
  return versionsAt(account, nonce).find((v) => v.blockNumber !== null && v.hash !== ZERO_HASH);
}

function planHistory(plan: Plan, account: Account, { chain, now }: Situation): number | null {
  const searchable = account.blindUntil !== null && account.blindUntil <= chain.finalBlock;
  const calls: Version[] = [];
  let commits = false;
  for (const version of account.versions) {
    if (version.nonce >= account.finalNonce) break;
    if (version.batch) commits ||= searchable && !isOnChain(account, version.batch);
    else if (version.raw && version.verdict !== Verdict.neverMined) {
      if (!takerOf(account, version.nonce)) calls.push(version);
    }
  }
  // A retired device polls once and falls silent, so the answer is got ready at any policy update.
  const mayRetire = account.state === DeviceState.retired || account.latestPolicy > 0;
  const sweep = mayRetire && account.sweepGas === null && account.balance > 0n;
  if (!commits && !sweep && calls.length === 0) return null;
  const { lookupAt, estimateAt } = account;
  if (now >= lookupAt) {
    plan.findReceipts = calls;
    plan.findEvents = commits;
    plan.estimateSweep = sweep && now >= estimateAt;
    plan.probe ||= plan.estimateSweep;
  }
  return commits || calls.length > 0 ? lookupAt : Math.max(lookupAt, estimateAt);
}

function planSending(plan: Plan, account: Account, queue: Queue, situation: Situation) {
  const { now, settings } = situation;
  const { ready, blocked } = queue;
  if (account.waitingSince === null) return null;
  const backoff = Math.min(Math.floor((now - account.waitingSince) / 4), MAX_BACKOFF_MS);
  const troubled = ready.some((v) => v.verdict !== Verdict.none) || (blocked && !ready.length);
  const retryAt =
    account.sentAt + Math.max(backoff, troubled ? settings.retryMs : settings.resendMs);

  plan.retry = now >= retryAt;
  plan.send = plan.retry ? ready : ready.filter((version) => version.nonce >= account.sentBelow);
  plan.probe ||= plan.retry;
  // Rivals that arrive together are dated a little ahead, to keep their order.
  if (blocked?.by === "funds") {
    plan.probe ||= (account.probedAt ?? 0) < Math.min(blocked.version.storedAt, now);
  }
  // A call may depend on the one before it, so it is estimated only once that is in a block.
  if (blocked?.by === "estimate" && !ready.some(isCall)) {
    if (now < account.estimateAt) return Math.min(retryAt, account.estimateAt);
    if (plan.retry || blocked.version.verdict === Verdict.none) plan.estimate = blocked.version;
  }
  return retryAt;
}

export function planFor(
  account: Account,
  situation: Situation,
  queue = queueOf(account, situation),
): Plan {
  const { now } = situation;
  const { probedAt, lastContact, surveyAt } = account;
  const plan: Plan = {
    probe: !probedAt || (lastContact ?? 0) - probedAt > BALANCE_REFRESH_MS,
    send: [],
    retry: false,
    estimate: undefined,
    estimateSweep: false,
    findReceipts: [],
    findEvents: false,
    survey: surveyAt !== null && now >= surveyAt,
    dueAt: 0,
  };
  if (probedAt === null) return plan;

  const retryAt = planSending(plan, account, queue, situation);
  const lookupAt = planHistory(plan, account, situation);
  if (!plan.probe && !plan.estimate && plan.send.length === 0) {
    const next = Math.min(retryAt ?? Infinity, lookupAt ?? Infinity, surveyAt ?? Infinity);
    plan.dueAt = next === Infinity ? null : next;
  } else {
    plan.dueAt = Math.min(account.dueAt ?? now, now);
  }
  return plan;
}

/** Records a plan's sending as done. If the relay dies first, its successor sends everything again. */
export function markSent(account: Account, { send, retry }: Plan, now: number): void {
  const last = send.at(-1);
  if (retry || send[0]?.nonce === account.included) account.sentAt = now;
  if (last) account.sentBelow = last.nonce + 1;
}
