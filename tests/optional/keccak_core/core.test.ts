import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { keccak_224, keccak_256, keccak_384, keccak_512 } from "@noble/hashes/sha3.js";
import { needsVectors } from "../../eth/differential/vectors.js";
import { LENGTHS, type Message, measureBlock, simulate } from "./simulate.js";

const KECCAK = { 224: keccak_224, 256: keccak_256, 384: keccak_384, 512: keccak_512 };

function expectDigests(cases: (Message & { expected: string })[]): void {
  for (const { rounds, results } of simulate(cases)) {
    for (const [i, { expected, bits, bytes }] of cases.entries()) {
      const what = `${rounds} rounds a clock, ${bits} bits, ${bytes.length} bytes`;
      assert.equal(results[i].digest, expected.padEnd(128, "0"), what);
    }
  }
}

test("every unrolling gives the Keccak team's SHA3-256 answers", needsVectors, () => {
  const path = new URL("../../../../shared/vectors/xkcp/ShortMsgKAT_SHA3-256.txt", import.meta.url);
  const cases = [...readFileSync(path, "utf8").matchAll(/Len = (\d+)\s+Msg = (\w+)\s+MD = (\w+)/g)]
    .filter(([, bits]) => Number(bits) % 8 === 0)
    .map(([, bits, message, digest]) => ({
      bytes: Buffer.from(message, "hex").subarray(0, Number(bits) / 8),
      expected: digest.toLowerCase(),
      bits: 256,
      sha3: true,
    }));
  assert.equal(cases.length, 256);
  expectDigests(cases);
});

for (const bits of LENGTHS) {
  test(`every unrolling gives noble's Keccak-${bits} and OpenSSL's SHA3-${bits}`, () => {
    const rate = 200 - bits / 4;
    const sizes = [0, 1, 2, 3, 4, 5, 6, 7, 8, rate - 9, rate - 8, rate - 1, rate, rate + 1, 500];
    expectDigests(
      sizes.flatMap((size) => {
        const bytes = createHash("shake128", { outputLength: size }).update(`${size}`).digest();
        const keccak = Buffer.from(KECCAK[bits](bytes)).toString("hex");
        const sha3 = createHash(`sha3-${bits}`).update(bytes).digest("hex");
        return [false, true].flatMap((stalls) => [
          { bytes, bits, stalls, expected: keccak },
          { bytes, bits, stalls, sha3: true, expected: sha3 },
        ]);
      }),
    );
  });
}

test("the accelerator model has the clocks that the core takes", () => {
  const path = new URL("../../../optional/accelerator/measured.json", import.meta.url);
  assert.deepEqual(JSON.parse(readFileSync(path, "utf8")).keccakCoreClocks, measureBlock());
});
