/** What `etch bindgen` makes of the files that people have. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { AbiCoder, concat, id } from "ethers";
import { bindgen } from "../../../relay/src/tools/bindgen/bindgen.js";
import { runC } from "./bindings.js";

const input = (type: string, name = "value") => ({ name, type });
const call = (name: string, ...inputs: object[]) => ({ type: "function", name, inputs });
const generate = (json: unknown, options = {}) =>
  bindgen("Token.json", JSON.stringify(json), options);

const abi = [
  call("transfer", input("address", "_to"), input("uint256")),
  { ...call("balanceOf", input("address")), stateMutability: "view", outputs: [input("uint", "")] },
  { type: "event", name: "Transfer", inputs: [] },
  { type: "receive" },
];

test("each tool's file gives the same header", () => {
  const header = generate(abi);
  assert.match(header, /token_encode_transfer\(/);
  assert.match(header, /token_encode_balance_of\(.*token_decode_balance_of\(/s);
  const files = [
    { abi, bytecode: { object: "0x" } },
    { _format: "hh-sol-artifact-1", contractName: "Token", abi },
    { contracts: { "src/Token.sol": { Token: { abi } } } },
    { contracts: { "src/Token.sol:Token": { abi: JSON.stringify(abi) } } },
    { output: { abi } },
    { output: { contracts: { "src/Token.sol": { Token: { abi } } } } },
  ];
  for (const file of files) assert.equal(generate(file), header);
});

test("a file with several contracts needs a choice", () => {
  const file = { contracts: { "a.sol": { Other: { abi: [call("f")] }, Token: { abi } } } };
  assert.throws(() => generate(file), /--contract: a.sol:Other, a.sol:Token/);
  assert.equal(generate(file, { contract: "Token" }), generate(abi));
});

test("overloads, awkward names, constructors and rare types compile and encode", () => {
  const awkward = ["int", "", "$", "errno", "aB", "a_b", "1st"].map((name) => input("bool", name));
  const header = generate([
    call("set"),
    call("set", input("uint")),
    call("names", ...awkward),
    call("rare", input("fixed24x2"), input("function")),
    { type: "constructor", inputs: [input("string", "*/")] },
  ]);
  const selector = (signature: string) => id(signature).slice(0, 10);
  const use = (name: string, args: string) =>
    `print_data(token_encode_${name}(&the_encoder, &data${args}));`;
  const [bare, one] = ["set()", "set(uint256)"].map((signature) => selector(signature).slice(2));
  const encode = (types: string[], values: unknown[]) => new AbiCoder().encode(types, values);
  assert.deepEqual(
    runC(
      [header],
      [
        use(`set_${bare}`, ""),
        use(`set_${one}`, `, &(struct token_set_${one}_args){{{[31] = 5}}}`),
        use("names", ", &(struct token_names_args){.int_ = 1, .errno_ = 1, .a_b_2 = 1}"),
        use("rare", ", &(struct token_rare_args){.value = -125, .value_2 = {9}}"),
        use(
          "constructor",
          `, (struct etch_span){(const uint8_t *)"\\x60", 1},
           &(struct token_constructor_args){ETCH_TEXT("hi")}`,
        ),
      ],
    ),
    [
      `0x${bare}`,
      concat([`0x${one}`, encode(["uint"], [5])]),
      concat([
        selector(`names(${Array(7).fill("bool")})`),
        encode(Array(7).fill("bool"), [1, 0, 0, 1, 0, 1, 0]),
      ]),
      concat([
        selector("rare(fixed24x2,function)"),
        encode(["int24", "bytes24"], [-125, `0x09${"00".repeat(23)}`]),
      ]),
      concat(["0x60", encode(["string"], ["hi"])]),
    ],
  );
});

test("a view renames nothing that sends a transaction, and its results get names", () => {
  const outputs = [input("bool", ""), input("bool", "open"), input("bool", "")];
  const header = generate([
    { ...call("owner"), stateMutability: "view", outputs },
    call("owner", input("address")),
    { ...call("check"), stateMutability: "pure" },
  ]);
  const selector = id("owner()").slice(2, 10);
  assert.deepEqual(header.match(/token_(en|de)code_\w+/g), [
    "token_encode_owner",
    `token_encode_owner_${selector}`,
    `token_decode_owner_${selector}`,
    "token_encode_check",
  ]);
  assert.match(header, /_result \{\s+bool value0;\s+bool open;\s+bool value2;/);
  assert.match(generate(abi), /token_balance_of_result \{\s+struct etch_u256 value;/);
});

test("a bad file is refused, with the place and the cause", () => {
  const refusals: [unknown, RegExp][] = [
    [{}, /^Token.json: it holds no ABI$/],
    [[], /it has no function$/],
    [[{ ...call("f"), constant: true, outputs: [input("uint7")] }], /result of f: the type/],
    [[{ ...call("f"), type: "Function" }], /at 0.type: .*"function"/],
    [[{ ...call("f"), stateMutability: "View" }], /at 0.stateMutability: .*"view"/],
    [[call("f */")], /cannot be the name of a function/],
    [[call("f", { name: "x" })], /f: at 0.type/],
    [[call("f", input("tuple"))], /f: .*expected array/],
    [[call("f", { ...input("tuple"), components: [] })], /is empty/],
    ...["uint7", "uint264", "bytes0", "bytes33", "Lib.Kind", "uint8[x]", "int08"].map(
      (type): [unknown, RegExp] => [[call("f", input(type))], /f: the type ".*" is unknown/],
    ),
    [[call("f", input("bool[0]"))], /1 to 4096 items/],
    [[call("f", input("bool[100][100]"))], /1 to 4096 items/],
    [[call("f", input(`bool${"[]".repeat(100_000)}`))], /nest more than 16 deep/],
    [{ types: { Node: [input("Node[]")] } }, /Node: types nest more than 16 deep/],
    [{ types: { Mail: [input("Person")] } }, /Mail: the type "Person" is unknown/],
    [{ types: { Mail: [input("bool", '"')] } }, /not a Solidity identifier/],
  ];
  for (const [file, message] of refusals) {
    assert.throws(() => generate(file), { name: "UserError", message });
  }
  assert.throws(() => bindgen("Token.json", "contract Token {}"), /it is not JSON/);
  assert.throws(() => generate(abi, { prefix: "1x" }), /give a --prefix/);
  assert.throws(() => generate(abi, { only: ["mint"] }), /is named mint/);
});
