// The device's side of the protocol, which the relay never speaks.
import { encodeHeader } from "../../../relay/src/protocol/commitment.js";
import type { Downlink, FinalBody } from "../../../relay/src/protocol/downlink.js";
import { SIGNATURE_SIZE } from "../../../relay/src/protocol/keys.js";
import { encodeRlp, type RlpReader } from "../../../relay/src/protocol/rlp.js";
import { openMessage, type Uplink } from "../../../relay/src/protocol/uplink.js";

const TIME_SIZE = 6;

/** Leaves as one message carries them: each without the time bytes of the one before. */
export function shortenLeaves(leaves: readonly Buffer[]): Buffer[] {
  return leaves.map((leaf, i) => {
    let shared = 0;
    while (shared < TIME_SIZE && leaf[1 + shared] === (leaves[i - 1]?.[1 + shared] ?? 0)) shared++;
    const short = Buffer.from(leaf.subarray(shared));
    short[0] = (leaf[0] as number) | (shared << 4);
    return short;
  });
}

export function encodeUplink(m: Uplink): Buffer {
  switch (m.type) {
    case "poll": {
      const position = [m.stream, m.oldest, m.next, m.first, m.end];
      const rest = [m.state, m.challenge ? 2 : Number(m.wantsClock), m.policyVersion];
      const policy = m.relay ? [m.relay, m.aggregator ?? "0x"] : [];
      if (m.challenge) policy.push(m.challenge);
      return encodeRlp([1, m.tag, m.chainId, m.contract, ...position, ...rest, ...policy]);
    }
    case "commit":
      return encodeRlp([2, m.raw, shortenLeaves(m.leaves), ...(m.seed ? [m.seed] : [])]);
    case "signed": {
      const signed = [encodeHeader(m.commitment), m.commitment.root, m.contract, m.aggregator];
      return encodeRlp([6, ...signed, m.signature, shortenLeaves(m.leaves), m.seed ?? "0x"]);
    }
    case "leaves":
      return encodeRlp([3, m.stream, m.first, shortenLeaves(m.leaves)]);
    case "call":
      return encodeRlp([4, m.stream, m.nonce, m.hash, m.size, m.offset, m.bytes]);
  }
}

function readFinalBody(body: RlpReader): FinalBody {
  return {
    chainId: body.bigint("chain"),
    contract: body.hex("contract", 20),
    stream: body.hex("stream", 8),
    first: body.number("first"),
    end: body.number("end"),
    nonce: body.number("nonce"),
    outcomes: body.each("outcomes", (outcomes) => {
      const entry = outcomes.list("an outcome");
      return {
        nonce: entry.number("nonce"),
        outcome: entry.number("outcome"),
        hash: entry.hex("transaction hash", 32),
      };
    }),
  };
}

const readFees = (items: RlpReader) => ({
  tip: items.bigint("tip"),
  fee: items.bigint("fee"),
  gas: items.bigint("gas"),
});

/** Undefined for a type that this version does not know. */
export function decodeDownlink(payload: Uint8Array): Downlink | undefined {
  const items = openMessage(payload);
  const signature = () => items.bytes("signature", SIGNATURE_SIZE);
  switch (items.number("type")) {
    case 16:
      return {
        type: "progress",
        tag: items.number("tag"),
        stored: items.number("stored"),
        resume: items.number("resume"),
        included: items.number("included"),
        hold: items.number("hold"),
        transactionType: items.number("transaction type"),
        ...readFees(items),
        ...(!items.done && {
          signed: {
            storedIndex: items.number("stored index"),
            resumeLeaves: items.number("resume leaves"),
          },
        }),
      };
    case 17:
      return { type: "final", body: readFinalBody(items.list("body")), signature: signature() };
    case 18:
      return { type: "resign", nonce: items.number("nonce"), ...readFees(items) };
    case 19:
      return {
        type: "refused",
        nonce: items.number("nonce"),
        reason: items.number("reason"),
        text: items.bytes("text").toString(),
      };
    case 20:
      return {
        type: "clock",
        tag: items.number("tag"),
        timeMs: items.number("time"),
        blockNumber: items.number("block number"),
        blockHash: items.hex("block hash", 32),
        ...(!items.done && { signature: signature() }),
      };
    case 21:
      return { type: "policy", policy: items.bytes("policy"), signature: signature() };
    case 22:
      return {
        type: "sweep",
        nonce: items.number("nonce"),
        value: items.bigint("value"),
        gas: items.bigint("gas"),
      };
    default:
      return undefined;
  }
}
