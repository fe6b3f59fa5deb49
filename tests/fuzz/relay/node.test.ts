// What a JSON-RPC node answers.
import assert from "node:assert/strict";
import { test } from "node:test";
import * as ethers from "ethers";
import fc from "fast-check";
import { readHeader, readReceipt, readTransaction } from "../../../relay/src/eth/answers.js";
import { matchAnswers } from "../../../relay/src/eth/http-rpc.js";
import { NodeError } from "../../../relay/src/eth/rpc.js";
import { attempt, fuzz } from "./fuzz.js";
import { hash, key, spoiled } from "./inputs.js";

const log = {
  address: key.address,
  topics: [ethers.id("Committed(address,bytes32,bytes32)"), hash],
  data: hash + hash.slice(2),
};
const answer = {
  ...{
    number: "0x1",
    hash,
    parentHash: hash,
    baseFeePerGas: "0x7",
    transactions: [hash],
    logs: [log],
  },
  ...{
    transactionHash: hash,
    blockNumber: "0x1",
    blockHash: hash,
    from: key.address,
    to: key.address,
  },
  ...{
    status: "0x1",
    gasUsed: "0x5",
    effectiveGasPrice: "0x1",
    l1Fee: "0x1",
    nonce: "0x0",
    value: "0x0",
    input: "0x",
  },
};
const reply = [
  { id: 1, result: "0x" },
  { id: 0, error: { code: 3, message: "no" } },
];
fuzz(
  "a node's answers",
  2000,
  fc.property(spoiled(answer), spoiled(reply), (value, replies) => {
    for (const read of [readHeader, readReceipt, readTransaction])
      attempt(() => read(value), NodeError);
    assert.equal(attempt(() => matchAnswers(replies, 2), NodeError)?.length ?? 2, 2);
  }),
);

test("an error code that cannot be made a number counts as none", () => {
  const error = JSON.parse('{"code": {"toString": 0, "valueOf": 0}, "message": "no"}');
  assert.deepEqual(matchAnswers([{ id: 0, error }], 1), [{ error: { code: 0, message: "no" } }]);
});
