// ABI and EIP-712 files, which may come from anyone and become C.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { FunctionFragment } from "ethers";
import fc from "fast-check";
import { UserError } from "../../../relay/src/common/errors.js";
import { bindgen } from "../../../relay/src/tools/bindgen/bindgen.js";
import { attempt, fuzz } from "./fuzz.js";
import { damagedText, spoiled } from "./inputs.js";

/** Names that collide with each other, with C's, or with those that bindgen makes. */
const AWKWARD =
  `a A a_2 a_args a_result int uint8_t uint256 uint256_array NULL items args array tuple $ _ Order
  __proto__ constructor type_bool`.split(/\s+/);
const name = fc.oneof(
  { weight: 20, arbitrary: fc.constantFrom(...AWKWARD) },
  fc.constantFrom("", "*/"),
  fc.string({ maxLength: 4 }),
);
const suffixes = fc.array(fc.constantFrom("[]", "[1]", "[2]", "[64]"), { maxLength: 2 });
const typeFrom = (base: fc.Arbitrary<string>) =>
  fc.tuple(base, suffixes).map((parts) => parts.flat().join(""));
const leafType = fc.constantFrom(
  "uint",
  "int24",
  "uint8",
  "bool",
  "address",
  "bytes",
  "bytes3",
  "string",
);

const { parameters } = fc.letrec((tie) => ({
  parameters: fc.array(tie("parameter"), { maxLength: 3 }),
  parameter: fc.oneof(
    { depthSize: "small" },
    fc.record({ name, type: typeFrom(leafType) }),
    fc.record({
      name,
      type: typeFrom(fc.constant("tuple")),
      internalType: name.map((text) => `struct ${text}`),
      components: tie("parameters"),
    }),
  ),
}));
const entry = fc.record({
  type: fc.constant("function"),
  name,
  inputs: parameters,
  outputs: parameters,
  stateMutability: fc.constantFrom("view", "payable"),
});
const abi = fc.array(entry, { minLength: 1, maxLength: 2 });
const members = fc.array(fc.record({ name, type: typeFrom(fc.oneof(leafType, leafType, name)) }), {
  minLength: 1,
  maxLength: 2,
});
const typedData = fc.record({ types: fc.dictionary(name, members, { minKeys: 1, maxKeys: 2 }) });
const sound = fc.oneof(abi, typedData);
const file = fc.oneof(
  { weight: 2, arbitrary: sound.map((json) => JSON.stringify(json)) },
  sound.chain((json) => damagedText(JSON.stringify(json))),
  sound.chain(spoiled).map((json) => JSON.stringify(json)),
);

const includes = readdirSync("modules").map((module) => `-Imodules/${module}/include`);
const compiler = ["-std=c11", "-Wall", "-Werror", "-Wno-unused", "-fsyntax-only", ...includes];

fuzz(
  "bindgen refuses a file, or writes C that compiles and has ethers' selectors",
  100,
  fc.property(file, (text) => {
    const header = attempt(() => bindgen("contract.json", text), UserError);
    if (header === undefined) return;
    const { status, stderr } = spawnSync("cc", [...compiler, "-xc", "-"], { input: header });
    assert.equal(status, 0, `${stderr}`);
    for (const [, signature, selector] of header.matchAll(/^\/\*\* (\S+), (0x\w{8})\./gm)) {
      // ethers does not know every type and name that solc allows.
      const theirs = attempt(() => FunctionFragment.from(`function ${signature}`), Error);
      assert.equal(selector, theirs?.selector ?? selector);
    }
  }),
);
