import fc from "fast-check";
import { toHex } from "../../../relay/src/protocol/bytes.js";
import { signingKey } from "../../../relay/src/protocol/keys.js";
import { encodeLeaf } from "../../../relay/src/protocol/leaves.js";
import { encodePolicy } from "../../../relay/src/protocol/policy.js";
import { decodeRlp, encodeRlp, type RlpInput } from "../../../relay/src/protocol/rlp.js";

export const bytes = (maxLength = 70, minLength = 0) =>
  fc.uint8Array({ minLength, maxLength, size: "max" }).map((array) => Buffer.from(array));
export const { tree } = fc.letrec<{ tree: RlpInput }>((tie) => ({
  tree: fc.oneof(
    { depthSize: "small" },
    bytes(),
    bytes(2),
    fc.bigInt(0n, 2n ** 264n),
    fc.array(tie("tree")),
  ),
}));

/** Valid input with a few bytes changed, put in or taken out. */
export const mangled = (valid: fc.Arbitrary<Buffer>) =>
  fc
    .tuple(valid, fc.array(fc.tuple(fc.nat(), fc.nat(2), bytes(2)), { maxLength: 3 }))
    .map(([input, edits]) =>
      edits.reduce((text, [position, cut, put]) => {
        const at = position % (text.length + 1);
        return Buffer.concat([text.subarray(0, at), put, text.subarray(at + cut)]);
      }, input),
    );

/** The same, or sound RLP with one item replaced, which gets past the outer checks. */
export const damaged = (valid: fc.Arbitrary<Buffer>) =>
  fc.oneof(
    mangled(valid),
    fc.tuple(valid, fc.nat(), tree).map(([input, position, item]) => {
      const type = input.subarray(0, input[0]! < 0x80 ? 1 : 0);
      const items = decodeRlp(input.subarray(type.length)) as RlpInput[];
      return Buffer.concat([
        type,
        encodeRlp(items.toSpliced(position % (items.length + 1), 1, item)),
      ]);
    }),
  );

/** A sound object with one value, at any depth, replaced. */
export function spoiled(sound: unknown): fc.Arbitrary<unknown> {
  const junk = fc.oneof(fc.jsonValue({ maxDepth: 2 }), bytes(40).map(toHex));
  if (typeof sound !== "object" || sound === null) return junk;
  const within = Object.entries(sound).map(([name, value]) =>
    spoiled(value).map((other) => Object.assign(structuredClone(sound), { [name]: other })),
  );
  return fc.oneof(junk, ...within);
}

const insertions = fc.oneof(
  fc.string({ maxLength: 3 }),
  fc.constantFrom("null", "-1", "1e99", "[]", "{}", '""', "00", "ff", "\n", ",", ";"),
);
const values = fc.jsonValue({ maxDepth: 1 }).map((value) => JSON.stringify(value));

/** The text with a few pieces cut out or put in, or with one of its JSON values replaced. */
export function damagedText(text: string): fc.Arbitrary<string> {
  const edits = fc.array(fc.tuple(fc.nat(text.length), fc.nat(4), insertions), {
    minLength: 1,
    maxLength: 3,
  });
  const spliced = edits.map((all) =>
    all.reduce((sum, [at, cut, put]) => sum.slice(0, at) + put + sum.slice(at + cut), text),
  );
  const fields = [...text.matchAll(/(?<=": ?)("[^"]*"|\d+)/g)];
  if (fields.length === 0) return spliced;
  const replaced = fc
    .tuple(fc.constantFrom(...fields), values)
    .map(
      ([field, value]) =>
        text.slice(0, field.index) + value + text.slice(field.index + field[0].length),
    );
  return fc.oneof(spliced, replaced);
}

export const key = signingKey(`0x${"07".repeat(32)}`);
export const [stream, hash] = [`0x${"5a".repeat(8)}`, `0x${"6b".repeat(32)}`];
export const leaf = fc
  .record({
    kind: fc.nat(15),
    unixTime: fc.boolean(),
    timeMs: fc.oneof(fc.nat(300), fc.nat(2 ** 48 - 1)),
    payload: bytes(20),
  })
  .map(encodeLeaf);
export const policy = encodePolicy({
  ...{
    version: 1,
    chainId: 1n,
    contract: key.address,
    owner: key.address,
    relay: key.address,
    flags: 1,
  },
  ...{
    maxValue: 1n,
    maxFee: 2n,
    budget: 3n,
    refill: 4n,
    domains: [hash],
    delegates: [key.address],
  },
  calls: [{ destination: key.address, selector: "0x01020304" }],
});
