// Whether an owner's records stand behind a reading.

import type { AnchoredRecord } from "./owner-records.js";
import { CLOCK_SLACK_MS } from "./verdict.js";

/** When a reading was taken. All times are Unix time in milliseconds. */
export interface Dating {
  /** By the device's clock, if that was set. */
  time?: number;
  /** The chain's bounds: a block that the device had seen, and the one that committed it. */
  notBefore?: number;
  notAfter: number;
  block: number;
  /** Leaves that are not at hand may hold a later `notBefore`. */
  mayBeLater: boolean;
}

export interface Objection {
  why: string;
  /** If not, more of the device's leaves could settle it either way. */
  isCertain: boolean;
}

type Period = [from: number, until: number];

function periodOf(record: AnchoredRecord): Period {
  const { from, until } = record.type === "instrument" ? record : { from: "", until: "" };
  return [from ? Date.parse(from) : -Infinity, until ? Date.parse(until) : Infinity];
}

function joined(periods: Period[]): Period[] {
  const all: Period[] = [];
  for (const [from, until] of periods.sort((a, b) => a[0] - b[0] || 0)) {
    const last = all.at(-1);
    if (last && from <= last[1]) last[1] = Math.max(last[1], until);
    else all.push([from, until]);
  }
  return all;
}

const certain = (why: string): Objection => ({ why, isCertain: true });

export class Ownership {
  /** The block of the record that retired the device. */
  readonly retiredIn?: number;
  private readonly isAttested: boolean;
  private readonly periods: Period[];
  private readonly revocations: { since: string; time: number }[];
  /** The records that could have been written to suit the readings. */
  private readonly favourable: { record: AnchoredRecord; period: Period }[];

  constructor(records: AnchoredRecord[]) {
    const standing = records.filter(({ correctedBy }) => !correctedBy);
    const instruments = standing.filter((record) => record.type === "instrument");
    const dated = instruments.filter(({ from, until }) => from || until);
    this.retiredIn = standing.find(({ type }) => type === "retired")?.block;
    this.isAttested = instruments.length > 0;
    this.periods = joined((dated.length > 0 ? dated : instruments).map(periodOf));
    this.revocations = standing
      .filter((record) => record.type === "revoked")
      .map(({ since }) => ({ since, time: Date.parse(since) }));
    this.favourable = records
      .filter(
        ({ type, corrects, correctedBy }) => corrects || (type === "instrument" && !correctedBy),
      )
      .map((record) => ({
        record,
        period: record.corrects ? [-Infinity, Infinity] : periodOf(record),
      }));
  }

  private covers(first: number, last: number): boolean {
    return this.periods.some(([from, until]) => from <= first && last < until);
  }

  /** Marks as `late` each record that bears on this reading and was made after its commit. */
  flagLateRecords({ time, notBefore = -Infinity, notAfter, block }: Dating): void {
    for (const { record, period } of this.favourable) {
      const bears = period[0] <= (time ?? notAfter) && (time ?? notBefore) < period[1];
      if (bears && record.block > block) record.late = true;
    }
  }

  /** Revocation goes by the block's time, since a stolen key can claim any other. */
  objection({ time, notBefore = -Infinity, notAfter, mayBeLater }: Dating): Objection | undefined {
    if (!this.isAttested) return certain("this owner has no final record of the device");
    const revoked = this.revocations.find((revocation) => notAfter >= revocation.time);
    if (revoked) {
      return certain(
        `it was committed after ${revoked.since}, from when the owner revoked the device`,
      );
    }
    if (time === undefined) {
      if (this.covers(notBefore, notAfter)) return undefined;
      const why =
        "it has no time, and may have been taken outside the dates of the owner's records";
      const mayBeInside = this.periods.some(
        ([from, until]) => from <= notAfter && notBefore < until,
      );
      if (!mayBeLater || !mayBeInside) return certain(why);
      return {
        why: `${why}; only an audit with the clock leaves round it can tell`,
        isCertain: false,
      };
    }
    if (!this.covers(time, time)) {
      return certain("it was taken outside the dates of the owner's records");
    }
    if (!mayBeLater || this.covers(time, Math.max(time, notAfter - CLOCK_SLACK_MS)))
      return undefined;
    const why =
      "it was committed after the owner's dates ran out, and only an audit from the clock leaf before it can check the device's earlier time";
    return { why, isCertain: false };
  }
}
