// What the user asked to be shown. Nothing that a file holds widens it.

import type { Hex } from "../../protocol/bytes.js";
import type { Range, Window } from "../final-batch.js";
import type { Committed } from "./commitments.js";

/** The leaves in a range of indices that were committed in these blocks, both included. */
export interface Scope extends Range, Window {
  /** Whose rounds count, besides direct commits. */
  aggregators: Hex[];
  fromBlock: number;
  toBlock: number;
  /** Who chose `toBlock`. The chain's choice is its last final block. */
  endedBy: "chain" | "user" | "export" | "edge";
}

export const hasStream = (scope: Scope, stream: Hex): boolean =>
  (scope.stream ?? stream) === stream;

export const hasBlock = ({ fromBlock, toBlock }: Scope, block: number): boolean =>
  block >= fromBlock && block <= toBlock;

/** A batch's first and last index in the scope. If it has none there, the first is the greater. */
export function indicesIn(scope: Scope, batch: Committed): [number, number] {
  const { stream, block, first, count } = batch;
  if (!hasStream(scope, stream) || !hasBlock(scope, block)) return [0, -1];
  return [Math.max(first, scope.from ?? 0), Math.min(first + count - 1, scope.to ?? Infinity)];
}

export function touches(scope: Scope, batch: Committed): boolean {
  const [first, last] = indicesIn(scope, batch);
  return first <= last;
}
