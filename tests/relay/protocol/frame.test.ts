import assert from "node:assert/strict";
import { test } from "node:test";
import { encodeFrame, FrameReader } from "../../../relay/src/protocol/frame.js";

const address = `0x${"11".repeat(19)}00`;

test("a frame is as Python's zlib and the COBS paper make it", () => {
  const frame = encodeFrame({ address, message: Buffer.of(0xc1, 0x01) });
  assert.equal(frame.toString("hex"), `0014${"11".repeat(19)}07c101d4fdd6d700`);
});

test("a frame with a changed bit, or too long a message, is dropped", () => {
  const frame = encodeFrame({ address, message: Buffer.from("a\0message") });
  for (let bit = 8; bit < frame.length * 8; bit++) {
    const changed = Buffer.from(frame);
    changed[bit >> 3]! ^= 1 << (bit & 7);
    assert.deepEqual(new FrameReader().read(changed), []);
  }
  assert.deepEqual(
    new FrameReader().read(encodeFrame({ address, message: Buffer.alloc(1025) })),
    [],
  );
});
