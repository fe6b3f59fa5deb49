import { type Hex, MalformedError, toHex } from "./bytes.js";
import { MAX_CALL_SIZE, MAX_MESSAGE_SIZE } from "./codes.js";
import { type Commitment, decodeHeader } from "./commitment.js";
import { SIGNATURE_SIZE } from "./keys.js";
import { restoreLeaves } from "./leaves.js";
import { decodeRlp, RlpReader } from "./rlp.js";
import { SEED_SIZE } from "./salt.js";

/** The value of `wants clock` after which a poll ends in a challenge. */
const SIGNED_TIME = 2;
const CHALLENGE_SIZE = 16;

export interface Poll {
  type: "poll";
  tag: number;
  chainId: bigint;
  contract: Hex;
  stream: Hex;
  oldest: number;
  next: number;
  first: number;
  end: number;
  state: number;
  wantsClock: boolean;
  policyVersion: number;
  /** The first 4 bytes of its policy's relay address. Only firmware that takes policy 2 sends it. */
  relay?: Hex;
  /** Undefined for direct commits. */
  aggregator?: Hex;
  /** The device wants the time signed, together with these 16 bytes. */
  challenge?: Hex;
}

export interface Commit {
  type: "commit";
  raw: Buffer;
  /** Whole, with their times restored, and with no salts yet. */
  leaves: Buffer[];
  /** What the salts of a version 2 batch come from. */
  seed?: Hex;
}

/** A commitment that the device signed for an aggregator, with the batch's first leaves. */
export interface Signed extends Pick<Commit, "leaves" | "seed"> {
  type: "signed";
  commitment: Commitment;
  contract: Hex;
  aggregator: Hex;
  signature: Buffer;
}

export interface Leaves {
  type: "leaves";
  stream: Hex;
  first: number;
  leaves: Buffer[];
}

export interface Call {
  type: "call";
  stream: Hex;
  nonce: number;
  hash: Hex;
  size: number;
  offset: number;
  bytes: Buffer;
}

/** What a device says. */
export type Uplink = Poll | Commit | Signed | Leaves | Call;

/** The items of a message in either direction. */
export function openMessage(payload: Uint8Array): RlpReader {
  if (payload.length > MAX_MESSAGE_SIZE) {
    throw new MalformedError(`a message may have at most ${MAX_MESSAGE_SIZE} bytes`);
  }
  return new RlpReader(decodeRlp(payload), "a message");
}

function readLeaves(items: RlpReader): Buffer[] {
  return restoreLeaves(items.each("leaves", (list) => list.bytes("a leaf")));
}

function readPoll(items: RlpReader): Poll {
  const position = {
    tag: items.number("tag", 4),
    chainId: items.bigint("chain", 8),
    contract: items.hex("contract", 20),
    stream: items.hex("stream", 8),
    oldest: items.number("oldest"),
    next: items.number("next"),
    first: items.number("first"),
    end: items.number("end"),
    state: items.number("state", 1),
  };
  const wanted = items.number("wants clock", 1);
  const policyVersion = items.number("policy version");
  const poll: Poll = { type: "poll", ...position, wantsClock: wanted !== 0, policyVersion };
  if (poll.first > poll.end) throw new MalformedError("first is after end");
  if (items.done) return poll;
  poll.relay = items.hex("relay", 4);
  const aggregator = items.optionalAddress("aggregator");
  if (aggregator) poll.aggregator = aggregator;
  if (wanted === SIGNED_TIME) poll.challenge = items.hex("challenge", CHALLENGE_SIZE);
  return poll;
}

function readBatch(items: RlpReader): Pick<Commit, "leaves" | "seed"> {
  const leaves = readLeaves(items);
  const seed = items.done ? undefined : items.bytes("seed");
  if (!seed?.length) return { leaves };
  if (seed.length !== SEED_SIZE) throw new MalformedError(`seed must be ${SEED_SIZE} bytes`);
  return { leaves, seed: toHex(seed) };
}

function readSigned(items: RlpReader): Signed {
  const { hashId, stream, first, count, salted } = decodeHeader(items.bytes("header", 32));
  return {
    type: "signed",
    commitment: { hashId, stream, first, count, salted, root: items.hex("root", 32) },
    contract: items.hex("contract", 20),
    aggregator: items.hex("aggregator", 20),
    signature: items.bytes("signature", SIGNATURE_SIZE),
    ...readBatch(items),
  };
}

function readCall(items: RlpReader): Call {
  const call: Call = {
    type: "call",
    stream: items.hex("stream", 8),
    nonce: items.number("nonce"),
    hash: items.hex("transaction hash", 32),
    size: items.number("size"),
    offset: items.number("offset"),
    bytes: items.bytes("bytes"),
  };
  if (call.size > MAX_CALL_SIZE) {
    throw new MalformedError(`a call may have at most ${MAX_CALL_SIZE} bytes`);
  }
  if (call.bytes.length === 0 || call.offset + call.bytes.length > call.size) {
    throw new MalformedError("the piece is empty, or lies outside its call");
  }
  return call;
}

/** Undefined for a type that this version does not know. */
export function decodeUplink(payload: Uint8Array): Uplink | undefined {
  const items = openMessage(payload);
  switch (items.number("type")) {
    case 1:
      return readPoll(items);
    case 2:
      return { type: "commit", raw: items.bytes("transaction"), ...readBatch(items) };
    case 3:
      return {
        type: "leaves",
        stream: items.hex("stream", 8),
        first: items.number("first index"),
        leaves: readLeaves(items),
      };
    case 4:
      return readCall(items);
    case 6:
      return readSigned(items);
    default:
      return undefined;
  }
}
