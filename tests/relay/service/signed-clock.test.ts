import assert from "node:assert/strict";
import { after, test } from "node:test";
import {
  concat,
  encodeRlp,
  hexlify,
  keccak256,
  recoverAddress,
  toBeArray,
  toUtf8Bytes,
} from "ethers";
import { Bench } from "../support/bench.js";
import { startChain } from "../support/chain.js";

const chain = await startChain();
after(() => chain.stop());

test("the relay signs the time over a poll's challenge, and only then", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  const challenge = `0x${"5a".repeat(16)}`;
  await bench.step();
  bench.said = [];
  const { chainId, contract } = device.terms;
  const position = { stream: device.stream, oldest: 0, next: 0, first: 0, end: 0, state: 2 };
  const policy = { chainId, contract, policyVersion: 1, relay: bench.key.address.slice(0, 10) };
  const poll = { type: "poll", tag: 1, wantsClock: true, ...position, ...policy } as const;
  for (const message of [poll, { ...poll, challenge }]) {
    device.say(message);
    await bench.deliver();
  }

  const [plain, signed] = bench.heard("clock");
  assert.equal(plain!.signature, undefined);
  const body = encodeRlp([challenge, toBeArray(signed!.timeMs)]);
  const digest = keccak256(concat(["0x19", toUtf8Bytes("Etch clock v1\n"), device.address, body]));
  const signer = recoverAddress(digest, hexlify(signed!.signature!));
  assert.equal(signer.toLowerCase(), bench.key.address);
});
