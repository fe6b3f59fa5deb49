// Puts stored batches into the feed's order. It runs only when someone reads the feed, so storing a
// batch costs no more than an entry in one index.

import { type Batch, endOf } from "../../domain/batch/batch.js";
import { unpackLeaves } from "../../protocol/leaves.js";
import {
  appendToFeed,
  batchesWithKeys,
  Fed,
  type FeedRow,
  fedOverlaps,
  feedHasWork,
  markFed,
  mayStillCome,
  newlyFinalBatches,
  readStreamEnds,
  type StreamEnd,
  unfedBatches,
  type Waiting,
  withFeedLock,
  writeStreamEnds,
} from "../../store/feed.js";
import type { Session } from "../../store/session.js";

const BATCHES_PER_PASS = 1000;

type NewRow = Omit<FeedRow, "position">;

const rowOf = (
  kind: FeedRow["kind"],
  batch: Waiting,
  startIndex: number,
  endIndex: number,
): NewRow => {
  const { device, stream, firstIndex, variant } = batch;
  return { kind, device, stream, firstIndex, variant, startIndex, endIndex };
};

/** A row for each run of a batch's indices that pass a test. */
function runsOf(
  kind: FeedRow["kind"],
  batch: Waiting,
  passes: (index: number) => boolean,
): NewRow[] {
  const rows: NewRow[] = [];
  for (let index = batch.firstIndex; index < endOf(batch); index++) {
    if (!passes(index)) continue;
    const last = rows.at(-1);
    if (last?.endIndex === index) last.endIndex++;
    else rows.push(rowOf(kind, batch, index, index + 1));
  }
  return rows;
}

/** Where a final batch differs from a version that was fed before it. */
async function correctionsOf(session: Session, batch: Waiting): Promise<NewRow[]> {
  const versions = [
    ...(await batchesWithKeys(session, [batch])),
    ...(await fedOverlaps(session, batch)),
  ];
  const pruned = versions.filter(({ leaves }) => !leaves);
  if (pruned.length > 0) await session.archive?.fill(pruned);
  const [own, ...others] = versions.map(({ firstIndex, leaves }: Batch) => {
    const unpacked = leaves ? unpackLeaves(leaves) : [];
    return (index: number) => unpacked[index - firstIndex];
  });
  return runsOf("corrected", batch, (index) => {
    const leaf = own?.(index);
    return leaf !== undefined && others.some((other) => other(index)?.equals(leaf) === false);
  });
}

/** One transaction's additions to the feed. */
class Pass {
  readonly rows: NewRow[] = [];
  /** Batches that are in `rows`, and not yet marked. */
  private readonly whole: Waiting[] = [];
  private taken = 0;

  constructor(private readonly session: Session) {}

  private mark(): Promise<void> {
    return markFed(this.session, this.whole.splice(0), Fed.whole);
  }

  /** A second version of some leaves, or leaves that were thought lost. No index is fed twice. */
  private async takeLate(batch: Waiting): Promise<void> {
    await this.mark();
    const others = await fedOverlaps(this.session, batch);
    const isNew = (index: number) =>
      !others.some((other) => other.firstIndex <= index && index < endOf(other));
    this.rows.push(...runsOf("entries", batch, isNew));
    await markFed(this.session, [batch], others.length > 0 ? Fed.overlapping : Fed.whole);
  }

  /** Takes one stream's batches in order, up to the first that must wait for an earlier one. */
  private async takeStream(batches: Waiting[], fed: StreamEnd): Promise<void> {
    for (const batch of batches.sort((a, b) => a.firstIndex - b.firstIndex)) {
      if (batch.firstIndex > fed.endIndex) {
        if (await mayStillCome(this.session, batch, fed.endIndex)) return;
        this.rows.push(rowOf("lost", batch, fed.endIndex, batch.firstIndex));
      }
      if (batch.firstIndex < fed.endIndex) {
        await this.takeLate(batch);
      } else {
        this.rows.push(rowOf("entries", batch, batch.firstIndex, endOf(batch)));
        this.whole.push(batch);
      }
      fed.endIndex = Math.max(fed.endIndex, endOf(batch));
      this.taken++;
    }
  }

  async takeStored(): Promise<void> {
    // Batches that must wait stay at the head of the queue, and are passed over.
    for (let seen = 0; this.taken < BATCHES_PER_PASS; ) {
      const page = await unfedBatches(this.session, BATCHES_PER_PASS, seen - this.taken);
      seen += page.length;
      const streams = new Map<string, Waiting[]>();
      for (const batch of page) {
        const key = batch.device + batch.stream;
        if (!streams.get(key)?.push(batch)) streams.set(key, [batch]);
      }
      const known = await readStreamEnds(this.session, page);
      const ends = new Map(known.map((end) => [end.device + end.stream, end.endIndex]));
      const moved: StreamEnd[] = [];
      for (const [key, batches] of streams) {
        const [{ device, stream }] = batches as [Waiting];
        const fed = { device, stream, endIndex: ends.get(key) ?? 0 };
        await this.takeStream(batches, fed);
        if (fed.endIndex > (ends.get(key) ?? 0)) moved.push(fed);
      }
      await this.mark();
      await writeStreamEnds(this.session, moved);
      if (page.length < BATCHES_PER_PASS) return;
    }
  }

  async takeFinal(): Promise<void> {
    const batches = await newlyFinalBatches(this.session, 2 * BATCHES_PER_PASS);
    for (const batch of batches) {
      if (batch.fed === Fed.overlapping)
        this.rows.push(...(await correctionsOf(this.session, batch)));
      this.rows.push(rowOf("final", batch, batch.firstIndex, endOf(batch)));
    }
    await markFed(this.session, batches, Fed.final);
  }
}

/** Adds to the feed some of what has been stored, or has become final. False if nothing waited. */
export async function extendFeed(store: Session, now: number): Promise<boolean> {
  if (!(await feedHasWork(store))) return false;
  await withFeedLock(store, async (session) => {
    const pass = new Pass(session);
    await pass.takeStored();
    await pass.takeFinal();
    await appendToFeed(session, pass.rows, now);
  });
  return true;
}
