// The messages of docs/reviewers/protocol.md.
import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { fromHex } from "../../../relay/src/protocol/bytes.js";
import { encodeDownlink } from "../../../relay/src/protocol/downlink.js";
import { decodePolicy, encodePolicy } from "../../../relay/src/protocol/policy.js";
import { decodeQuery, encodeAnswer, isQuery } from "../../../relay/src/protocol/query.js";
import { decodeRlp, encodeRlp, type RlpInput } from "../../../relay/src/protocol/rlp.js";
import { decodeUplink } from "../../../relay/src/protocol/uplink.js";
import { decodeDownlink, encodeUplink } from "../../relay/support/codec.js";
import { attempt, fuzz } from "./fuzz.js";
import { damaged, hash, key, leaf, policy, stream } from "./inputs.js";

const position = { stream, oldest: 1, next: 300, first: 70_000, end: 80_000 };
const uplink = fc.array(leaf).chain((leaves) =>
  fc.constantFrom(
    encodeUplink({
      type: "poll",
      tag: 9,
      chainId: 1n,
      contract: key.address,
      ...position,
      state: 2,
      wantsClock: true,
      policyVersion: 1,
    }),
    encodeUplink({ type: "commit", raw: fromHex(hash), leaves }),
    encodeUplink({ type: "leaves", stream, first: 5, leaves }),
    encodeUplink({
      type: "call",
      stream,
      nonce: 1,
      hash,
      size: 90,
      offset: 2,
      bytes: fromHex(hash),
    }),
  ),
);
const [signature, fees] = [Buffer.alloc(65, 1), { tip: 1n, fee: 2n ** 70n, gas: 3n }];
const body = {
  chainId: 1n,
  contract: key.address,
  ...position,
  nonce: 4,
  outcomes: [{ nonce: 3, outcome: 2, hash }],
};
const downlink = fc.constantFrom(
  encodeDownlink({
    type: "progress",
    tag: 1,
    stored: 2,
    resume: 3,
    included: 4,
    hold: 0,
    transactionType: 2,
    ...fees,
  }),
  encodeDownlink({ type: "final", body, signature }),
  encodeDownlink({ type: "resign", nonce: 1, ...fees }),
  encodeDownlink({ type: "clock", tag: 1, timeMs: 2, blockNumber: 3, blockHash: hash }),
  encodeDownlink({ type: "policy", policy: signature, signature }),
  encodeDownlink({ type: "sweep", nonce: 1, value: 2n, gas: 3n }),
);
/** A refusal's text may be cut or repaired on the way, so it is left out. */
function survivesRoundTrip<T>(
  decode: (input: Buffer) => T | undefined,
  encode: (value: T) => Buffer,
) {
  return (input: Buffer) => {
    const value = attempt(() => decode(input));
    if (value && (value as { type?: string }).type !== "refused")
      assert.deepEqual(decode(encode(value)), value);
  };
}

fuzz(
  "uplink messages",
  2000,
  fc.property(damaged(uplink), survivesRoundTrip(decodeUplink, encodeUplink)),
);
fuzz(
  "downlink messages",
  2000,
  fc.property(damaged(downlink), survivesRoundTrip(decodeDownlink, encodeDownlink)),
);
const query = fc
  .tuple(
    fc.constantFrom("0x", key.address),
    fc.uint8Array({ maxLength: 900, size: "max" }),
    fc.nat(),
  )
  .map(([to, data, room]) => encodeRlp([7, hash.slice(0, 34), to, data, room, hash.slice(0, 10)]));
fuzz(
  "a query is found by its type, and its largest answer fits in a message",
  1000,
  fc.property(query, damaged(query), (sound, input) => {
    assert(isQuery(sound) && decodeQuery(sound));
    const found = isQuery(input) && attempt(() => decodeQuery(input));
    if (!found) return;
    assert.deepEqual((decodeRlp(input) as Buffer[])[0], Buffer.of(7));
    const answer = { blockNumber: 2 ** 53 - 1, status: 1, result: Buffer.alloc(found.room) };
    const asked = { chainId: 1n, device: key.address, query: found };
    assert(encodeAnswer(key, asked, answer).length <= 1024);
  }),
);
fuzz(
  "a policy has one encoding",
  1000,
  fc.property(damaged(fc.constant(policy)), (input) => {
    assert.deepEqual(attempt(() => encodePolicy(decodePolicy(input))) ?? input, input);
  }),
);

test("a policy that a device would refuse is not read as some other policy", () => {
  const items = decodeRlp(policy) as RlpInput[];
  const refuses = (at: number, item: RlpInput, why: RegExp) =>
    assert.throws(() => decodePolicy(encodeRlp(items.toSpliced(at, 1, item))), why);
  refuses(10, [[key.address, 4, 1, 2, 3]], /a call/);
  refuses(10, [[key.address, 4]], /a call is an address/);
  refuses(items.length, 1, /a policy/);
  refuses(items.length - 1, 4, /a flag/);
  refuses(2, 0, /cannot be 0/);
});
