// RLP, transactions and leaves.
import assert from "node:assert/strict";
import * as ethers from "ethers";
import fc from "fast-check";
import { toHex } from "../../../relay/src/protocol/bytes.js";
import { decodeHeader, encodeHeader } from "../../../relay/src/protocol/commitment.js";
import { decodeLeaf, encodeLeaf, restoreLeaves } from "../../../relay/src/protocol/leaves.js";
import { decodeRlp, encodeRlp, type RlpItem } from "../../../relay/src/protocol/rlp.js";
import { decodeTransaction, signTransaction } from "../../../relay/src/protocol/transaction.js";
import { shortenLeaves } from "../../relay/support/codec.js";
import { attempt, fuzz } from "./fuzz.js";
import { bytes, damaged, key, leaf, mangled, stream, tree } from "./inputs.js";

const amount = fc.bigInt(0n, 2n ** 100n);
const transaction = fc
  .record({
    type: fc.constantFrom(0, 2),
    nonce: fc.bigInt(0n, 2n ** 40n),
    fee: amount,
    value: amount,
    data: bytes(),
  })
  .map((tx) =>
    signTransaction(key, { ...tx, chainId: 1n, tip: tx.fee, gas: 21_000n, to: key.address }),
  );

fuzz(
  "RLP takes only what ethers would write",
  3000,
  fc.property(mangled(tree.map(encodeRlp)), (input) => {
    const asHex = (item: RlpItem): unknown => (Array.isArray(item) ? item.map(asHex) : toHex(item));
    const ours = attempt(() => decodeRlp(input));
    const theirs = attempt(() => ethers.decodeRlp(input), Error);
    const canonical = theirs !== undefined && ethers.encodeRlp(theirs) === toHex(input);
    assert.deepEqual(ours && asHex(ours), canonical ? theirs : undefined);
    if (ours) assert.deepEqual(encodeRlp(ours), input);
  }),
);

fuzz(
  "a transaction that is taken has ethers' hash and sender",
  600,
  fc.property(damaged(transaction), (raw) => {
    const tx = attempt(() => decodeTransaction(raw));
    // ethers takes no nonce past 2^53, and reads chain 0 as no chain.
    if (!tx?.from || !tx.chainId || tx.nonce >= 2n ** 53n) return;
    const theirs = ethers.Transaction.from(toHex(raw));
    assert.deepEqual([tx.hash, tx.from], [theirs.hash, theirs.from?.toLowerCase()]);
  }),
);

const header = fc.constant(encodeHeader({ hashId: 1, stream, first: 2 ** 40, count: 4096 }));
fuzz(
  "leaves and headers have one encoding each",
  2000,
  fc.property(mangled(leaf), mangled(header), fc.array(leaf), (one, word, many) => {
    assert.deepEqual(attempt(() => encodeLeaf(decodeLeaf(one))) ?? one, one);
    assert.deepEqual(attempt(() => encodeHeader(decodeHeader(word))) ?? word, word);
    assert.deepEqual(restoreLeaves(shortenLeaves(many)), many);
  }),
);
