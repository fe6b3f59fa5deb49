/** `etch bindgen`'s output, compiled with the C encoder, against ethers. */
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  concat,
  FunctionFragment,
  getBytes,
  hexlify,
  Interface,
  type TypedDataDomain,
  TypedDataEncoder,
  type TypedDataField,
  toUtf8Bytes,
} from "ethers";
import { parseEntries } from "../../../relay/src/tools/bindgen/abi.js";
import { Header } from "../../../relay/src/tools/bindgen/header.js";
import { parseStructs } from "../../../relay/src/tools/bindgen/typed-data.js";
import { cBytes, initialiser, runC } from "./bindings.js";
import { Random } from "./random.js";
import { everyWidth, inline, parameter, randomType, randomValue } from "./random-abi.js";
import { needsVectors, readVectors } from "./vectors.js";

interface Call {
  types: string[];
  values: unknown[];
  /** Without the selector. ethers supplies it if it is absent. */
  encoded?: string;
}

interface Typed {
  domain: TypedDataDomain;
  types: Record<string, TypedDataField[]>;
  primaryType: string;
  data: Record<string, unknown>;
  digest: string;
}

function expectCalls(calls: Call[]): void {
  const fragments = calls.map(({ types }, index) => FunctionFragment.from(`f${index}(${types})`));
  const entries = parseEntries(fragments.map((fragment) => JSON.parse(fragment.format("json"))));
  const header = new Header("abi");
  const functions = header.addCalls(entries);
  const values = entries.map(({ inputs }, index) => {
    const value = initialiser(header.types, inputs, calls[index]!.values);
    return `static const struct abi_f${index}_args value${index} = ${value};`;
  });
  const printed = runC(
    [header.toString(), ...values],
    functions.map((name, index) => `print_data(${name}(&the_encoder, &data, &value${index}));`),
  );
  for (const [index, { types, values, encoded }] of calls.entries()) {
    const fragment = fragments[index]!;
    const expected = encoded
      ? concat([fragment.selector, encoded])
      : new Interface([]).encodeFunctionData(fragment, values);
    assert.equal(printed[index], expected, `${types}`);
  }
}

function cDomain({ name, version, chainId, verifyingContract, salt }: TypedDataDomain): string {
  const text = (value?: string | null) => (value == null ? "NULL" : cBytes(toUtf8Bytes(value)));
  const bytes = (value?: string | Uint8Array | null) =>
    value ? `(const uint8_t *)${cBytes(getBytes(value))}` : "NULL";
  return `{${[text(name), text(version), `${chainId ?? 0}ULL`, bytes(verifyingContract), bytes(salt)]}}`;
}

function expectTyped(cases: Typed[]): void {
  const parts = cases.map(({ domain, types, primaryType, data }, index) => {
    const header = new Header(`typed${index}`);
    const struct = parseStructs(types).find(({ name }) => name === primaryType)!;
    const hash = header.addStruct(struct);
    const value = `${header.types.of(struct).declare(`value${index}`)}`;
    return {
      declaration: `${header}static const ${value} = ${initialiser(header.types, struct, data)};`,
      statement: `if (${hash}(hash, &value${index}) != 0) return 1;
        etch_domain_separator(domain, &(struct etch_domain)${cDomain(domain)});
        etch_typed_digest(hash, domain, hash);
        print(hash, sizeof(hash));`,
    };
  });
  const printed = runC(
    parts.map(({ declaration }) => declaration),
    parts.map(({ statement }) => statement),
  );
  assert.deepEqual(
    printed,
    cases.map(({ digest }) => digest),
  );
}

test("500 seeded calls equal ethers'", () => {
  const random = new Random(3);
  const lists = Array.from({ length: 499 }, () =>
    Array.from({ length: 1 + random.below(4) }, () => randomType(random, 4, inline)),
  );
  expectCalls(
    [everyWidth, ...lists].map((types) => ({
      types,
      values: types.map((type) => randomValue(random, parameter(type))),
    })),
  );
});

test("200 seeded typed messages equal ethers'", () => {
  const random = new Random(4);
  const cases = Array.from({ length: 200 }, (): Typed => {
    const types: Typed["types"] = {};
    const struct = (members: string[]) => {
      const name = `${random.pick([..."AZaz"])}${Object.keys(types).length}`;
      types[name] = members.map((type, index) => ({ name: `m${index}`, type }));
      return name;
    };
    const fill = (type: string): unknown => {
      const [, item, digits] = /^(.*)\[(\d*)\]$/.exec(type) ?? [];
      if (item) return Array.from({ length: Number(digits) || random.below(3) }, () => fill(item));
      const members = types[type]?.map((member) => [member.name, fill(member.type)]);
      return members ? Object.fromEntries(members) : randomValue(random, parameter(type));
    };
    const primaryType = struct([randomType(random, 3, struct), randomType(random, 3, struct)]);
    const data = fill(primaryType) as Typed["data"];
    const domain = Object.fromEntries(
      Object.entries({
        name: random.pick(["", "Étch"]),
        version: "1",
        chainId: random.integer(64) || 1n,
        verifyingContract: random.hex(20),
        salt: random.hex(32),
      }).filter(() => random.oneIn(2)),
    );
    return { domain, types, primaryType, data, digest: TypedDataEncoder.hash(domain, types, data) };
  });
  expectTyped(cases);
});

test("ethers' ABI vectors", needsVectors, () => {
  type Vector = { type: string; value: unknown; encoded: string };
  const vectors = readVectors<Vector[]>("ethers/abi.json.gz");
  expectCalls(
    vectors.map(({ type, value, encoded }) => ({ types: [type], values: [value], encoded })),
  );
});

test("ethereum/tests' ABI vectors", needsVectors, () => {
  type Vector = { types: string[]; args: unknown[]; result: string };
  const path = "ethereum-tests/ABITests/basic_abi_tests.json";
  expectCalls(
    Object.values(readVectors<Record<string, Vector>>(path)).map(({ types, args, result }) => ({
      types,
      // These give bytes as text.
      values: args.map((arg, index) =>
        types[index]!.startsWith("bytes") ? hexlify(toUtf8Bytes(arg as string)) : arg,
      ),
      encoded: `0x${result}`,
    })),
  );
});

test("ethers' typed-data vectors", needsVectors, () => {
  expectTyped(readVectors<Typed[]>("ethers/typed-data.json.gz"));
});
