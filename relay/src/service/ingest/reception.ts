import type { Account, BatchPlace, Version } from "../../domain/account.js";
import { barredProgress, lacksNode, progressOf, resignsOf, sweepOf } from "../../domain/answers.js";
import { inspect, type Request, refusal } from "../../domain/inspect.js";
import type { Situation } from "../../domain/settings.js";
import { settle } from "../../domain/settle.js";
import { Tally } from "../../domain/tally.js";
import { placeOf } from "../../domain/versions.js";
import type { Hex } from "../../protocol/bytes.js";
import { Reason } from "../../protocol/codes.js";
import type { Poll } from "../../protocol/uplink.js";
import { readChain } from "../../store/chain-state.js";
import type { Desk, Step } from "../desk.js";
import type { Lease } from "../lease.js";
import { Intake } from "./intake.js";

export interface Inbound {
  /** Whose topic it came on. */
  device: Hex;
  payload: Uint8Array;
  /** When it arrived, if before now. */
  at?: number;
}

/** One device's share of a group of messages. */
interface Visit {
  requests: Request[];
  at: number;
}

const MAX_POLICIES = 4;

async function offerPolicies(step: Step, { address, policyVersion }: Account): Promise<void> {
  const updates = await step.work.session.db
    .selectFrom("policies")
    .select(["policy", "signature"])
    .where("device", "=", address)
    .where("version", ">", policyVersion)
    .orderBy("version")
    .limit(MAX_POLICIES)
    .execute();
  for (const update of updates) step.reply(address, { type: "policy", ...update });
}

function answer(step: Step, account: Account, poll: Poll, situation: Situation): void {
  const { address } = account;
  const { chain, now } = situation;
  if (poll.wantsClock && chain.headHash) {
    const block = { blockNumber: chain.headBlock, blockHash: chain.headHash };
    step.reply(address, { type: "clock", tag: poll.tag, timeMs: now, ...block });
  }
  step.replyFinal(account, situation);
  for (const resign of resignsOf(account, situation)) step.reply(address, resign);
  if (!lacksNode(situation)) step.reply(address, sweepOf(account, situation));
  step.reply(address, progressOf(account, situation, poll.tag));
}

function turnAway(step: Step, device: Hex, { requests }: Visit): void {
  step.reply(device, refusal(0, Reason.notEnrolled, "this device is not enrolled, or is revoked"));
  const poll = requests.findLast((request) => request.type === "poll");
  if (poll) step.reply(device, barredProgress(poll.tag, poll.oldest, Reason.notEnrolled));
}

/** Gives the arrival time of each transaction that became whole, and those now marked as sent. */
async function receive(step: Step, visits: Map<Hex, Visit>, lease: Lease) {
  const { work } = step;
  const accounts = await work.lock(visits.keys());
  // After the locks, so that the accounts are at least as new as what this says is final.
  const situation = step.situation(await readChain(work.session));
  // The driver need not write each account a second time, only to note that it sent these.
  if (lease.covers(situation.chain) && !lacksNode(situation)) step.sending = [];

  const places: [Account, BatchPlace][] = [];
  for (const [device, { requests }] of visits) {
    const account = accounts.get(device);
    if (!account?.enrolled) continue;
    for (const request of requests) {
      if (request.type === "commit") places.push([account, placeOf(request.commitment)]);
    }
  }
  await work.recall(places);

  const arrivals: number[] = [];
  for (const [device, visit] of visits) {
    const account = accounts.get(device);
    if (!account?.enrolled) {
      turnAway(step, device, visit);
      continue;
    }
    if (!visit.requests.some((request) => request.type === "poll")) step.watch(account);
    const intake = new Intake(account, situation);
    for (const request of visit.requests) intake.take(request);
    if (intake.unfinished) await intake.finish(work);
    for (let i = 0; i < intake.assembly.completed; i++) arrivals.push(visit.at);
    for (const why of intake.admission.refusals) step.reply(device, why);

    const { poll, barred } = intake;
    if (!poll) continue;
    settle(account, situation, step.tally, step.sending);
    if (account.latestPolicy > poll.policyVersion) await offerPolicies(step, account);
    if (barred) step.reply(device, barredProgress(poll.tag, poll.oldest, barred));
    else answer(step, account, poll, situation);
  }
  step.close(situation);
  return { arrivals, sending: step.sending ?? [] };
}

/** Takes a group of messages in one commit, and says how many transactions that stored. */
export async function handleMessages(
  desk: Desk,
  lease: Lease,
  outbox: Version[],
  messages: readonly Inbound[],
): Promise<number> {
  const { settings, now, observer } = desk.options;
  const visits = new Map<Hex, Visit>();
  const started = now();
  for (const { device, payload, at = started } of messages) {
    const request = inspect(device, payload, settings.chainId);
    if (!request) continue;
    const visit = visits.get(device);
    if (visit) visit.requests.push(request);
    else visits.set(device, { requests: [request], at });
  }
  if (visits.size === 0) return 0;

  const { arrivals, sending } = await desk
    .run((step) => receive(step, visits, lease))
    .catch((error) => {
      const why = refusal(0, Reason.cannotStore, "the relay cannot write to its database");
      for (const device of visits.keys()) desk.send(device, why);
      throw error;
    });
  for (const version of sending) outbox.push(version);
  const tally = new Tally();
  const durable = now();
  for (const at of arrivals) {
    tally.stored++;
    tally.storedMs += Math.max(0, durable - at);
    observer?.stored?.(durable - at);
  }
  desk.count(tally);
  return arrivals.length;
}
