import assert from "node:assert/strict";
import { test } from "node:test";
import { decodeRlp, encodeRlp, keccak256, Transaction, toBeArray, Wallet } from "ethers";
import { type Case, field, transactionCases, transactionLine } from "./cases.js";
import { ask, expectAnswers } from "./driver.js";
import { Random } from "./random.js";
import { needsVectors, readVectors } from "./vectors.js";

const KEY = "46".repeat(32);

const caseOf = (command: string, fields: unknown[], expected: string): Case => ({
  line: [command, ...fields.map(field)].join(" "),
  expected: expected.slice(2).toLowerCase(),
});

/** What makes a signed transaction hard to get right. */
function traps({ line, expected }: Case): string[] {
  const [, type, , , , , , , , value, data] = line.split(" ");
  const items = decodeRlp(`0x${expected.slice(type === "0" ? 0 : 2)}`) as string[];
  const [v, r, s] = items.slice(-3).map((item) => item.length / 2 - 1);
  return [
    `type ${type}`,
    `type ${type}, r of ${r}`,
    `type ${type}, s of ${s}`,
    `v of ${v}`,
    `data of ${data === "-" ? 0 : data!.length / 2}`,
    `data ${data!.slice(0, 3)}`,
    `value of ${value!.length}`,
  ];
}

test("10,000 seeded transactions equal ethers'", () => {
  const cases = [...transactionCases(10_000)];
  expectAnswers(cases);
  const met = new Set(cases.flatMap(traps));
  const wanted = [
    ...[0, 1, 2, 4].flatMap((type) => [`type ${type}, r of 31`, `type ${type}, s of 31`]),
    ...[1, 2, 5, 9].map((size) => `v of ${size}`),
    ...[0, 55, 56, 255, 256, 65535, 65536].map((size) => `data of ${size}`),
    ...["data 00", "data 7f", "data 80", "value of 17", "value of 64"],
  ];
  assert.deepEqual(
    wanted.filter((trap) => !met.has(trap)),
    [],
  );
});

test("a nonce of 64 bits, which ethers cannot hold, is encoded whole", () => {
  const [raw] = ask([`tx 2 ${KEY} 1 fffffffffffffffe 0 0 5208 - 0 -`]);
  assert.equal((decodeRlp(`0x${raw!.slice(2)}`) as string[])[1], "0xfffffffffffffffe");
});

test("seeded addresses, hashes, messages and authorisations equal ethers'", () => {
  const random = new Random(2);
  const cases = Array.from({ length: 300 }, (_, size) => {
    const wallet = new Wallet(random.key());
    const key = wallet.privateKey;
    const data = random.hex(size % 100 === 99 ? 1000 + size : size);
    const [chainId, address, nonce] = [random.integer(64), random.hex(20), random.integer(64)];
    const { yParity, r, s } = wallet.authorizeSync({ chainId, address, nonce }).signature;
    const numbers = [nonce, yParity, r, s].map((value) => toBeArray(value));
    const authorization = encodeRlp([toBeArray(chainId), address, ...numbers]);
    return [
      caseOf("address", [key], wallet.address),
      caseOf("keccak", [data], keccak256(data)),
      caseOf("message", [key, data], wallet.signMessageSync(Buffer.from(data.slice(2), "hex"))),
      caseOf("authorize", [key, chainId, address, nonce], authorization),
    ];
  });
  expectAnswers(cases.flat());
});

test("the root of RFC 6962's eight test leaves is the published one", () => {
  const leaves = "- 00 10 2021 3031 40414243 5051525354555657 606162636465666768696a6b6c6d6e6f";
  assert.deepEqual(ask([`root ${leaves}`]), [
    "5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328",
  ]);
});

test("a bad line gets an error, and the next one an answer", () => {
  const to = "11".repeat(20);
  const bad = [
    ...["", "nonsense", "keccak", "keccak 0", "keccak zz", "keccak 00 00", "keccak é", "root 0"],
    ...["address 0", `address ${"ff".repeat(32)}`, `address 01${KEY}`],
    `tx 3 ${KEY} 1 0 0 0 0 ${to} 0 -`,
    `tx 4 ${KEY} 1 0 0 0 0 ${to} 0 -`,
    `tx 102 ${KEY} 1 0 0 0 0 ${to} 0 -`,
    `tx 2 ${KEY} 1 0 2 1 0 ${to} 0 -`,
    `tx 2 ${KEY} 10000000000000000 0 0 0 0 ${to} 0 -`,
    `tx 2 ${KEY} 1 0 0 0 0 ${to}11 0 -`,
    `tx 2 ${KEY} 1 0 0 0 0 ${to} 1${"0".repeat(64)} -`,
    `tx 2 ${KEY} 1 0 0 0 0 ${to} 0`,
    `tx 2 ${KEY} 1 0 0 0 0 ${to} 0 - c0 -`,
    `tx 0 ${KEY} 1 0 0 0 0 ${to} 0 - d694${to}c0 -`,
  ];
  expectAnswers([
    ...bad.map((line) => ({ line, expected: "error" })),
    { line: "keccak -\r", expected: keccak256("0x").slice(2) },
  ]);
});

test("ethers' transaction vectors of types 0 to 2", needsVectors, (context) => {
  const cases = new Map<string, Case>();
  for (const vector of readVectors<Record<string, string>[]>("ethers/transactions.json.gz")) {
    for (const form of ["Legacy", "Eip155", "Berlin", "London"]) {
      const signed = vector[`signed${form}`];
      if (!signed || cases.has(signed)) continue;
      const line = transactionLine(vector.privateKey!, Transaction.from(signed));
      cases.set(signed, { line, expected: signed.slice(2) });
    }
  }
  context.diagnostic(`${cases.size} distinct transactions`);
  expectAnswers([...cases.values()]);
});

test("ethers' account and hash vectors", needsVectors, () => {
  const read = (name: string) => readVectors<Record<string, string>[]>(`ethers/${name}.json.gz`);
  expectAnswers([
    ...read("accounts").map((vector) => caseOf("address", [vector.privateKey], vector.address!)),
    ...read("hashes").map((vector) => caseOf("keccak", [vector.data], vector.keccak256!)),
  ]);
});

test("RLP vectors: the valid come back unchanged, the invalid are refused", needsVectors, () => {
  const read = (name: string) =>
    Object.values(readVectors<Record<string, { out: string }>>(`ethereum-tests/RLPTests/${name}`));
  const valid = [
    ...read("rlptest.json").map(({ out }) => out),
    ...readVectors<{ encoded: string }[]>("ethers/rlp.json.gz").map(({ encoded }) => encoded),
  ];
  expectAnswers([
    ...valid.map((encoded) => caseOf("rlp", [encoded], encoded)),
    ...read("invalidRLPTest.json").map(({ out }) => ({
      line: `rlp ${out.replace(/^0x/, "") || "-"}`,
      expected: "error",
    })),
  ]);
});
