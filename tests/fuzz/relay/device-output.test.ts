// What reaches us from a device outside the protocol's own messages.
import assert from "node:assert/strict";
import { PassThrough } from "node:stream";
import { encode } from "cborg";
import fc from "fast-check";
import { entryOf, leafOf, summarise } from "../../../relay/src/evidence/entry.js";
import { encodeFrame, FrameReader } from "../../../relay/src/protocol/frame.js";
import { encodeLeaf, LeafKind } from "../../../relay/src/protocol/leaves.js";
import { encodeRlp } from "../../../relay/src/protocol/rlp.js";
import { decodeBatchList } from "../../../relay/src/protocol/sawtooth.js";
import { DeviceError, DeviceShell } from "../../../relay/src/transport/serial/shell.js";
import { attempt, fuzz } from "./fuzz.js";
import { bytes, damaged, damagedText, key, mangled, stream } from "./inputs.js";

const frame = fc
  .oneof(
    fc.uint8Array({ minLength: 1, maxLength: 1024, size: "max" }),
    fc.uint8Array({ min: 1, minLength: 245, maxLength: 260 }),
    fc.uint8Array({ max: 1, minLength: 1, maxLength: 1024 }),
  )
  .map((message) => ({ address: `0x${"11".repeat(19)}00`, message: Buffer.from(message) }));
/** Its last byte before the delimiter may be one that COBS can do without. */
const brokenFrame = frame
  .map(encodeFrame)
  .chain((sound) => fc.nat(sound.length - 3).map((end) => sound.subarray(0, end)));

fuzz(
  "frames survive noise between them and any cut",
  500,
  fc.property(frame, fc.oneof(bytes(3000), brokenFrame), fc.nat(), (sent, noise, cut) => {
    const line = Buffer.concat([noise, encodeFrame(sent), noise, encodeFrame(sent)]);
    const reader = new FrameReader();
    const at = cut % line.length;
    const frames = [...reader.read(line.subarray(0, at)), ...reader.read(line.subarray(at))];
    assert.deepEqual(frames, [sent, sent]);
  }),
);

const senmlValue = fc.oneof(fc.double(), fc.integer(), fc.string(), fc.boolean(), bytes(4));
const senmlRecord = fc.array(fc.tuple(fc.integer({ min: -7, max: 9 }), senmlValue), {
  maxLength: 3,
});
const senml = fc
  .array(senmlRecord, { maxLength: 3 })
  .map((pack) => Buffer.from(encode(pack.map((fields) => new Map(fields)))));
const details = fc.constantFrom(
  encodeRlp([1, 2, Buffer.alloc(32, 3)]),
  encodeRlp([1, 2, Buffer.alloc(32, 3), Buffer.from("label")]),
);
const anyLeaf = fc
  .record({
    kind: fc.oneof(fc.constant(LeafKind.reading), fc.nat(15)),
    unixTime: fc.boolean(),
    timeMs: fc.integer({ min: 0, max: 2 ** 48 - 1 }),
    payload: fc.oneof(
      bytes(),
      fc.string({ unit: "binary" }).map((text) => Buffer.from(text)),
      mangled(senml),
      damaged(details).map((payload) => payload.subarray(0, 512)),
    ),
  })
  .map(encodeLeaf);

fuzz(
  "any leaf, SenML or not, comes back whole from its entry's JSON",
  3000,
  fc.property(anyLeaf, (leaf) => {
    const entry = entryOf(key.address, stream, 3, leaf);
    assert.equal(typeof summarise(entry), "string");
    assert.deepEqual(leafOf(JSON.parse(JSON.stringify(entry))), leaf);
  }),
);

const printed = fc.oneof(
  damagedText("\x1b[1;32muart:~$ \x1b[mok state=ready recorded=3\r\nerror ENOSPC it is full\r\n"),
  fc.string({ unit: "binary" }),
);

fuzz(
  "a device's shell answers after whatever else it prints",
  500,
  fc.asyncProperty(printed, printed, async (unasked, asked) => {
    const device = new PassThrough();
    const shell = new DeviceShell(device, new PassThrough().resume());
    const print = async (text: string) => {
      await new Promise(setImmediate);
      device.write(`${text}\n`);
      await new Promise(setImmediate);
    };
    await print(unasked);
    const first = shell.run("status").catch((error) => assert.ok(error instanceof DeviceError));
    await print(`${asked}\nok`);
    await first;
    const second = shell.run("info");
    await print("uart:~$ ok backend=software");
    assert.deepEqual(await second, { backend: "software" });
  }),
);

/** A protobuf field with a length, which here needs two bytes. */
const field = (number: number, ...parts: Buffer[]) => {
  const value = Buffer.concat(parts);
  const length = [0x80 | (value.length & 0x7f), value.length >> 7];
  return Buffer.concat([Buffer.of((number << 3) | 2, ...length), value]);
};
const batchList = field(1, field(1, Buffer.alloc(130)), field(2, Buffer.from("a7".repeat(64))));

fuzz(
  "a Sawtooth batch is refused, or passed on whole with an id that it holds",
  2000,
  fc.property(mangled(fc.constant(batchList)), (sent) => {
    const batch = attempt(() => decodeBatchList(encodeRlp([5, sent])));
    if (sent.equals(batchList)) assert.equal(batch?.id, "a7".repeat(64));
    if (batch) assert.ok(batch.batchList.equals(sent) && sent.includes(batch.id));
  }),
);
