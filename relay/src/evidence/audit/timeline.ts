// What a stream's verified leaves say about time: its holes, and the bounds that the chain proves.

import { formatDuration, formatTime } from "../../common/units.js";
import type { Hex } from "../../protocol/bytes.js";
import { LeafKind } from "../../protocol/leaves.js";
import type { ChainView } from "../chain-view.js";
import type { Committed } from "./commitments.js";
import type { Findings } from "./findings.js";
import { LeafState, type Leaves } from "./matcher.js";

const UNIX_TIME = 0x80;
/** Silence is a hole once it is this many times the usual interval, and at least a minute. */
const SILENCE_FACTOR = 10;
const MIN_SILENCE_MS = 60_000;
const INTERVAL_SAMPLES = 10_000;
/** Blocks and devices do not keep perfect time. */
const CLOCK_SLACK_MS = 300_000;

/** One verified leaf. Its time is Unix time if `isUnix`. */
export interface VerifiedLeaf {
  batch: Committed;
  slot: number;
  index: number;
  kind: number;
  isReading: boolean;
  isUnix: boolean;
  time: number;
}

export function* verifiedLeaves(
  batches: Committed[],
  { states, leads, times }: Leaves,
): Generator<VerifiedLeaf> {
  for (const batch of batches) {
    for (let slot = batch.slot; slot < batch.slot + batch.count; slot++) {
      if (states[slot] !== LeafState.verified) continue;
      const lead = leads[slot] as number;
      const kind = lead & ~UNIX_TIME;
      const index = batch.first + slot - batch.slot;
      const isReading = kind === LeafKind.reading || kind === LeafKind.digest;
      const time = times[slot] as number;
      yield { batch, slot, index, kind, isReading, isUnix: lead >= UNIX_TIME, time };
    }
  }
}

/** Dates the leaves written between a boot and the setting of the clock. */
export function dateLeaves(batches: Committed[], leaves: Leaves): void {
  let since = { slot: 0, nextIndex: -1 };
  for (const { slot, index, kind, isUnix, time } of verifiedLeaves(batches, leaves)) {
    // An unverified leaf may hide a boot.
    if (kind === LeafKind.boot || index !== since.nextIndex) since = { slot, nextIndex: index };
    since.nextIndex++;
    const uptime =
      kind === LeafKind.clock && isUnix ? leaves.details.get(slot)?.uptimeMs : undefined;
    if (uptime === undefined) continue;
    for (; since.slot < slot; since.slot++) {
      const lead = leaves.leads[since.slot] as number;
      if (lead >= UNIX_TIME || lead === LeafKind.damaged) continue;
      leaves.leads[since.slot] = lead | UNIX_TIME;
      leaves.times[since.slot] = (leaves.times[since.slot] as number) + time - uptime;
    }
  }
}

function usualSilence(batches: Committed[], leaves: Leaves): number {
  const total = batches.reduce((sum, { count }) => sum + count, 0);
  const stride = Math.ceil(total / INTERVAL_SAMPLES);
  const intervals: number[] = [];
  let previous: VerifiedLeaf | undefined;
  let seen = 0;
  for (const leaf of verifiedLeaves(batches, leaves)) {
    if (!leaf.isReading) continue;
    if (previous?.isUnix === leaf.isUnix && seen++ % stride === 0) {
      intervals.push(leaf.time - previous.time);
    }
    previous = leaf;
  }
  const median = intervals.sort((a, b) => a - b)[(intervals.length - 1) >> 1] ?? 0;
  return Math.max(SILENCE_FACTOR * median, MIN_SILENCE_MS);
}

function causeOf({ kind, slot, index }: VerifiedLeaf, { details }: Leaves): string | undefined {
  if (kind === LeafKind.refused)
    return `its journal was full and refused ${details.get(slot)?.count}`;
  if (kind === LeafKind.damaged) return "its flash damaged a record";
  if (kind !== LeafKind.boot || index === 0) return undefined;
  return `it was off or restarted${details.get(slot)?.torn ? ", in the middle of a write" : ""}`;
}

export function findHoles(
  batches: Committed[],
  leaves: Leaves,
  findings: Findings,
  maxSilenceMs = usualSilence(batches, leaves),
): void {
  let reading: VerifiedLeaf | undefined;
  let previous: VerifiedLeaf | undefined;
  let causes = new Set<string>();
  let restarted = false;

  const close = (next?: VerifiedLeaf) => {
    const isTimed = reading && next?.isUnix === reading.isUnix && (next.isUnix || !restarted);
    const silence = reading && next && isTimed ? next.time - reading.time : undefined;
    const end = next ?? previous;
    if (end && (causes.size > 0 || (silence ?? 0) > maxSilenceMs)) {
      const length = silence === undefined ? "an unknown time" : formatDuration(silence);
      const start = reading?.isUnix ? ` from ${formatTime(reading.time)}` : "";
      const why = `no reading for ${length}${start}: ${[...causes].join("; ") || "it gives no reason"}`;
      findings.add("hole", why, end.batch.stream, (reading ?? end).index, end.index);
    }
    [reading, causes, restarted] = [next, new Set(), false];
  };

  for (const leaf of verifiedLeaves(batches, leaves)) {
    // Leaves that are missing or altered are reported as such, not as a hole.
    if (previous && leaf.index !== previous.index + 1) close();
    previous = leaf;
    restarted ||= leaf.kind === LeafKind.boot;
    const cause = causeOf(leaf, leaves);
    if (cause) causes.add(cause);
    if (leaf.isReading) close(leaf);
  }
  close();
}

/** The chain proves that these leaves were written after one block and before another. */
export interface Bounds {
  stream: Hex;
  first: number;
  last: number;
  /** Unix time in milliseconds. Unknown until the device has recorded a block hash. */
  notBefore?: number;
  notAfter: number;
}

export async function findBounds(
  chain: ChainView,
  streams: Iterable<Committed[]>,
  leaves: Leaves,
  findings: Findings,
): Promise<Bounds[]> {
  const verified = [...leaves.details].filter(
    ([slot]) => leaves.states[slot] === LeafState.verified,
  );
  const blocks = await chain.blocks(
    verified.flatMap(([, { block }]) =>
      block !== undefined && block <= chain.final.number ? block : [],
    ),
  );
  const all: Bounds[] = [];
  for (const batches of streams) {
    let notBefore: number | undefined;
    for (const { batch, slot, index, kind, isUnix, time } of verifiedLeaves(batches, leaves)) {
      const { stream, time: notAfter } = batch;
      const clock = kind === LeafKind.clock ? leaves.details.get(slot) : undefined;
      const named = clock && blocks[clock.block as number];
      if (named && named.hash === clock.blockHash) notBefore = Math.max(named.time, notBefore ?? 0);
      else if (kind === LeafKind.clock) {
        findings.add("clock", "it names a block that is not on this chain", stream, index);
      }
      const isEarly = time < (notBefore ?? 0) - CLOCK_SLACK_MS;
      if (isUnix && (isEarly || time > notAfter + CLOCK_SLACK_MS)) {
        findings.add("clock", "its time lies outside what the chain proves", stream, index);
      }
      const open = all.at(-1);
      const isAlike =
        open?.stream === stream && open.notBefore === notBefore && open.notAfter === notAfter;
      if (isAlike && open.last === index - 1) open.last = index;
      else all.push({ stream, first: index, last: index, notBefore, notAfter });
    }
  }
  return all;
}
