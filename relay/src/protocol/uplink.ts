import { type Hex, MalformedError } from "./bytes.js";
import { MAX_CALL_SIZE, MAX_MESSAGE_SIZE } from "./codes.js";
import { restoreLeaves } from "./leaves.js";
import { decodeRlp, RlpReader } from "./rlp.js";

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
}

export interface Commit {
  type: "commit";
  raw: Buffer;
  /** Whole, with their times restored. */
  leaves: Buffer[];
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
export type Uplink = Poll | Commit | Leaves | Call;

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
  const poll: Poll = {
    type: "poll",
    tag: items.number("tag", 4),
    chainId: items.bigint("chain", 8),
    contract: items.hex("contract", 20),
    stream: items.hex("stream", 8),
    oldest: items.number("oldest"),
    next: items.number("next"),
    first: items.number("first"),
    end: items.number("end"),
    state: items.number("state", 1),
    wantsClock: items.number("wants clock", 1) !== 0,
    policyVersion: items.number("policy version"),
  };
  if (poll.first > poll.end) throw new MalformedError("first is after end");
  return poll;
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
      return { type: "commit", raw: items.bytes("transaction"), leaves: readLeaves(items) };
    case 3:
      return {
        type: "leaves",
        stream: items.hex("stream", 8),
        first: items.number("first index"),
        leaves: readLeaves(items),
      };
    case 4:
      return readCall(items);
    default:
      return undefined;
  }
}
