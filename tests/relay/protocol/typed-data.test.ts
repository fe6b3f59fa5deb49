import assert from "node:assert/strict";
import { test } from "node:test";
import { TypedDataEncoder } from "ethers";
import { toHex } from "../../../relay/src/protocol/bytes.js";
import { commitmentDigest, encodeHeader } from "../../../relay/src/protocol/commitment.js";
import {
  decodePolicy,
  encodePolicy,
  type Policy,
  policyDigest,
  policyTypedData,
} from "../../../relay/src/protocol/policy.js";

const repeated = (byte: string, size = 20) => `0x${byte.repeat(size)}`;
const device = repeated("d0");

const plain: Policy = {
  ...{ format: 2, version: 9, chainId: 2n ** 63n, contract: repeated("c0") },
  ...{ owner: repeated("01"), relay: repeated("02"), flags: 0 },
  ...{ maxValue: 0n, maxFee: 3n, budget: 2n ** 255n, refill: 5n },
  ...{ calls: [], domains: [], delegates: [] },
};
const full: Policy = {
  ...plain,
  ...{ flags: 3, aggregator: repeated("a0") },
  ...{ domains: [repeated("03", 32), repeated("04", 32)], delegates: [repeated("05")] },
  calls: [
    { destination: repeated("06"), selector: "0x01020304" },
    { destination: "0x", selector: "0x" },
  ],
};

test("a wallet that is shown an update's typed data signs the digest that a device checks", () => {
  for (const policy of [plain, full]) {
    const bytes = encodePolicy(policy);
    const { domain, types, message } = JSON.parse(JSON.stringify(policyTypedData(device, policy)));
    const { EIP712Domain: _, ...structs } = types;
    assert.equal(
      toHex(policyDigest(device, bytes)),
      TypedDataEncoder.hash(domain, structs, message),
    );
    assert.deepEqual(decodePolicy(bytes), policy);
  }
});

test("no two policies share a digest: address 0 is no aggregator, and format 1 has none", () => {
  const zero = encodePolicy({ ...full, aggregator: repeated("00") });
  assert.throws(() => decodePolicy(zero), /cannot be address 0/);
  assert.throws(() => encodePolicy({ ...full, format: 1 }), /needs format 2/);
});

test("a commitment's digest is ethers', for each chain and contract", () => {
  const header = {
    hashId: 1,
    stream: repeated("5e", 8),
    first: 7,
    count: 3,
    salted: true,
  } as const;
  const [root, aggregator] = [repeated("07", 32), repeated("a0")];
  const Commitment = [
    { name: "header", type: "bytes32" },
    { name: "root", type: "bytes32" },
    { name: "aggregator", type: "address" },
  ];
  for (const [chainId, contract] of [
    [1n, repeated("c0")],
    [2n, repeated("c0")],
    [2n, repeated("c1")],
  ] as const) {
    assert.equal(
      toHex(commitmentDigest({ ...header, root }, { chainId, contract, aggregator })),
      TypedDataEncoder.hash(
        { name: "Etch Notary", version: "1", chainId, verifyingContract: contract },
        { Commitment },
        { header: encodeHeader(header), root, aggregator },
      ),
    );
  }
});
