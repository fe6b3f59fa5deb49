// The whole engine, on anvil, with a dishonest device beside an honest one.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import * as ethers from "ethers";
import fc from "fast-check";
import { toHex } from "../../../relay/src/protocol/bytes.js";
import { MAX_MESSAGE_SIZE } from "../../../relay/src/protocol/codes.js";
import { encodeCommitCall } from "../../../relay/src/protocol/commitment.js";
import { encodeDownlink } from "../../../relay/src/protocol/downlink.js";
import { merkleRoot } from "../../../relay/src/protocol/merkle.js";
import { Bench } from "../../relay/support/bench.js";
import { assertNotarisedOnce, startChain } from "../../relay/support/chain.js";
import { encodeUplink } from "../../relay/support/codec.js";
import { type ModelDevice, reading } from "../../relay/support/device.js";
import { fuzz } from "./fuzz.js";
import { bytes, stream } from "./inputs.js";

const chain = await startChain();
after(() => chain.stop());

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
  assert.equal((await bench.engine.tick()) && (await bench.engine.tick()), false);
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
