// Judges each verified leaf in the scope: its time against the chain, and its owner's word.

import { formatTime } from "../../common/units.js";
import type { BlockStamp } from "../../eth/past.js";
import type { Hex } from "../../protocol/bytes.js";
import { LeafKind } from "../../protocol/leaves.js";
import type { Entry } from "../entry.js";
import type { Ownership } from "../ownership.js";
import { CLOCK_SLACK_MS } from "../verdict.js";
import type { Findings } from "./findings.js";
import { type Firmware, FirmwareRuns } from "./firmware.js";
import { type Stream, type VerifiedLeaf, verifiedLeaves } from "./leaves.js";
import { touches } from "./scope.js";

/** The chain proves that these leaves were written after one block and before another. */
export interface Bounds {
  stream: Hex;
  first: number;
  last: number;
  /** Unix time in milliseconds. Unknown until the device has recorded a block hash. */
  notBefore?: number;
  notAfter: number;
}

/** Of the part of a stream that is in the scope. */
export interface StreamSummary {
  stream: Hex;
  batches: number;
  /** Verified, and the user's own. */
  readings: number;
  /** Readings with no lower bound, though a leaf that the files lack may hold one. */
  unbounded: number;
  /** Readings with a lower bound, though a leaf that the files lack may hold a later one. */
  looselyBounded: number;
  /** The device closed it, so that no tail can have been withheld. */
  ended: boolean;
  firmware: Firmware[];
}

/** A verified leaf in the scope. Times are Unix time in milliseconds. */
export interface AuditedLeaf extends Pick<Bounds, "notBefore" | "notAfter"> {
  device: Hex;
  entry: Entry;
  /** Its own, or as a later clock leaf dates it. Absent if the device's clock was never set. */
  time?: number;
}

export interface Judging {
  /** The final blocks that clock leaves name. */
  blocks: Record<number, BlockStamp>;
  ownership?: Ownership;
  findings: Findings;
  bounds: Bounds[];
  onLeaf?(leaf: AuditedLeaf): void;
}

function extendBounds(all: Bounds[], { batch, index }: VerifiedLeaf, notBefore?: number): void {
  const { stream, time: notAfter } = batch;
  const open = all.at(-1);
  const isAlike =
    open?.stream === stream && open.notBefore === notBefore && open.notAfter === notAfter;
  if (isAlike && open.last === index - 1) open.last = index;
  else all.push({ stream, first: index, last: index, notBefore, notAfter });
}

function whyDisproved({ isUnix, time, batch }: VerifiedLeaf, notBefore = -Infinity) {
  if (!isUnix) return undefined;
  if (time < notBefore - CLOCK_SLACK_MS) {
    return `its time is too early: the chain proves that it was written after ${formatTime(notBefore)}`;
  }
  if (time > batch.time + CLOCK_SLACK_MS) {
    return `its time is too late: the chain proves that it was written before ${formatTime(batch.time)}`;
  }
  return undefined;
}

export function judgeStream(from: Stream, judging: Judging): StreamSummary {
  const { blocks, ownership, findings, bounds, onLeaf } = judging;
  const stream = from.batches[0]?.stream as Hex;
  const batches = from.batches.filter((batch) => touches(from.scope, batch)).length;
  const summary = { stream, batches, readings: 0, unbounded: 0, looselyBounded: 0, ended: false };
  const firmware = new FirmwareRuns();
  let notBefore: number | undefined;
  let mayBeLater = false;
  let isPastEnd = false;
  let next = 0;

  for (const leaf of verifiedLeaves(from)) {
    const { batch, slot, index, kind, isReading, inScope } = leaf;
    const details = isReading ? undefined : from.leaves.details.get(slot);
    mayBeLater ||= index !== next;
    firmware.note(leaf, index !== next, details);
    next = index + 1;
    if (isPastEnd) findings.add("conflict", "it follows the stream's end", stream, index);
    isPastEnd ||= kind === LeafKind.end;

    if (kind === LeafKind.clock && details?.blockHash) {
      const named = blocks[details.block as number];
      if (named?.hash === details.blockHash) {
        [notBefore, mayBeLater] = [Math.max(named.time, notBefore ?? 0), false];
      } else if (inScope) {
        findings.add("clock", "it names a block that is not on this chain", stream, index);
      }
    }
    if (!inScope) continue;

    extendBounds(bounds, leaf, notBefore);
    const why = whyDisproved(leaf, notBefore);
    if (why) findings.add("wrong time", why, stream, index);
    summary.ended ||= kind === LeafKind.end;
    if (!leaf.isAsked) continue;
    const time = leaf.isUnix ? leaf.time : undefined;
    const entry = from.leaves.entries?.[slot];
    if (entry) onLeaf?.({ device: entry.device, entry, time, notBefore, notAfter: batch.time });
    if (!isReading) continue;
    summary.readings++;
    if (mayBeLater) summary[notBefore === undefined ? "unbounded" : "looselyBounded"]++;
    if (!ownership) continue;

    const dating = { time, notBefore, notAfter: batch.time, block: batch.block, mayBeLater };
    ownership.flagLateRecords(dating);
    const objection = ownership.objection(dating);
    if (objection)
      findings.add(objection.isCertain ? "owner" : "undated", objection.why, stream, index);
  }
  return { ...summary, firmware: firmware.runs };
}
