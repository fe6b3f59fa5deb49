// Each parser of the relay's, and the engine behind them. FUZZ_SECONDS runs them by the clock.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import * as ethers from "ethers";
import fc from "fast-check";
import { readHeader, readReceipt, readTransaction } from "../../relay/src/chain/answers.js";
import { matchAnswers } from "../../relay/src/chain/http-rpc.js";
import { NodeError } from "../../relay/src/chain/rpc.js";
import { UserError } from "../../relay/src/errors.js";
import { fromHex, MalformedError, toHex } from "../../relay/src/protocol/bytes.js";
import { MAX_MESSAGE_SIZE } from "../../relay/src/protocol/codes.js";
import {
  decodeHeader,
  encodeCommitCall,
  encodeHeader,
} from "../../relay/src/protocol/commitment.js";
import { decodeDownlink, encodeDownlink } from "../../relay/src/protocol/downlink.js";
import { signingKey } from "../../relay/src/protocol/keys.js";
import {
  decodeLeaf,
  encodeLeaf,
  restoreLeaves,
  shortenLeaves,
} from "../../relay/src/protocol/leaves.js";
import { merkleRoot } from "../../relay/src/protocol/merkle.js";
import { decodePolicy, encodePolicy } from "../../relay/src/protocol/policy.js";
import { decodeRlp, encodeRlp, type RlpInput, type RlpItem } from "../../relay/src/protocol/rlp.js";
import { decodeTransaction, signTransaction } from "../../relay/src/protocol/transaction.js";
import { decodeUplink, encodeUplink } from "../../relay/src/protocol/uplink.js";
import { parseConfig } from "../../relay/src/relay/config.js";
import { Bench } from "./support/bench.js";
import { assertNotarisedOnce, startChain } from "./support/chain.js";
import { type ModelDevice, reading } from "./support/device.js";

const seconds = Number(process.env.FUZZ_SECONDS ?? 0);
const fuzzers: [name: string, quickRuns: number, property: fc.IRawProperty<never>][] = [];
const fuzz = (name: string, quickRuns: number, property: unknown) =>
  fuzzers.push([name, quickRuns, property as fc.IRawProperty<never>]);

const chain = await startChain();
after(() => chain.stop());

const bytes = (maxLength = 70, minLength = 0) =>
  fc.uint8Array({ minLength, maxLength, size: "max" }).map((array) => Buffer.from(array));
const { tree } = fc.letrec<{ tree: RlpInput }>((tie) => ({
  tree: fc.oneof(
    { depthSize: "small" },
    bytes(),
    bytes(2),
    fc.bigInt(0n, 2n ** 264n),
    fc.array(tie("tree")),
  ),
}));

/** Valid input with a few bytes changed, put in or taken out. */
const mangled = (valid: fc.Arbitrary<Buffer>) =>
  fc
    .tuple(valid, fc.array(fc.tuple(fc.nat(), fc.nat(2), bytes(2)), { maxLength: 3 }))
    .map(([input, edits]) =>
      edits.reduce((text, [position, cut, put]) => {
        const at = position % (text.length + 1);
        return Buffer.concat([text.subarray(0, at), put, text.subarray(at + cut)]);
      }, input),
    );

/** The same, or sound RLP with one item replaced, which gets past the outer checks. */
const damaged = (valid: fc.Arbitrary<Buffer>) =>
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

/** Undefined if it refuses its input in the one way that it may. */
function attempt<T>(parse: () => T, refusal: new () => Error = MalformedError): T | undefined {
  try {
    return parse();
  } catch (error) {
    if (error instanceof refusal) return undefined;
    throw error;
  }
}

const key = signingKey(`0x${"07".repeat(32)}`);
const [stream, hash] = [`0x${"5a".repeat(8)}`, `0x${"6b".repeat(32)}`];
const amount = fc.bigInt(0n, 2n ** 100n);
const leaf = fc
  .record({
    kind: fc.nat(15),
    unixTime: fc.boolean(),
    timeMs: fc.oneof(fc.nat(300), fc.nat(2 ** 48 - 1)),
    payload: bytes(20),
  })
  .map(encodeLeaf);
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
const policy = encodePolicy({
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
fuzz(
  "policies",
  1000,
  fc.property(damaged(fc.constant(policy)), survivesRoundTrip(decodePolicy, encodePolicy)),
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

/** A sound object with one value, at any depth, replaced. */
function spoiled(sound: unknown): fc.Arbitrary<unknown> {
  const junk = fc.oneof(fc.jsonValue({ maxDepth: 2 }), bytes(40).map(toHex));
  if (typeof sound !== "object" || sound === null) return junk;
  const within = Object.entries(sound).map(([name, value]) =>
    spoiled(value).map((other) => Object.assign(structuredClone(sound), { [name]: other })),
  );
  return fc.oneof(junk, ...within);
}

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

const config = {
  chain: { id: "1", rpc: ["http://127.0.0.1:1"], contract: key.address, finality: "2" },
  broker: { listen: { port: "0" } },
  funding: { amount: "1gwei", below: "1gwei", deviceDaily: "1gwei", daily: "1gwei" },
};
fuzz(
  "the configuration",
  500,
  fc.property(spoiled(config), (input) => void attempt(() => parseConfig(input), UserError)),
);

/** Few values, so that the messages collide with each other. */
const near = fc.oneof({ weight: 6, arbitrary: fc.nat(4) }, fc.constantFrom(63, 4096, 2 ** 48 - 1));
const misdeed = fc.record({
  kind: fc.constantFrom("poll", "commit", "commit", "leaves", "call", "piece", "block"),
  numbers: fc.tuple(near, near, near, near),
  stream: fc.constantFrom(stream, `0x${"00".repeat(8)}`),
  texts: fc.array(fc.constantFrom("", "a"), { minLength: 1, maxLength: 3 }),
  gas: fc.constantFrom(0n, 22_000n, 60_000n, 60_000n, 2n ** 64n - 1n),
  fee: fc.constantFrom(0n, 10n ** 10n, 10n ** 11n, 2n ** 190n),
  noise: fc
    .option(bytes(2, 1), { freq: 2 })
    .map((noise) => ((noise?.[0] ?? 0) > 200 ? noise : null)),
});
type Misdeed = typeof misdeed extends fc.Arbitrary<infer T> ? T : never;

function misbehave(
  rogue: ModelDevice,
  { kind, numbers, stream, texts, gas, fee, noise }: Misdeed,
): void {
  const [a, b, c, d] = numbers;
  const { chainId, contract } = rogue.terms;
  const leaves = texts.map((text) => reading(Buffer.from(text), 0));
  const data = encodeCommitCall({
    hashId: 1,
    stream,
    first: b,
    count: leaves.length,
    root: toHex(merkleRoot(1, leaves)),
  });
  const raw = rogue.sign({ to: contract, value: 0n, data }, { nonce: a, tip: fee, fee, gas });
  const piece = {
    type: "call",
    stream,
    nonce: a,
    hash: ethers.keccak256(raw),
    size: raw.length,
  } as const;
  const extent = { oldest: a, next: d, first: Math.min(b, c), end: c };
  const messages = {
    poll: {
      type: "poll",
      tag: 1,
      chainId,
      contract,
      stream,
      ...extent,
      state: (d * 2) % 256,
      wantsClock: true,
      policyVersion: 0,
    },
    commit: { type: "commit", raw, leaves: leaves.slice(0, c) },
    leaves: { type: "leaves", stream, first: b, leaves },
    call: { ...piece, offset: 0, bytes: raw },
    piece: {
      ...piece,
      size: raw.length + (c % 2),
      offset: (d % 2) * 50,
      bytes: raw.subarray((d % 2) * 50, 50 + (b % 2) * 500),
    },
  } as const;
  if (kind === "block") return;
  const payload = encodeUplink(messages[kind]);
  if (noise) payload[(noise[0]! * 31) % payload.length] = noise[1] ?? 0;
  rogue.send(payload);
}

async function withstand(misdeeds: Misdeed[]) {
  const bench = await Bench.open(chain, { finality: 1 });
  const [rogue, honest] = [await bench.device(), await bench.device()];
  bench.devices.delete(rogue.address);
  honest.record(40);
  for (const deed of misdeeds) {
    misbehave(rogue, deed);
    if (deed.kind !== "block") continue;
    honest.record();
    await bench.step(30_000);
    if (deed.noise) await bench.restart();
  }
  await bench.until(() => honest.idle);
  await assertNotarisedOnce(chain.provider, honest);
  // It leaves the driver no work that never ends, and its answers fit the link.
  assert.equal((await bench.engine.round()) && (await bench.engine.round()), false);
  for (const message of bench.said) assert.ok(encodeDownlink(message).length <= MAX_MESSAGE_SIZE);
  await chain.rpc("anvil_dropAllTransactions");
  await bench.close();
}

fuzz(
  "a dishonest device hurts neither the relay nor its neighbour",
  20,
  fc.asyncProperty(fc.array(misdeed, { maxLength: 60, size: "max" }), withstand),
);

test("rivals that arrive together and cannot be paid for leave the driver at rest", () => {
  const rival = (first: number): Misdeed => ({
    kind: "commit",
    numbers: [0, first, 1, 0],
    stream,
    texts: ["a"],
    gas: 60_000n,
    fee: 2n ** 190n + BigInt(first),
    noise: null,
  });
  return withstand([{ ...rival(0), kind: "block" }, ...[0, 1, 2].map(rival)]);
});

for (const [name, numRuns, property] of fuzzers) {
  const byClock = {
    numRuns: Number.POSITIVE_INFINITY,
    interruptAfterTimeLimit: (1000 * seconds) / fuzzers.length,
  };
  test(name, async (t) => {
    const details = await fc.check(property, seconds ? byClock : { numRuns, seed: 1 });
    t.diagnostic(`${details.numRuns} runs`);
    assert.ok(
      !details.failed,
      `${fc.defaultReportMessage(details)}\n${(details.errorInstance as Error)?.stack}`,
    );
  });
}
