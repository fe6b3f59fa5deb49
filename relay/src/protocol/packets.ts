// What crosses a link that is too small for a message, or that does not say who is at its ends.
import { crc32 } from "node:zlib";
import { asBuffer, fromHex, type Hex, toHex } from "./bytes.js";
import { MAX_PACKET_SIZE } from "./codes.js";
import { noticeDigest, recoverAddress, SIGNATURE_SIZE, type SigningKey } from "./keys.js";
import { sha256 } from "./sha256.js";

/** A packet's first byte. Below these it is a fragment's, and a message starts with an RLP list. */
const Kind = { status: 0x80, envelope: 0x81, challenge: 0x82 } as const;
const IS_LAST = 0x40;
const ASKS = 0x20;
const INDEX_MASK = 0x1f;
const FOLLOWS_UPLINKS = 0x8000;

const HEADER_SIZE = 3;
const STATUS_SIZE = 7;
const CRC_SIZE = 4;
const TRAILER_SIZE = 2 + CRC_SIZE;
const SESSION_END = 9;
const SEQUENCE_SIZE = 4;
const MIN_PACKET_SIZE = 51;

export const CHALLENGE_SIZE = 8;
export const MAX_JOINED_SIZE = MAX_PACKET_SIZE + TRAILER_SIZE;

export interface Fragment {
  type: "fragment";
  id: number;
  index: number;
  isLast: boolean;
  /** Its sender now waits to hear. */
  asks: boolean;
  data: Buffer;
}

/** Which fragments its sender holds, as a bit for each. */
export interface Status {
  type: "status";
  id: number;
  held: number;
}

export interface Envelope {
  type: "envelope";
  session: Hex;
  sequence: number;
  message: Buffer;
  signature: Buffer;
}

/** Asks for a challenge. */
export interface Hello {
  type: "hello";
  session: Hex;
}

export type Packet = Fragment | Status | Envelope | Hello;

/** What a signature on an envelope or a reply is bound to. */
export interface Binding {
  device: Hex;
  challenge: Hex;
  session: Hex;
  sequence: number;
}

export const mayBePacket = (payload: Uint8Array): boolean => (payload[0] ?? 0xff) <= Kind.challenge;

/** Undefined for anything else, such as a plain message. */
export function decodePacket(payload: Uint8Array): Packet | undefined {
  const bytes = asBuffer(payload);
  const [kind = 0] = bytes;
  if (bytes.length <= HEADER_SIZE || bytes.length > MAX_PACKET_SIZE) return undefined;
  const id = bytes.readUInt16BE(1);
  if (kind < Kind.status) {
    const flags = { isLast: (kind & IS_LAST) !== 0, asks: (kind & ASKS) !== 0 };
    const data = bytes.subarray(HEADER_SIZE);
    return { type: "fragment", id, index: kind & INDEX_MASK, ...flags, data };
  }
  if (kind === Kind.status && bytes.length === STATUS_SIZE) {
    return { type: "status", id, held: bytes.readUInt32BE(HEADER_SIZE) };
  }
  const session = toHex(bytes.subarray(1, SESSION_END));
  if (kind === Kind.challenge && bytes.length === SESSION_END) return { type: "hello", session };
  const message = bytes.subarray(SESSION_END + SEQUENCE_SIZE, -SIGNATURE_SIZE);
  if (kind !== Kind.envelope || message.length === 0) return undefined;
  const [sequence, signature] = [bytes.readUInt32BE(SESSION_END), bytes.subarray(-SIGNATURE_SIZE)];
  return { type: "envelope", session, sequence, message, signature };
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

const header = (first: number, id: number) => Buffer.of(first, id >> 8, id & 0xff);

export const encodeStatus = (id: number, held: number): Buffer =>
  Buffer.concat([header(Kind.status, id), uint32(held)]);

export function encodeFragment({ id, index, isLast, asks, data }: Omit<Fragment, "type">): Buffer {
  return Buffer.concat([header(index | (isLast ? IS_LAST : 0) | (asks ? ASKS : 0), id), data]);
}

/** How a device wants its reply. */
export interface LinkProfile {
  packetSize: number;
  /** It hears at most one packet after each that it sends. */
  followsUplinks: boolean;
}

/** Takes the trailer off a message's fragments. Undefined if they do not belong together. */
export function openJoined(joined: Buffer): { payload: Buffer; profile: LinkProfile } | undefined {
  const end = joined.length - TRAILER_SIZE;
  if (end <= 0 || crc32(joined.subarray(0, -CRC_SIZE)) !== joined.readUInt32BE(end + 2)) {
    return undefined;
  }
  const word = joined.readUInt16BE(end);
  const profile = { packetSize: word & ~FOLLOWS_UPLINKS, followsUplinks: word >= FOLLOWS_UPLINKS };
  const isInRange = profile.packetSize >= MIN_PACKET_SIZE && profile.packetSize <= MAX_PACKET_SIZE;
  return isInRange ? { payload: joined.subarray(0, end), profile } : undefined;
}

/** The data of each of a reply's fragments. */
export function splitReply(reply: Buffer, { packetSize }: LinkProfile): Buffer[] {
  const whole = Buffer.concat([reply, uint32(crc32(reply))]);
  const size = packetSize - HEADER_SIZE;
  const length = Math.ceil(whole.length / size);
  return Array.from({ length }, (_, index) => whole.subarray(index * size, (index + 1) * size));
}

function digestOf(title: string, binding: Binding, body: Buffer): Buffer {
  const { device, challenge, session, sequence } = binding;
  const contents = Buffer.concat([fromHex(challenge), fromHex(session), uint32(sequence), body]);
  return noticeDigest(title, device, sha256(contents));
}

export function isSignedFor(binding: Binding, { message, signature }: Envelope): boolean {
  const digest = digestOf("Etch uplink v1\n", binding, message);
  return recoverAddress(digest, signature) === binding.device;
}

export function encodeReply(key: SigningKey, binding: Binding, messages: Buffer): Buffer {
  const signature = key.sign(digestOf("Etch reply v1\n", binding, messages));
  return Buffer.concat([Buffer.of(Kind.envelope), uint32(binding.sequence), messages, signature]);
}

export const encodeChallenge = (session: Hex, challenge: Hex): Buffer =>
  Buffer.concat([Buffer.of(Kind.challenge), fromHex(session), fromHex(challenge)]);
