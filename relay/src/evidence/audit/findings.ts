import type { Hex } from "../../protocol/bytes.js";

/** The evidence is wrong or incomplete. */
const FAULTS = [
  ...["altered", "missing", "repeated", "out of order", "not on chain", "unverifiable"],
  ...["never committed", "conflict", "not ended", "owner", "wrong time", "unaccounted", "no edge"],
] as const;

/** Something could not be checked. Each lists the faults that it could be the innocent cause of. */
const DOUBTS = {
  unreadable: ["missing", "unverifiable", "never committed", "not ended", "unaccounted", "no edge"],
  "not final": ["never committed", "not ended", "owner", "no edge"],
  undated: [],
} as const;

/** These leave all that was asked shown. */
type Remark = "hole" | "clock" | "cut" | "unchecked";

export type FindingKind = (typeof FAULTS)[number] | keyof typeof DOUBTS | Remark;
export type AuditVerdict = "passed" | "failed" | "cannot check";

export interface Finding {
  kind: FindingKind;
  why: string;
  stream?: Hex;
  /** Indices, both included. */
  first?: number;
  last?: number;
  /** Of a hole, where the device's clock says so: Unix time in milliseconds. */
  since?: number;
  until?: number;
}

const MAX_LISTED_OF_A_KIND = 1000;

/** Counts every finding, joins neighbours that are alike, and lists a bounded number. */
export class Findings {
  /** A finding about leaves counts once for each of them, but a hole counts once. */
  readonly counts: Partial<Record<FindingKind, number>> = {};
  unlisted = 0;
  /** How many entries or rounds the unreadable lines have room for. */
  lostLines = 0;
  private readonly lists = new Map<FindingKind, Finding[]>();
  private readonly latest = new Map<FindingKind, Finding>();

  add(kind: FindingKind, why: string, stream?: Hex, first?: number, last = first): void {
    const isOfLeaves = kind !== "hole" && first !== undefined && last !== undefined;
    this.counts[kind] = (this.counts[kind] ?? 0) + (isOfLeaves ? last - first + 1 : 1);
    const previous = this.latest.get(kind);
    const follows = isOfLeaves && previous?.last === first - 1;
    if (follows && previous.stream === stream && previous.why === why) {
      previous.last = last;
      return;
    }
    const finding = { kind, why, stream, first, last };
    const list = this.lists.get(kind) ?? [];
    this.lists.set(kind, list);
    this.latest.set(kind, finding);
    if (list.length < MAX_LISTED_OF_A_KIND) list.push(finding);
    else this.unlisted++;
  }

  addHole(why: string, stream: Hex, first: number, last: number, since?: number, until?: number) {
    this.add("hole", why, stream, first, last);
    Object.assign(this.latest.get("hole") as Finding, { since, until });
  }

  get listed(): Finding[] {
    return [...this.lists.values()].flat();
  }

  verdict(failOnHoles = false): AuditVerdict {
    const doubts = Object.entries(DOUBTS).filter(([kind]) => kind in this.counts);
    const excused: string[] = doubts.flatMap(([, faults]) => faults);
    if (FAULTS.some((kind) => this.counts[kind] && !excused.includes(kind))) return "failed";
    if ((this.counts.missing ?? 0) + (this.counts.unaccounted ?? 0) > this.lostLines)
      return "failed";
    if (failOnHoles && this.counts.hole) return "failed";
    return doubts.length > 0 ? "cannot check" : "passed";
  }
}

export const isDoubt = ({ kind }: Finding): boolean => kind in DOUBTS;
