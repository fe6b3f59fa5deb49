import type { Hex } from "../../protocol/bytes.js";
import { DeviceState, MAX_OUTCOMES } from "../../protocol/codes.js";
import type { Downlink, FinalBody, Progress } from "../../protocol/downlink.js";
import type { Poll } from "../../protocol/uplink.js";
import { type Batch, endOf } from "../batch/batch.js";
import { type ChainState, type Context, contractOf } from "../context.js";
import { attemptsFrom, latestAt } from "../sender/attempts.js";
import { feeCap, l1Cost, withMargin } from "../sender/fees.js";
import { holdOf } from "../sender/sender.js";
import { provenBatches } from "./anchoring.js";
import { forgotCommit, outcomeAt, storedNonce } from "./commits.js";
import type { Device } from "./device.js";
import { runOf } from "./pieces.js";
import { awaitedAt, awaitsRound, storedIndex } from "./signed.js";

/* What the relay tells a device. docs/reviewers/protocol.md describes each message. */

const leavesHeld = (device: Device, batch: Batch): number =>
  runOf(device, batch.stream, batch.firstIndex, endOf(batch)).reach - batch.firstIndex;

function signedProgress(device: Device): Progress["signed"] {
  if (device.aggregator === null) return undefined;
  const index = storedIndex(device);
  const batch = awaitedAt(device, index);
  return { storedIndex: index, resumeLeaves: batch ? leavesHeld(device, batch) : 0 };
}

/** How much of the transaction at this nonce has arrived: leaves of a batch, or bytes of a call. */
function resumeAt(device: Device, nonce: number): number {
  if (device.pieces.length === 0) return 0;
  const batch = latestAt(device.sender, nonce)?.payload;
  if (batch) return leavesHeld(device, batch);
  const call = device.pieces.find((p) => p.nonce === nonce && p.stream === device.stream);
  return call ? runOf(device, call.subject, 0, call.total as number).reach : 0;
}

export function progressOf(device: Device, context: Context, tag: number): Progress {
  const { sender } = device;
  const { chain } = context;
  const stored = storedNonce(device);
  // With no gas a device signs nothing, and it must not before its transaction count is known.
  const maySign = sender.probedAt !== null && !awaitsRound(device) && !forgotCommit(device);
  return {
    type: "progress",
    tag,
    stored,
    resume: resumeAt(device, stored),
    included: sender.included,
    hold: holdOf(sender, context),
    transactionType: chain.transactionType,
    tip: chain.tip,
    fee: feeCap(chain),
    gas: maySign ? withMargin(contractOf(chain, device.contract)?.gas ?? 0) : 0n,
    signed: signedProgress(device),
  };
}

/** For a device that the relay will not serve. */
export function barredProgress({ tag, oldest }: Poll, hold: number): Progress {
  const noHints = { transactionType: 0, tip: 0n, fee: 0n, gas: 0n };
  return { type: "progress", tag, stored: oldest, resume: 0, included: 0, hold, ...noHints };
}

export function outcomesOf(device: Device): FinalBody["outcomes"] {
  const { sender } = device;
  const outcomes: FinalBody["outcomes"] = [];
  if (sender.finalNonce <= sender.oldestNonce) return outcomes;
  let last = -1;
  for (const { nonce } of attemptsFrom(sender, sender.oldestNonce)) {
    if (nonce >= sender.finalNonce || outcomes.length === MAX_OUTCOMES) break;
    const outcome = nonce !== last && outcomeAt(device, nonce);
    if (outcome) outcomes.push(outcome);
    last = nonce;
  }
  return outcomes;
}

/** Undefined if the device's last poll shows that it knows all of this. */
export function finalOf(device: Device, context: Context): FinalBody | undefined {
  const { finalNonce, oldestNonce } = device.sender;
  const last = provenBatches(device, context).at(-1);
  if (!last && finalNonce <= oldestNonce) return undefined;
  return {
    chainId: context.chain.chainId,
    contract: device.contract as Hex,
    stream: device.stream as Hex,
    first: device.journalFirst,
    end: last ? endOf(last) : device.journalFirst,
    nonce: finalNonce,
    outcomes: outcomesOf(device),
  };
}

/** Asks a retired device to send its balance to its owner. */
export function sweepOf(device: Device, chain: ChainState): Downlink | undefined {
  const { sender, state, sweepGas } = device;
  const idle = sender.finalNonce === sender.included && sender.waiting === 0;
  if (state !== DeviceState.retired || !idle || !sweepGas) return undefined;
  const gas = BigInt(sweepGas);
  // The device may sign with an earlier, higher hint, and cannot then lower the value.
  const cost = 2n * gas * feeCap(chain) + l1Cost(chain);
  const value = sender.balance - cost;
  // What a sweep leaves behind is less than its own cost, and is not worth another.
  return value > cost ? { type: "sweep", nonce: sender.included, value, gas } : undefined;
}
