import assert from "node:assert/strict";
import { test } from "node:test";
import { encode } from "cborg";
import { parse } from "csv-parse/sync";
import { CSV_HEADER, exportRows } from "../../../relay/src/admin/csv.js";
import { entryOf, leafOf } from "../../../relay/src/evidence/entry.js";
import { decodeSenml } from "../../../relay/src/evidence/senml.js";
import { encodeLeaf, LeafKind } from "../../../relay/src/protocol/leaves.js";

const pack = (...records: [unknown, unknown][][]) =>
  encode(records.map((fields) => new Map(fields)));
const decoded = (bytes: Uint8Array) => JSON.parse(JSON.stringify(decodeSenml(bytes) ?? null));

test("base fields carry on to later records", () => {
  const bytes = pack(
    [
      [-2, "probe/"],
      [-3, 1_700_000_000],
      [-4, "Cel"],
      [-5, 20],
      [0, "a"],
      [2, 1.5],
    ],
    [
      [0, "b"],
      [1, "%RH"],
      [6, -60],
      [2, 30],
    ],
    [
      [-2, "door/"],
      [8, Uint8Array.of(255, 254)],
    ],
  );
  assert.deepEqual(decoded(bytes), [
    { name: "probe/a", unit: "Cel", time: 1_700_000_000, value: 21.5 },
    { name: "probe/b", unit: "%RH", time: 1_699_999_940, value: 50 },
    { name: "door/", unit: "Cel", time: 1_700_000_000, value: "__4" },
  ]);
});

test("a decimal fraction is exact", () => {
  // RFC 8949's example: c4 82 21 19 6ab3 is 273.15.
  assert.deepEqual(decoded(Buffer.from("81a200617402c48221196ab3", "hex")), [
    { name: "t", value: 273.15 },
  ]);
});

test("other CBOR, and a pack that must not be guessed at, are left as bytes", () => {
  for (const bytes of [
    encode([1]),
    encode([]),
    Buffer.concat([pack([[2, 1]]), encode(0)]),
    Buffer.from("81a202010202", "hex"),
    pack([[2, "1"]]),
    pack([
      [2, 1],
      ["scale_", 2],
    ]),
  ]) {
    assert.equal(decodeSenml(bytes), undefined);
  }
});

const hex = (digits: string) => Buffer.from(digits, "hex");
/** {0: "a", 2: 7}, and the start of {0: "b", ...}. */
const BESIDE_SEVEN = "82a20061610207a2006162";

test("an odd measurement leaves its neighbour readable", () => {
  for (const [rest, odd] of [
    ["02f97e00", { value: "NaN" }],
    ["02f9fc00", { value: "-Infinity" }],
    ["021bffffffffffffffff", { value: "18446744073709551615" }],
    ["63766c6f63333a30", { value: "3:0" }],
    ["02f6", { unreadable: true }],
    ["026131", { unreadable: true }],
    ["02d82001", { unreadable: true }],
  ] as const) {
    assert.deepEqual(decoded(hex(BESIDE_SEVEN + rest)), [
      { name: "a", value: 7 },
      { name: "b", ...odd },
    ]);
  }
});

test("a float has the digits that its width holds", () => {
  for (const [float, value] of [
    ["fa40866666", 4.2],
    ["fb4010ccccc0000000", 4.199999809265137],
    ["f94433", 4.19921875],
    ["fa4ecaa7e3", 1_700_000_128],
  ] as const) {
    assert.equal(decoded(hex(`81a102${float}`))[0].value, value);
  }
  // A base value of 20.1, and 0.1.
  assert.equal(decoded(hex("81a224fa41a0cccd02fa3dcccccd"))[0].value, 20.2);
});

test("a 32-bit float of any size has the fewest digits that give it again", () => {
  const bytes = hex("81a102fa00000000");
  const floats = [0.1, 0.099999994, -1e-12, 1e-13, 1e-45, 4194303.75, -4194303.25, 2097151.125];
  for (let i = 0; i < 5000; i++) floats.push(Math.sin(i) * 10 ** ((i % 24) - 16), (i - 2500) / 100);
  for (const float of floats.map(Math.fround).filter((each) => !Number.isInteger(each))) {
    bytes.writeFloatBE(float, 4);
    const candidates = Array.from({ length: 9 }, (_, i) => Number(float.toPrecision(i + 1)));
    assert.equal(
      decodeSenml(bytes)[0].value,
      candidates.find((each) => Math.fround(each) === float),
    );
  }
});

const [DEVICE, STREAM] = [`0x${"11".repeat(20)}`, `0x${"22".repeat(8)}`];
const leafWith = (digits: string) =>
  encodeLeaf({ kind: LeafKind.reading, unixTime: true, timeMs: 1.8e12, payload: hex(digits) });

test("an entry passes with either decoding, and with no other value", () => {
  const leaf = leafWith("81a200617402fa40866666");
  const entry = JSON.parse(JSON.stringify(entryOf(DEVICE, STREAM, 0, leaf)));
  const saying = (value: number) => leafOf({ ...entry, senml: [{ name: "t", value }] });
  assert.deepEqual([saying(4.2), saying(4.199999809265137)], [leaf, leaf]);
  assert.deepEqual([saying(4.1), saying(4.1999998)], [undefined, undefined]);
  assert.equal(leafOf({ ...entry, senml: undefined }), undefined);
});

test("an entry's time may be spelt in any zone, but in no way that could be misread", () => {
  const leaf = leafWith("81a200617402fa40866666");
  const entry = JSON.parse(JSON.stringify(entryOf(DEVICE, STREAM, 0, leaf)));
  const passes = (time: unknown, more = {}) =>
    leafOf({ ...entry, time, ...more })?.equals(leaf) ?? false;
  const same = [
    "2027-01-15 08:00:00Z",
    "2027-01-15T13:30:00.0000000+05:30",
    "2027-01-14T23:00:00-0900",
  ];
  assert.deepEqual(
    same.filter((time) => passes(time)),
    same,
  );
  const others = [
    ...["2027-01-15T08:00:00", "2027-01-15T08:00:00+01:00", "2027-01-15T08:00:00.0009Z"],
    ...["2027-01-15 08:00:00Z (2026)", "2027-01-14T24:00:00-08:00", ["2027-01-15T08:00:00Z"]],
  ];
  assert.deepEqual(
    others.filter((time) => passes(time)),
    [],
  );
  assert.ok(!passes("2020-01-01T00:00:00Z", { uptimeMs: 1.8e12 }));
  assert.ok(leafOf({ ...entry, time: "2027-03-02T00:00:00Z" }));
  assert.equal(leafOf({ ...entry, time: "2027-02-30T00:00:00Z" }), undefined);
});

test("CSV has each sample's own time, and its sum", () => {
  const leaves = ["82a3006174020106383ba3006174020206381d", "81a3006170020305190384"].map(leafWith);
  const batch = { anchor: { device: DEVICE, transaction: "0x" }, stream: STREAM, first: 0, leaves };
  const rows = parse(CSV_HEADER + exportRows(batch), { bom: true, columns: true });
  assert.deepEqual(
    rows.map(({ time, value, sum, recorded }) => [time, value, sum, recorded]),
    [
      ["2027-01-15T07:59:00.000Z", "1", "", "2027-01-15T08:00:00.000Z"],
      ["2027-01-15T07:59:30.000Z", "2", "", "2027-01-15T08:00:00.000Z"],
      ["2027-01-15T08:00:00.000Z", "3", "900", "2027-01-15T08:00:00.000Z"],
    ],
  );
});
