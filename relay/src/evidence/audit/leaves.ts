// What an audit keeps of each leaf, and the verified ones in order.

import { LeafKind } from "../../protocol/leaves.js";
import type { Details, Entry } from "../entry.js";
import type { Committed } from "./commitments.js";
import { indicesIn, type Scope } from "./scope.js";

export const LeafState = { absent: 0, present: 1, verified: 2 } as const;
export const UNIX_TIME = 0x80;

/** What the export said of each committed leaf, by slot. */
export interface Leaves {
  states: Uint8Array;
  /** The leaf's kind, with `UNIX_TIME` if its time is that. */
  leads: Uint8Array;
  times: Float64Array;
  details: Map<number, Details>;
  /** Kept only for a caller that asks for them. */
  entries?: Entry[];
}

/** One stream's batches, by index, and what is known of their leaves. */
export interface Stream {
  batches: Committed[];
  leaves: Leaves;
  /** For a window, its `from` and `to` are this stream's edges. */
  scope: Scope;
  /** For a window: from the first leaf that is not dated before it, to the last not dated after. */
  inner?: [first: number, last: number];
}

/** One verified leaf. Its time is Unix time if `isUnix`. */
export interface VerifiedLeaf {
  batch: Committed;
  slot: number;
  index: number;
  kind: number;
  isReading: boolean;
  isUnix: boolean;
  time: number;
  /** A leaf outside the scope may date those in it, but is never counted or judged. */
  inScope: boolean;
  /** It is in the scope, and not there only to reach a window's edge. */
  isAsked: boolean;
}

export function* verifiedLeaves(stream: Stream): Generator<VerifiedLeaf> {
  const { batches, leaves, scope, inner } = stream;
  const { states, leads, times } = leaves;
  for (const batch of batches) {
    const [first, last] = indicesIn(scope, batch);
    for (let slot = batch.slot; slot < batch.slot + batch.count; slot++) {
      if (states[slot] !== LeafState.verified) continue;
      const lead = leads[slot] as number;
      const kind = lead & ~UNIX_TIME;
      const index = batch.first + slot - batch.slot;
      const isReading = kind === LeafKind.reading || kind === LeafKind.digest;
      const time = times[slot] as number;
      const inScope = index >= first && index <= last;
      const isUnix = lead >= UNIX_TIME;
      const isAsked = inScope && (!inner || !isUnix || (index >= inner[0] && index <= inner[1]));
      yield { batch, slot, index, kind, isReading, isUnix, time, inScope, isAsked };
    }
  }
}

/** Dates the leaves written between a boot and the setting of the clock. */
export function dateLeaves(stream: Stream): void {
  const { leads, times, details } = stream.leaves;
  let since = { slot: 0, nextIndex: -1 };
  for (const { slot, index, kind, isUnix, time } of verifiedLeaves(stream)) {
    // A leaf that is unverified or damaged may hide a boot.
    const mayBeBoot = kind === LeafKind.boot || kind === LeafKind.damaged;
    if (mayBeBoot || index !== since.nextIndex) since = { slot, nextIndex: index };
    since.nextIndex++;
    const uptime = kind === LeafKind.clock && isUnix ? details.get(slot)?.uptimeMs : undefined;
    if (uptime === undefined) continue;
    for (; since.slot < slot; since.slot++) {
      const lead = leads[since.slot] as number;
      if (lead >= UNIX_TIME || lead === LeafKind.damaged) continue;
      leads[since.slot] = lead | UNIX_TIME;
      times[since.slot] = (times[since.slot] as number) + time - uptime;
    }
  }
}
