import { reconcile } from "../../domain/account.js";
import { type BatchPlace, placeOf } from "../../domain/batch/batch.js";
import { lacksNode } from "../../domain/context.js";
import { Counters } from "../../domain/counters.js";
import type { Device } from "../../domain/device/device.js";
import { type CheckedMessage, inspect, refusal } from "../../domain/device/inspect.js";
import { MAX_SIGNED_BATCHES } from "../../domain/device/limiter.js";
import { barredProgress } from "../../domain/device/replies.js";
import { type QueuedCommitment, queueSigned } from "../../domain/device/signed.js";
import type { Attempt } from "../../domain/sender/sender.js";
import type { Hex } from "../../protocol/bytes.js";
import { Reason } from "../../protocol/codes.js";
import type { Poll } from "../../protocol/uplink.js";
import { readChain } from "../../store/chain-state.js";
import { policiesAfter } from "../../store/enrolment.js";
import { enqueue } from "../../store/rounds.js";
import { publishReply } from "../deliver/replies.js";
import type { Lease } from "../lease.js";
import type { Update, Updater } from "../update.js";
import { DeviceHandler } from "./device-handler.js";

export interface Inbound {
  /** Whose topic it came on. */
  device: Hex;
  payload: Uint8Array;
  /** When it arrived, if before now. */
  at?: number;
}

/** One device's share of a group of messages. */
interface Share {
  checked: CheckedMessage[];
  at: number;
}

const MAX_POLICIES = 4;

function refuseUnenrolled({ replies }: Update, to: Hex, { checked }: Share): void {
  replies.add(to, refusal(0, Reason.notEnrolled, "this device is not enrolled, or is revoked"));
  const poll = checked.findLast((message) => message.type === "poll");
  if (poll) replies.add(to, barredProgress(poll, Reason.notEnrolled));
}

/** Whether batches that a poll shows to be in the journal may be missing from memory. */
const reachesBack = (device: Device, { stream, first }: Poll): boolean =>
  stream !== device.stream ||
  first < device.journalFirst ||
  device.batches.length >= MAX_SIGNED_BATCHES;

/** Gives the arrival time of each transaction that became whole, and those now marked as sent. */
async function receive(update: Update, shares: Map<Hex, Share>, lease: Lease) {
  const { work, replies } = update;
  const accounts = await work.lock(shares.keys());
  // After the locks, so that the accounts are at least as new as what this says is final.
  const context = update.context(await readChain(work.session));
  // The dispatcher need not write each account a second time, only to note that it sent these.
  if (lease.covers(context.chain) && !lacksNode(context)) update.sending = [];

  const places: [Device, BatchPlace][] = [];
  const starts: [Hex, Hex, number][] = [];
  for (const [address, { checked }] of shares) {
    const device = accounts.get(address)?.device;
    if (!device?.enrolled) continue;
    for (const message of checked) {
      if ("commitment" in message) places.push([device, placeOf(message.commitment)]);
      if (message.type === "poll" && reachesBack(device, message))
        starts.push([address, message.stream, message.first]);
    }
  }
  await work.loadUnfreed(starts);
  await work.loadBatches(places);

  const queue: QueuedCommitment[] = [];
  const arrivals: number[] = [];
  for (const [address, share] of shares) {
    const account = accounts.get(address);
    if (!account?.device?.enrolled) {
      refuseUnenrolled(update, address, share);
      continue;
    }
    const { device } = account;
    // A poll is answered in full, so only a device that sent none is told just what changed.
    if (!share.checked.some((message) => message.type === "poll")) update.watch(account);
    const handler = new DeviceHandler(device, context, queue);
    for (const message of share.checked) handler.take(message);
    if (handler.unfinished) await handler.finish(work);
    if (device.aggregator) queueSigned(device, context, queue);
    for (let i = 0; i < handler.reassembler.completed; i++) arrivals.push(share.at);
    for (const why of handler.limiter.refusals) replies.add(address, why);

    const { poll, barred } = handler;
    // A device whose hints are fresh sends a batch with no poll, and may then fall silent.
    const { latestPolicy, policyVersion } = device;
    if (latestPolicy > policyVersion && (poll || handler.reassembler.completed > 0)) {
      const policies = await policiesAfter(work.session, address, policyVersion, MAX_POLICIES);
      for (const policy of policies) replies.add(address, { type: "policy", ...policy });
    }
    if (!poll) continue;
    reconcile(account, context, update.counters, update.sending);
    if (barred) replies.add(address, barredProgress(poll, barred));
    else replies.addAnswer(device, poll, context);
  }
  await enqueue(work.session, queue);
  update.finish(context);
  return { arrivals, sending: update.sending ?? [] };
}

/** Takes a group of messages in one commit, and says how many transactions that stored. */
export async function handleMessages(
  updater: Updater,
  lease: Lease,
  outbox: Attempt[],
  messages: readonly Inbound[],
): Promise<number> {
  const { settings, now, observer } = updater.options;
  const shares = new Map<Hex, Share>();
  const started = now();
  for (const { device, payload, at = started } of messages) {
    const message = inspect(device, payload, settings.chainId);
    if (!message) continue;
    const share = shares.get(device);
    if (share) share.checked.push(message);
    else shares.set(device, { checked: [message], at });
  }
  if (shares.size === 0) return 0;

  const { arrivals, sending } = await updater
    .run((update) => receive(update, shares, lease))
    .catch((error) => {
      const why = refusal(0, Reason.cannotStore, "the relay cannot write to its database");
      for (const device of shares.keys()) publishReply(updater.options, device, why);
      throw error;
    });
  for (const attempt of sending) outbox.push(attempt);
  const counters = new Counters();
  const durable = now();
  for (const at of arrivals) {
    counters.stored++;
    counters.storedMs += Math.max(0, durable - at);
    observer?.stored?.(durable - at);
  }
  updater.count(counters);
  return arrivals.length;
}
