// Times that a device did not cover, within a stream and between two.

import { formatDuration, formatTime, plural } from "../../common/units.js";
import { LeafKind } from "../../protocol/leaves.js";
import type { Details } from "../entry.js";
import type { Window } from "../final-batch.js";
import type { Committed } from "./commitments.js";
import type { Findings } from "./findings.js";
import { type Stream, type VerifiedLeaf, verifiedLeaves } from "./leaves.js";
import { hasBlock, touches } from "./scope.js";

/** Silence is a hole once it is this many times the usual interval, and at least a minute. */
const SILENCE_FACTOR = 10;
const MIN_SILENCE_MS = 60_000;
const INTERVAL_SAMPLES = 10_000;

/** What the device says that it lost. */
export interface Lost {
  /** Readings that met a full journal. */
  refused: number;
  /** A restart may have lost part of that count. */
  atLeast: boolean;
  /** Leaves that failed their checksum. */
  damaged: number;
}

/** All that happened between two readings. */
class Interval {
  readonly lost: Lost = { refused: 0, atLeast: false, damaged: 0 };
  restarted = false;
  erased = false;
  private torn = false;
  private forgetsCounts = false;

  note({ kind, index }: VerifiedLeaf, details: Details = {}): void {
    const { lost } = this;
    if (kind === LeafKind.damaged) lost.damaged++;
    if (kind === LeafKind.refused) {
      lost.refused += details.count ?? 1;
      lost.atLeast ||= details.atLeast || details.count === undefined;
    }
    if (kind === LeafKind.boot && index > 0) {
      this.restarted = true;
      this.torn ||= details.torn === true;
      // Firmware that does not name itself kept its count in RAM.
      this.forgetsCounts ||= details.firmwareVersion === undefined;
    }
    lost.atLeast ||= this.forgetsCounts && lost.refused > 0;
  }

  addTo(total: Lost): void {
    total.refused += this.lost.refused;
    total.damaged += this.lost.damaged;
    total.atLeast ||= this.lost.atLeast;
  }

  get causes(): string[] {
    const { refused, atLeast, damaged } = this.lost;
    const causes = [];
    if (refused)
      causes.push(`its journal was full and refused ${atLeast ? "at least " : ""}${refused}`);
    if (damaged) causes.push(`its flash damaged ${plural(damaged, "record")}`);
    if (this.erased) causes.push("its journal was erased, with any readings not yet committed");
    if (this.restarted) {
      causes.push(`it was off or restarted${this.torn ? ", in the middle of a write" : ""}`);
    }
    return causes;
  }
}

/** Follows the corrections of a device's clock, which make a silence seem longer or shorter. */
class ClockSteps {
  private offsetMs?: number;
  private stepMs = 0;

  note({ kind, isUnix, time }: VerifiedLeaf, { uptimeMs }: Details = {}): void {
    if (kind === LeafKind.boot) this.offsetMs = undefined;
    if (kind !== LeafKind.clock || !isUnix || uptimeMs === undefined) return;
    const offsetMs = time - uptimeMs;
    this.stepMs += offsetMs - (this.offsetMs ?? offsetMs);
    this.offsetMs = offsetMs;
  }

  /** How far it was put forward since the last call. Negative if it was put back. */
  take(): number {
    const { stepMs } = this;
    this.stepMs = 0;
    return stepMs;
  }
}

/** A step back must hide no silence. A step forward stays in it, as the clock may have stopped. */
const silenceOf = (from: number, to: number, stepMs: number): number =>
  to - from - Math.min(stepMs, 0);

const reasonOf = (stepMs: number): string =>
  stepMs > 0 ? `its clock was put forward by ${formatDuration(stepMs)}` : "it gives no reason";

function usualSilence(stream: Stream): number {
  const intervals: number[] = [];
  let previous: VerifiedLeaf | undefined;
  const total = stream.batches.reduce(
    (sum, b) => sum + (touches(stream.scope, b) ? b.count : 0),
    0,
  );
  const stride = Math.ceil(total / INTERVAL_SAMPLES);
  let seen = 0;
  for (const leaf of verifiedLeaves(stream)) {
    if (!leaf.isReading || !leaf.inScope) continue;
    if (previous?.isUnix === leaf.isUnix && seen++ % stride === 0) {
      intervals.push(leaf.time - previous.time);
    }
    previous = leaf;
  }
  const median = intervals.sort((a, b) => a - b)[(intervals.length - 1) >> 1] ?? 0;
  return Math.max(SILENCE_FACTOR * median, MIN_SILENCE_MS);
}

const timeOf = (leaf?: VerifiedLeaf): number | undefined => (leaf?.isUnix ? leaf.time : undefined);

function describeSilence(since?: number, silence?: number): string {
  const length = silence === undefined || silence < 0 ? "an unknown time" : formatDuration(silence);
  return `no reading for ${length}${since === undefined ? "" : ` from ${formatTime(since)}`}`;
}

/** A stream's first and last reading in the scope. */
interface Ends {
  first?: VerifiedLeaf;
  last?: VerifiedLeaf;
}

function findWithin(
  stream: Stream,
  findings: Findings,
  lost: Lost,
  maxSilenceMs = usualSilence(stream),
): Ends {
  const ends: Ends = {};
  let reading: VerifiedLeaf | undefined;
  let previous: VerifiedLeaf | undefined;
  let interval: Interval | undefined;
  const steps = new ClockSteps();

  const close = (next?: VerifiedLeaf) => {
    const stepMs = steps.take();
    const isTimed = next?.isUnix === reading?.isUnix && (next?.isUnix || !interval?.restarted);
    const silence =
      reading && next && isTimed ? silenceOf(reading.time, next.time, stepMs) : undefined;
    const end = next ?? previous;
    const causes = interval?.causes.join("; ");
    if (end && (causes || (silence ?? 0) > maxSilenceMs)) {
      const why = `${describeSilence(timeOf(reading), silence)}: ${causes || reasonOf(stepMs)}`;
      const [first, last] = [(reading ?? end).index, end.index];
      findings.addHole(why, end.batch.stream, first, last, timeOf(reading), timeOf(next));
      interval?.addTo(lost);
    }
    reading = next;
    interval = undefined;
  };

  for (const leaf of verifiedLeaves(stream)) {
    if (!leaf.inScope) continue;
    // Leaves that are missing or altered are reported as such, not as a hole.
    if (previous && leaf.index !== previous.index + 1) close();
    previous = leaf;
    if (leaf.isReading) {
      close(leaf);
      ends.first ??= leaf;
      ends.last = leaf;
    } else {
      interval ??= new Interval();
      const details = stream.leaves.details.get(leaf.slot);
      interval.note(leaf, details);
      steps.note(leaf, details);
    }
  }
  close();
  return ends;
}

const isShown = ({ batches, scope }: Stream) => batches.some((batch) => touches(scope, batch));

function hasStart({ batches: [batch], scope }: Stream): boolean {
  return batch?.first === 0 && !scope.from && touches(scope, batch);
}

/** Whether the scope reaches the point where one stream gave way to the next. */
function hasChange(earlier: Stream, later: Stream): boolean {
  if (hasStart(later)) return true;
  if (!isShown(earlier)) return false;
  const { scope, batches } = later;
  const start = batches.reduce((block, batch) => Math.min(block, batch.block), Infinity);
  return isShown(later) || (scope.to === undefined && hasBlock(scope, start));
}

/** Takes a device's streams, oldest first. */
export function findHoles(streams: Stream[], findings: Findings, maxSilenceMs?: number): Lost {
  const lost = { refused: 0, atLeast: false, damaged: 0 };
  let last: VerifiedLeaf | undefined;
  for (const [i, stream] of streams.entries()) {
    const ends = findWithin(stream, findings, lost, maxSilenceMs);
    const earlier = streams[i - 1];
    const start = stream.batches[0] as Committed;
    const isKeyOlder = hasStart(stream) && stream.leaves.details.get(start.slot)?.keyIsOlder;
    if (earlier ? hasChange(earlier, stream) : isKeyOlder) {
      const silence = last?.isUnix && ends.first?.isUnix ? ends.first.time - last.time : undefined;
      const cause = earlier
        ? `its journal was erased after stream ${earlier.batches[0]?.stream}`
        : "its key is older than this stream, so an earlier journal was erased";
      const why = `${describeSilence(timeOf(last), silence)}: ${cause}, with any readings not yet committed`;
      findings.addHole(why, start.stream, 0, 0, timeOf(last), timeOf(ends.first));
    }
    last = ends.last;
  }
  return lost;
}

/** Follows the readings from one end of a window to the other. Only those with a time cover it. */
class Coverage {
  readonly lost: Lost = { refused: 0, atLeast: false, damaged: 0 };
  private interval = new Interval();
  private readonly steps = new ClockSteps();
  private reading?: VerifiedLeaf;
  private latest?: VerifiedLeaf;
  private limit = 0;

  constructor(
    private readonly window: Window,
    private readonly findings: Findings,
  ) {}

  follow(stream: Stream, followsAnother: boolean, maxSilenceMs = usualSilence(stream)): void {
    const { since = -Infinity } = this.window;
    for (const leaf of verifiedLeaves(stream)) {
      if (!leaf.inScope) continue;
      [this.latest, this.limit] = [leaf, maxSilenceMs];
      if (leaf.isReading && leaf.isUnix) this.close(leaf);
      if (leaf.isReading) continue;
      const details = stream.leaves.details.get(leaf.slot);
      this.steps.note(leaf, details);
      // A note is written after what it tells of, so one from before the window bears on none of it.
      if (!leaf.isAsked && leaf.time < since) continue;
      this.interval.note(leaf, details);
      this.interval.erased ||= leaf.index === 0 && (followsAnother || details?.keyIsOlder === true);
    }
  }

  close(next?: VerifiedLeaf): void {
    const { reading, interval, latest, window } = this;
    const { since = -Infinity, until = Infinity } = window;
    [this.reading, this.interval] = [next, new Interval()];
    const stepMs = this.steps.take();
    const isBefore = next && next.time <= since && !reading?.isAsked;
    const isAfter = reading && reading.time >= until && !next?.isAsked;
    if (isBefore || isAfter || !latest) return;

    const [from, to] = [reading?.time ?? since, next?.time ?? until]
      .map((time) => Math.min(Math.max(time, since), until))
      .map((time) => (Number.isFinite(time) ? time : undefined));
    const whole = reading && next ? silenceOf(reading.time, next.time, stepMs) : Infinity;
    const silence =
      from === undefined || to === undefined
        ? undefined
        : Math.max(0, Math.min(silenceOf(from, to, stepMs), whole));
    const causes = interval.causes.join("; ");
    // With no reading in the window, this one interval would be taken for the usual one.
    const isEmpty = !reading?.isAsked && !next?.isAsked;
    if (!causes && !isEmpty && (silence ?? 0) <= this.limit) return;
    const { stream } = latest.batch;
    const first = reading?.batch.stream === stream ? reading.index : latest.index;
    const why = `${describeSilence(from, silence)}: ${causes || reasonOf(stepMs)}`;
    this.findings.addHole(why, stream, first, latest.index, from, to);
    interval.addTo(this.lost);
  }
}

/** The holes that reach into a window. `closing` is the stream that has its right edge. */
export function findHolesInWindow(
  streams: Stream[],
  closing: Stream | undefined,
  window: Window,
  findings: Findings,
  maxSilenceMs?: number,
): Lost {
  const coverage = new Coverage(window, findings);
  const count = closing ? streams.indexOf(closing) + 1 : streams.length;
  for (const [i, stream] of streams.slice(0, count).entries())
    coverage.follow(stream, i > 0, maxSilenceMs);
  coverage.close();
  for (const stream of streams.slice(count)) {
    const leaf = [...verifiedLeaves(stream)].find(({ isAsked, isReading }) => isAsked && isReading);
    const why =
      "a second stream has readings that may lie in the window, so a journal was replaced";
    if (leaf) findings.addHole(why, leaf.batch.stream, leaf.index, leaf.index);
  }
  return coverage.lost;
}
