import type { Hex } from "../../protocol/bytes.js";

/** These fail an audit. */
const FAULTS = [
  ...["altered", "missing", "repeated", "out of order", "not on chain", "unreadable"],
  ...["unverifiable", "never committed", "conflict", "not ended", "owner"],
] as const;

/** A "hole" or a "clock" is the device's own true account of a time that it did not cover well. */
export type FindingKind = (typeof FAULTS)[number] | "hole" | "clock";

export interface Finding {
  kind: FindingKind;
  why: string;
  stream?: Hex;
  /** Indices, both included. */
  first?: number;
  last?: number;
}

const MAX_LISTED_OF_A_KIND = 1000;

/** Counts every finding, joins neighbours that are alike, and lists a bounded number. */
export class Findings {
  readonly counts: Partial<Record<FindingKind, number>> = {};
  private readonly lists = new Map<FindingKind, Finding[]>();

  add(kind: FindingKind, why: string, stream?: Hex, first?: number, last = first): void {
    const list = this.lists.get(kind) ?? [];
    this.lists.set(kind, list);
    const previous = list.at(-1);
    const follows = first !== undefined && previous?.last === first - 1;
    if (follows && previous.stream === stream && previous.why === why) {
      previous.last = last;
      return;
    }
    this.counts[kind] = (this.counts[kind] ?? 0) + 1;
    if (list.length < MAX_LISTED_OF_A_KIND) list.push({ kind, why, stream, first, last });
  }

  get listed(): Finding[] {
    return [...this.lists.values()].flat();
  }

  get hasFault(): boolean {
    return FAULTS.some((kind) => this.counts[kind]);
  }
}
