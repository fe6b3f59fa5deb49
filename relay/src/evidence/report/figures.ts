// The figures of one series. docs/auditors/report.md defines each.
import type { Limit } from "./limits.js";

export interface Point {
  /** Unix time in milliseconds. */
  time: number;
  value: number;
  /** Points have the same run if no hole and no absent leaf lies between them. */
  run: number;
}

export interface Period {
  since: number;
  until: number;
}

export interface Excursion extends Period {
  /** The value furthest outside the limit. */
  peak: number;
  /** No sample in range comes just before it, or just after it, so it may have been longer. */
  hasOpenStart: boolean;
  hasOpenEnd: boolean;
}

export interface Figures {
  count: number;
  minimum: number;
  maximum: number;
  samplesOutOfRange: number;
  msOutOfRange: number;
  excursions: Excursion[];
  /** Where nothing is known of the value. */
  gaps: Period[];
}

/** Takes the points in order of time, and the values that have no time. */
export function figuresOf(points: Point[], undated: number[], limit: Limit = {}): Figures {
  const { low = -Infinity, high = Infinity } = limit;
  const excess = (value: number) => Math.max(low - value, value - high);
  const excursions: Excursion[] = [];
  const gaps: Period[] = [];
  let current: Excursion | undefined;

  for (const [i, { time, value, run }] of points.entries()) {
    const next = points[i + 1];
    const holds = next?.run === run;
    if (next && !holds) gaps.push({ since: time, until: next.time });
    if (excess(value) <= 0) {
      current = undefined;
      continue;
    }
    if (!current) {
      const hasOpenStart = points[i - 1]?.run !== run;
      current = { since: time, until: time, peak: value, hasOpenStart, hasOpenEnd: false };
      excursions.push(current);
    }
    if (excess(value) > excess(current.peak)) current.peak = value;
    if (holds) current.until = next.time;
    else [current.hasOpenEnd, current] = [true, undefined];
  }

  const values = points.map(({ value }) => value).concat(undated);
  return {
    count: values.length,
    minimum: values.reduce((a, b) => Math.min(a, b)),
    maximum: values.reduce((a, b) => Math.max(a, b)),
    samplesOutOfRange: values.filter((value) => excess(value) > 0).length,
    msOutOfRange: lengthOf(excursions),
    excursions,
    gaps,
  };
}

export const lengthOf = (periods: Period[]): number =>
  periods.reduce((sum, { since, until }) => sum + until - since, 0);
