import { createBLAKE2b, createKeccak, type IHasher } from "hash-wasm";
import { asBuffer, type Buffer, type Hex } from "./bytes.js";
import { sha256 } from "./sha256.js";

export const HashId = { sha256: 1, keccak256: 2, blake2b256: 3 } as const;
export type HashId = (typeof HashId)[keyof typeof HashId];
export type HashFunction = (data: Uint8Array) => Buffer;

const [keccak, blake2b] = await Promise.all([createKeccak(256), createBLAKE2b(256)]);

function oneShot(hasher: IHasher): HashFunction {
  return (data) => asBuffer(hasher.init().update(data).digest("binary"));
}

export const keccak256 = oneShot(keccak);
export const keccak256Hex = (data: Uint8Array): Hex =>
  `0x${keccak.init().update(data).digest("hex")}`;

export const HASHES: Record<HashId, HashFunction> = {
  [HashId.sha256]: sha256,
  [HashId.keccak256]: keccak256,
  [HashId.blake2b256]: oneShot(blake2b),
};

export const isHashId = (id: number): id is HashId => id in HASHES;
