import assert from "node:assert/strict";
import { test } from "node:test";
import { DEFAULT_QUERIES, QueryLimiter } from "../../../relay/src/domain/query-limiter.js";

const times = <T>(count: number, make: () => T) => Array.from({ length: count }, make);

test("a device has a minute's worth of queries at once, and then they come back evenly", () => {
  for (const devicePerMinute of [0, 1, 7, 30]) {
    const limiter = new QueryLimiter({ ...DEFAULT_QUERIES, devicePerMinute });
    const admitted = (now: number) => times(100, () => limiter.admits("a", now)).filter(Boolean);
    assert.equal(admitted(1000).length, devicePerMinute);
    assert.equal(admitted(31_000).length, Math.floor(devicePerMinute / 2));
    assert.equal(admitted(900_000).length, devicePerMinute);
  }
});

test("a crowd reaches the node at an even rate, and none waits over five seconds", () => {
  const limiter = new QueryLimiter({ ...DEFAULT_QUERIES, perSecond: 1 });
  assert.deepEqual(
    times(8, () => limiter.takeTurn(500)),
    [0, 1000, 2000, 3000, 4000, 5000, undefined, undefined],
  );
  assert.equal(limiter.takeTurn(6500), 0);
});
