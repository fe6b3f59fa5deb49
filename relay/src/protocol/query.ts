// A device's question about the chain, and the relay's signed answer.
import type { Buffer, Hex } from "./bytes.js";
import { keccak256 } from "./hashes.js";
import { noticeDigest, type SigningKey } from "./keys.js";
import { encodeRlp } from "./rlp.js";
import { openMessage } from "./uplink.js";

const QUERY = 7;
const ANSWER = 24;
const LONG_LIST = 0xf7;

/** 28 words, which is what fits in a message. */
const MAX_RESULT_SIZE = 896;

export const QueryStatus = { returned: 1, reverted: 2, tooLarge: 3, refused: 4 } as const;

export interface Query {
  challenge: Hex;
  /** Undefined for the device's balance. */
  to: Hex | undefined;
  data: Buffer;
  /** The longest result that the device can take. */
  room: number;
  /** The first 4 bytes of its policy's relay address. */
  relay: Hex;
  /** Of the whole message. */
  hash: Buffer;
}

export interface Answer {
  blockNumber: number;
  status: number;
  result: Buffer;
}

/** Looks at the type alone, since every message passes here. */
export function isQuery(payload: Uint8Array): boolean {
  return payload[1 + Math.max(0, (payload[0] ?? 0) - LONG_LIST)] === QUERY;
}

export function decodeQuery(payload: Uint8Array): Query {
  const items = openMessage(payload);
  items.number("type");
  return {
    challenge: items.hex("challenge", 16),
    to: items.optionalAddress("to"),
    data: items.bytes("data"),
    room: Math.min(items.number("room"), MAX_RESULT_SIZE),
    relay: items.hex("relay", 4),
    hash: keccak256(payload),
  };
}

export function encodeAnswer(
  key: SigningKey,
  { chainId, device, query }: { chainId: bigint; device: Hex; query: Query },
  { blockNumber, status, result }: Answer,
): Buffer {
  const body = encodeRlp([chainId, query.hash, blockNumber, status, keccak256(result)]);
  const signature = key.sign(noticeDigest("Etch answer v1\n", device, body));
  return encodeRlp([ANSWER, query.challenge, blockNumber, status, result, signature]);
}

export function isAnswerTo({ challenge }: Query, message: Buffer): boolean {
  const items = openMessage(message);
  return items.number("type") === ANSWER && items.hex("challenge", 16) === challenge;
}
