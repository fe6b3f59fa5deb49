// What the chain says that a device committed.

import type { MinedLog } from "../../eth/answers.js";
import type { Blocks } from "../../eth/log-search.js";
import { fromHex, type Hex, MalformedError } from "../../protocol/bytes.js";
import { COMMITTED_TOPIC, type Commitment, decodeCommitment } from "../../protocol/commitment.js";
import type { ChainView } from "../chain-view.js";
import type { Anchor } from "../proof/proof.js";
import type { Findings } from "./findings.js";

export interface Committed extends Commitment {
  /** Of its first event. The time is Unix time in milliseconds. */
  block: number;
  time: number;
  /** Each event, as `eventName` gives it: a repeat counts once. */
  events: string[];
  /** Where its leaves start in arrays that have a place for each committed leaf. */
  slot: number;
}

export interface Commitments {
  /** Oldest first, and each stream's batches by index, none overlapping. */
  streams: Map<Hex, Committed[]>;
  slots: number;
}

/** `data` is a header and a root. */
export type Anchored = Omit<MinedLog, "topics"> & Pick<Anchor, "round">;

export function eventName(contract: Hex, block: number, transaction: Hex, round: Anchor["round"]) {
  const inRound = round ? [round.aggregator, round.number, round.signature] : [];
  return [contract, block, transaction, ...inRound].join(" ");
}

function committedBy(log: Anchored, findings: Findings): Committed | undefined {
  try {
    const { blockNumber: block, time } = log;
    return { ...decodeCommitment(fromHex(log.data)), block, time, events: [], slot: 0 };
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    findings.add(
      "unreadable",
      `the commitment in ${log.transactionHash} is unknown: ${error.message}`,
    );
    return undefined;
  }
}

/** Sorts a stream's batches. Of two that overlap, the earlier on the chain stands. */
function withoutConflicts(batches: Committed[], findings: Findings): Committed[] {
  const kept: Committed[] = [];
  for (const batch of batches.sort((a, b) => a.first - b.first)) {
    const previous = kept.at(-1);
    if (!previous || batch.first >= previous.first + previous.count) {
      kept.push(batch);
      continue;
    }
    const last = Math.min(previous.first + previous.count, batch.first + batch.count) - 1;
    const why = `the device committed two versions, in blocks ${previous.block} and ${batch.block}`;
    findings.add("conflict", why, batch.stream, batch.first, last);
    if (batch.block < previous.block) kept[kept.length - 1] = batch;
  }
  return kept;
}

/** One device's commitments in the chain's order, each with the place and time of its anchor. */
function commitmentsIn(logs: Anchored[], findings: Findings): Commitments {
  const distinct = new Map<Hex, Committed>();
  for (const log of logs) {
    const batch = distinct.get(log.data) ?? committedBy(log, findings);
    if (!batch) continue;
    distinct.set(log.data, batch);
    batch.events.push(eventName(log.address, log.blockNumber, log.transactionHash, log.round));
  }

  const streams = new Map<Hex, Committed[]>();
  for (const batch of distinct.values()) {
    if (!streams.get(batch.stream)?.push(batch)) streams.set(batch.stream, [batch]);
  }
  let slots = 0;
  for (const [stream, batches] of streams) {
    const kept = withoutConflicts(batches, findings);
    streams.set(stream, kept);
    for (const batch of kept) {
      batch.slot = slots;
      slots += batch.count;
    }
  }
  return { streams, slots };
}

/** The device's direct commits, together with those that it made in rounds. */
export async function readCommitments(
  chain: ChainView,
  device: Hex,
  inRounds: Anchored[],
  findings: Findings,
  within?: Blocks,
): Promise<Commitments> {
  const direct = await chain.dated(
    await chain.logs("commitments", COMMITTED_TOPIC, device, within),
  );
  const all = [...direct, ...inRounds].sort((a, b) => a.blockNumber - b.blockNumber);
  return commitmentsIn(all, findings);
}

export function batchAt(
  { streams }: Commitments,
  stream: Hex,
  index: number,
): Committed | undefined {
  const batches = streams.get(stream) ?? [];
  let [low, high] = [0, batches.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    const batch = batches[middle] as Committed;
    if (index < batch.first) high = middle;
    else if (index >= batch.first + batch.count) low = middle + 1;
    else return batch;
  }
  return undefined;
}
