import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { encodeFrame, FrameReader } from "./frame.js";

const address = `0x${"11".repeat(19)}00`;
const messages = fc
  .oneof(
    fc.uint8Array({ minLength: 1, maxLength: 1024, size: "max" }),
    fc.uint8Array({ min: 1, minLength: 245, maxLength: 260 }),
    fc.uint8Array({ max: 1, minLength: 1, maxLength: 1024 }),
  )
  .map((bytes) => Buffer.from(bytes));

test("a frame is as Python's zlib and the COBS paper make it", () => {
  const frame = encodeFrame({ address, message: Buffer.of(0xc1, 0x01) });
  assert.equal(frame.toString("hex"), `0014${"11".repeat(19)}07c101d4fdd6d700`);
});

test("frames survive noise between them and any cut", () => {
  fc.assert(
    fc.property(
      messages,
      fc.uint8Array({ maxLength: 3000, size: "max" }),
      fc.nat(),
      (message, noise, cut) => {
        const frame = encodeFrame({ address, message });
        const stream = Buffer.concat([noise, frame, noise, frame]);
        const reader = new FrameReader();
        const at = cut % stream.length;
        const frames = [
          ...reader.read(stream.subarray(0, at)),
          ...reader.read(stream.subarray(at)),
        ];
        assert.deepEqual(frames, [
          { address, message },
          { address, message },
        ]);
      },
    ),
    { numRuns: 500 },
  );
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
