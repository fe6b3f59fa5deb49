/** The decoders that `etch bindgen` writes, against ethers. */
import assert from "node:assert/strict";
import { constants } from "node:os";
import { test } from "node:test";
import { AbiCoder, concat, FunctionFragment, getBytes, hexlify, toBeHex } from "ethers";
import { parseEntries } from "../../../relay/src/tools/bindgen/abi.js";
import { Header } from "../../../relay/src/tools/bindgen/header.js";
import { hasDynamicArray } from "../../../relay/src/tools/bindgen/types.js";
import { cBytes, runC } from "./bindings.js";
import { Random } from "./random.js";
import { everyWidth, inline, parameter, randomType, randomValue } from "./random-abi.js";
import { needsVectors, readVectors } from "./vectors.js";

const coder = new AbiCoder();
const { EBADMSG, ENODATA, ENOMEM } = constants.errno;

interface Case {
  types: string[];
  results: string[];
  itemsSize?: number;
}

/**
 * Gives each result's errno, or its decoded value as the C encoder writes it. That encoder is held
 * to ethers on values of its own, so the two cannot share a mistake.
 */
function decodeInC(cases: Case[]): (string | number)[][] {
  const views = cases.map(({ types }, i) =>
    FunctionFragment.from(`f${i}() view returns (${types})`),
  );
  const entries = parseEntries(views.map((view) => JSON.parse(view.format("json"))));
  const header = new Header("abi");
  header.addCalls(entries);
  const report = `
    static uint8_t items[1 << 20];
    static void report(int error, const struct etch_abi_type *type, const void *value) {
      if (error != 0) printf("!%d\\n", -error);
      else print_data(etch_abi_encode(&the_encoder, &data, (struct etch_span){0}, type, value));
    }`;
  const statements = cases.flatMap(({ results, itemsSize = "sizeof(items)" }, i) => {
    const room = hasDynamicArray(entries[i]!.outputs!) ? `, items, ${itemsSize}` : "";
    const spans = results.map(getBytes).map((r) => `{(const uint8_t *)${cBytes(r)}, ${r.length}}`);
    return `for (size_t i = 0; i < ${spans.length}; i++) {
      static const struct etch_span results[] = {${spans}};
      static struct abi_f${i}_result value;
      report(abi_decode_f${i}(&value, results[i]${room}), &abi_type_f${i}_result, &value);
    }`;
  });
  const printed = runC([header.toString(), report], ["(void)items;", ...statements]).map((line) =>
    line.startsWith("0x!") ? Number(line.slice(3)) : line,
  );
  return cases.map(({ results }) => printed.splice(0, results.length));
}

function damage(random: Random, result: string): string {
  const bytes = getBytes(result);
  const word = 32 * random.below(bytes.length / 32);
  if (random.oneIn(4)) return hexlify(bytes.subarray(0, word + random.pick([0, 1, 31])));
  if (random.oneIn(2)) bytes[word + 31] = random.pick([0, 1, 2, 32, 64, 96, 128]);
  else bytes[word + random.below(32)] ^= 1 << random.below(8);
  return hexlify(bytes);
}

/** Strings are read as bytes, since ethers checks UTF-8 and Solidity does not. */
function throughEthers(types: string[], result: string): string | undefined {
  const plain = types.map((type) => type.replaceAll("string", "bytes"));
  try {
    return coder.encode(plain, coder.decode(plain, result).toArray(true));
  } catch {
    return undefined;
  }
}

test("300 seeded results decode as in ethers, and so does each damaged one that is taken", () => {
  const random = new Random(5);
  const lists = Array.from({ length: 299 }, () =>
    Array.from({ length: 1 + random.below(3) }, () => randomType(random, 3, inline)),
  );
  const cases = [everyWidth, ...lists].map((types) => {
    const values = types.map((type) => randomValue(random, parameter(type)));
    const sound = coder.encode(types, values);
    return { types, results: [sound, ...Array.from({ length: 4 }, () => damage(random, sound))] };
  });
  const counts = { taken: 0, refused: 0 };
  for (const [index, [sound, ...damaged]] of decodeInC(cases).entries()) {
    const { types, results } = cases[index]!;
    assert.equal(sound, results[0], `${types}`);
    for (const [i, ours] of damaged.entries()) {
      const result = results[i + 1]!;
      const theirs = throughEthers(types, result);
      counts[typeof ours === "string" ? "taken" : "refused"]++;
      if (typeof ours === "string") assert.equal(ours, theirs, `${types} ${result}`);
      // ethers drops stray bits where Solidity reverts, and then does not give the same bytes back.
      else assert.notEqual(theirs, result, `${types}`);
    }
  }
  assert(counts.taken > 100 && counts.refused > 100, JSON.stringify(counts));
});

test("a malformed result is refused, and an unusual layout is not", () => {
  const words = (...values: (number | bigint)[]) => concat(values.map((n) => toBeHex(n, 32)));
  const table: [type: string, result: string, expected: string | number, itemsSize?: number][] = [
    ["uint256", "0x", ENODATA],
    ["uint256", words(1).slice(0, -2), EBADMSG],
    ["bool", words(2), EBADMSG],
    ["bool", words(256), EBADMSG],
    ["uint8", words(256), EBADMSG],
    ["uint24", words(2 ** 24), EBADMSG],
    ["uint72", words(2n ** 72n), EBADMSG],
    ["int8", words(128), EBADMSG],
    ["int24", words(2n ** 256n - 2n ** 23n - 1n), EBADMSG],
    ["address", words(2n ** 160n), EBADMSG],
    ["bytes31", words(1), EBADMSG],
    ["uint8[2]", words(1), EBADMSG],
    ["bytes", words(64, 0), EBADMSG],
    ["bytes", words(2 ** 32 + 32, 0), EBADMSG],
    ["bytes", words(32, 33, 0), EBADMSG],
    ["bytes", words(32, 2 ** 32 - 1, 0), EBADMSG],
    ["uint8[]", words(32, 2, 1), EBADMSG],
    ["uint8[]", words(32, 2 ** 27, 1), EBADMSG],
    ["uint64[]", words(32, 2, 1, 2), ENOMEM, 15],
    ["uint64[]", words(32, 0), words(32, 0), 0],
    ["uint8", words(7, 9), words(7)],
    ["uint8[]", words(64, 9, 1, 7, 9), words(32, 1, 7)],
  ];
  const cases = table.map(([type, result, , itemsSize]) => ({
    types: [type],
    results: [result],
    itemsSize,
  }));
  assert.deepEqual(
    decodeInC(cases).flat(),
    table.map(([, , expected]) => expected),
  );
});

test("ethers' ABI vectors decode", needsVectors, () => {
  const vectors = readVectors<{ type: string; encoded: string }[]>("ethers/abi.json.gz");
  const cases = vectors.map(({ type, encoded }) => ({ types: [type], results: [encoded] }));
  assert.deepEqual(
    decodeInC(cases).flat(),
    vectors.map(({ encoded }) => encoded),
  );
});
