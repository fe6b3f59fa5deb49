// Gives the database whatever the archive has and it lacks.

import { stat } from "node:fs/promises";
import { join } from "node:path";
import { leavesUnderRoot } from "../../domain/batch/batch.js";
import { RoundState } from "../../domain/round/round.js";
import { DAY_MS } from "../../domain/settings.js";
import type { Archive, Written } from "../../store/archive/archive.js";
import {
  type ArchiveRecord,
  type BatchRecord,
  openRound,
  type RoundFinalRecord,
  type RoundRecord,
} from "../../store/archive/records.js";
import { readMembers } from "../../store/archive/segment.js";
import { filesOfDay, readExportFile } from "../../store/archive/version1.js";
import {
  completeUntil,
  knownBytes,
  markKnown,
  refillBatches,
  refillEnrolments,
  refillRound,
  refillRoundFinal,
  replaceRound,
} from "../../store/archived.js";
import { findRound } from "../../store/rounds.js";
import { inTransaction, type Session } from "../../store/session.js";

/** For one transaction. */
const MAX_BATCHES = 2048;
const MAX_LEAVES = 16_384;

export interface Refilled {
  batches: number;
  enrolments: number;
  rounds: number;
  /** Files with a part that cannot be read, or a batch or round that does not match its root. */
  damaged: Set<string>;
}

const isSound = ({ hashId, stream, anchor, count, leaves }: BatchRecord): boolean =>
  leaves.length === count &&
  leavesUnderRoot({ hashId, stream, root: anchor.root }, null, leaves) !== undefined;

const keyOf = ({ aggregator, number, root }: RoundRecord | RoundFinalRecord): string =>
  aggregator + number + root;

class Refill {
  readonly result: Refilled = { batches: 0, enrolments: 0, rounds: 0, damaged: new Set() };
  private batches: BatchRecord[] = [];
  private leaves = 0;
  /** Rounds whose number the database has already. A record of finality may yet name one. */
  private readonly rivals = new Map<string, RoundRecord>();

  constructor(
    private readonly store: Session,
    private readonly chainId: bigint,
  ) {}

  /** The records of one write, which names no device's enrolment twice. */
  async take(path: string, records: readonly (ArchiveRecord | undefined)[]): Promise<void> {
    const enrolments = records.filter((record) => record?.type === "enrolment");
    if (enrolments.length > 0) {
      this.result.enrolments += await inTransaction(this.store, (session) =>
        refillEnrolments(session, enrolments),
      );
    }
    for (const record of records) {
      if (!record || (record.type === "batch" && !isSound(record))) {
        this.result.damaged.add(path);
      } else if (record.type === "batch" && record.anchor.chain === `${this.chainId}`) {
        this.batches.push(record);
        this.leaves += record.count;
        if (this.batches.length >= MAX_BATCHES || this.leaves >= MAX_LEAVES) await this.commit();
      } else if (record.type === "round" && record.chain === `${this.chainId}`) {
        await this.takeRound(path, record);
      } else if (record.type === "round-final" && record.chain === `${this.chainId}`) {
        await this.takeFinal(record);
      }
    }
  }

  private async takeRound(path: string, record: RoundRecord): Promise<void> {
    const opened = openRound(record);
    if (!opened) this.result.damaged.add(path);
    else if (await inTransaction(this.store, (session) => refillRound(session, record, opened)))
      this.result.rounds++;
    // The transaction that took a void round's nonce may have been this one's.
    else if ((await findRound(this.store, record))?.state === RoundState.void)
      await this.replace(record);
    else this.rivals.set(keyOf(record), record);
  }

  private async replace(record: RoundRecord): Promise<void> {
    if (await inTransaction(this.store, (session) => replaceRound(session, record)))
      this.result.rounds++;
  }

  private async takeFinal(final: RoundFinalRecord): Promise<void> {
    const rival = this.rivals.get(keyOf(final));
    this.rivals.delete(keyOf(final));
    if (rival) await this.replace(rival);
    await refillRoundFinal(this.store, final);
  }

  async commit(known?: Written): Promise<void> {
    const { batches } = this;
    this.batches = [];
    this.leaves = 0;
    this.result.batches += await inTransaction(this.store, async (session) => {
      const count = await refillBatches(session, batches);
      if (known) await markKnown(session, known);
      return count;
    });
  }
}

/** Reads only what the database does not know. It may be repeated, also beside a running relay. */
export async function refill(store: Session, archive: Archive, chainId: bigint): Promise<Refilled> {
  const { segments, days } = await archive.list();
  const known = await knownBytes(store);
  const work = new Refill(store, chainId);

  const newDays = days.filter((day) => !known.has(day));
  // Version 1 kept no account of its files, and an upgrade must not read years of them.
  const since = newDays.length > 0 ? (await completeUntil(store)) - 2 * DAY_MS : 0;
  for (const name of newDays) {
    const files = Date.parse(name) < since ? [] : await filesOfDay(join(archive.directory, name));
    for (const { path } of files) {
      for await (const record of readExportFile(path)) await work.take(path, [record]);
    }
    await work.commit({ name, offset: 0, end: 0 });
  }

  for (const name of segments) {
    const path = join(archive.directory, name);
    const offset = known.get(name) ?? 0;
    let end = offset;
    for await (const member of readMembers(path, offset, (await stat(path)).size)) {
      await work.take(path, member.records);
      end = member.end;
    }
    if (end > offset) await work.commit({ name, offset, end });
  }
  return work.result;
}
