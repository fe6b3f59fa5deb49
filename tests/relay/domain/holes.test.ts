import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { findHoles, type Span } from "../../../relay/src/domain/batch/holes.js";

const span = fc
  .tuple(fc.nat(20), fc.nat(8), fc.boolean(), fc.boolean())
  .map(([first, more, stored, mined]) => ({ first, end: first + 1 + more, stored, mined }));

function kindOfLeaf(spans: Span[], freed: number, index: number): string | undefined {
  const over = spans.filter(({ first, end }) => first <= index && index < end);
  if (over.some(({ stored, mined }) => stored && (mined || index < freed))) return undefined;
  if (index < freed || over.some(({ mined }) => mined)) return "bytes_lost";
  return over.some(({ stored }) => stored) ? "not_notarised" : "erased";
}

test("holes are what a look at each leaf finds", () => {
  fc.assert(
    fc.property(fc.array(span), fc.nat(30), fc.nat(30), (spans, freed, limit) => {
      const found = Array(limit).fill(undefined);
      for (const { first, end, kind } of findHoles(spans, freed, limit))
        found.fill(kind, first, end);
      assert.deepEqual(
        found,
        found.map((_, index) => kindOfLeaf(spans, freed, index)),
      );
    }),
    { numRuns: 2000, seed: 1 },
  );
});
