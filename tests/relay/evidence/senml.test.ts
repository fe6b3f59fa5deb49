import assert from "node:assert/strict";
import { test } from "node:test";
import { encode } from "cborg";
import { decodeSenml } from "../../../relay/src/evidence/senml.js";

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
    pack([[2, "1"]]),
    pack([
      [2, 1],
      ["scale_", 2],
    ]),
  ]) {
    assert.equal(decodeSenml(bytes), undefined);
  }
});
