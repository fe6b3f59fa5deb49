import type { Hex } from "./bytes.js";
import { noticeDigest } from "./keys.js";
import { encodeRlp, type RlpInput } from "./rlp.js";

const MAX_TEXT_SIZE = 120;

export interface Progress {
  type: "progress";
  tag: number;
  stored: number;
  resume: number;
  included: number;
  hold: number;
  transactionType: number;
  tip: bigint;
  fee: bigint;
  gas: bigint;
  /**
   * For a device whose poll names an aggregator: the lowest index that the relay lacks, and how many
   * leading leaves it holds of the signed batch there.
   */
  signed?: { storedIndex: number; resumeLeaves: number };
}

export interface FinalBody {
  chainId: bigint;
  contract: Hex;
  stream: Hex;
  first: number;
  end: number;
  nonce: number;
  outcomes: { nonce: number; outcome: number; hash: Hex }[];
}

export interface Resign {
  type: "resign";
  nonce: number;
  tip: bigint;
  fee: bigint;
  gas: bigint;
}

export interface Clock {
  type: "clock";
  tag: number;
  timeMs: number;
  blockNumber: number;
  blockHash: Hex;
  /** Over `clockDigest`, if the poll had a challenge. */
  signature?: Buffer;
}

/** What a relay says. */
export type Downlink =
  | Progress
  | { type: "final"; body: FinalBody; signature: Buffer }
  | Resign
  | { type: "refused"; nonce: number; reason: number; text: string }
  | Clock
  | { type: "policy"; policy: Buffer; signature: Buffer }
  | { type: "sweep"; nonce: number; value: bigint; gas: bigint };

function finalItems(body: FinalBody): RlpInput {
  const outcomes = body.outcomes.map(({ nonce, outcome, hash }) => [nonce, outcome, hash]);
  return [body.chainId, body.contract, body.stream, body.first, body.end, body.nonce, outcomes];
}

export function finalDigest(device: Hex, body: FinalBody): Buffer {
  return noticeDigest("Etch final v1\n", device, encodeRlp(finalItems(body)));
}

export function clockDigest(device: Hex, challenge: Hex, timeMs: number): Buffer {
  return noticeDigest("Etch clock v1\n", device, encodeRlp([challenge, timeMs]));
}

/** Cuts between characters, never inside one. */
function shortText(text: string): Uint8Array {
  const bytes = new Uint8Array(MAX_TEXT_SIZE);
  return bytes.subarray(0, new TextEncoder().encodeInto(text, bytes).written);
}

export function encodeDownlink(m: Downlink): Buffer {
  switch (m.type) {
    case "progress": {
      const hints = [m.transactionType, m.tip, m.fee, m.gas];
      const signed = m.signed ? [m.signed.storedIndex, m.signed.resumeLeaves] : [];
      return encodeRlp([16, m.tag, m.stored, m.resume, m.included, m.hold, ...hints, ...signed]);
    }
    case "final":
      return encodeRlp([17, finalItems(m.body), m.signature]);
    case "resign":
      return encodeRlp([18, m.nonce, m.tip, m.fee, m.gas]);
    case "refused":
      return encodeRlp([19, m.nonce, m.reason, shortText(m.text)]);
    case "clock": {
      const signature = m.signature ? [m.signature] : [];
      return encodeRlp([20, m.tag, m.timeMs, m.blockNumber, m.blockHash, ...signature]);
    }
    case "policy":
      return encodeRlp([21, m.policy, m.signature]);
    case "sweep":
      return encodeRlp([22, m.nonce, m.value, m.gas]);
  }
}
