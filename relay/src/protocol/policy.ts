import { type Hex, MalformedError, toHex } from "./bytes.js";
import { noticeDigest } from "./keys.js";
import { decodeRlp, encodeRlp, RlpReader } from "./rlp.js";

const POLICY_FORMAT = 1;

export const PolicyFlag = { allowMessages: 1, retire: 2 } as const;

export interface Policy {
  version: number;
  chainId: bigint;
  contract: Hex;
  owner: Hex;
  relay: Hex;
  maxValue: bigint;
  maxFee: bigint;
  budget: bigint;
  refill: bigint;
  /** `0x` as destination allows deployment, and as selector a plain transfer. */
  calls: { destination: Hex; selector: Hex }[];
  domains: Hex[];
  delegates: Hex[];
  flags: number;
}

export function encodePolicy(p: Policy): Buffer {
  return encodeRlp([
    ...[POLICY_FORMAT, p.version, p.chainId, p.contract, p.owner, p.relay],
    ...[p.maxValue, p.maxFee, p.budget, p.refill],
    p.calls.map(({ destination, selector }) => [destination, selector]),
    p.domains,
    p.delegates,
    p.flags,
  ]);
}

function readCall(calls: RlpReader): Policy["calls"][number] {
  const call = calls.list("a call");
  const [destination, selector] = [call.bytes("destination"), call.bytes("selector")];
  call.end("a call");
  if (!["20/4", "20/0", "0/0"].includes(`${destination.length}/${selector.length}`)) {
    throw new MalformedError("a call is an address with or without a selector, or is empty");
  }
  return { destination: toHex(destination), selector: toHex(selector) };
}

/** As strict as a device: an item that we do not know may be a limit that we would drop. */
export function decodePolicy(bytes: Uint8Array): Policy {
  const items = new RlpReader(decodeRlp(bytes), "a policy");
  if (items.number("format") !== POLICY_FORMAT) throw new MalformedError("unknown policy format");
  const policy = {
    version: items.number("version", 4),
    chainId: items.bigint("chain", 8),
    contract: items.hex("contract", 20),
    owner: items.hex("owner", 20),
    relay: items.hex("relay", 20),
    maxValue: items.bigint("max value"),
    maxFee: items.bigint("max fee"),
    budget: items.bigint("budget"),
    refill: items.bigint("refill"),
    calls: items.each("calls", readCall),
    domains: items.each("domains", (list) => list.hex("a domain separator", 32)),
    delegates: items.each("delegates", (list) => list.hex("a delegate", 20)),
    flags: items.number("flags", 4),
  };
  items.end("a policy");
  if (policy.version === 0 || policy.chainId === 0n) {
    throw new MalformedError("the version and the chain cannot be 0");
  }
  if (policy.flags & ~(PolicyFlag.allowMessages | PolicyFlag.retire)) {
    throw new MalformedError("it has a flag that this etch does not know");
  }
  return policy;
}

/** What the owner signs to update a device. */
export function policyDigest(device: Hex, policy: Uint8Array): Buffer {
  return noticeDigest("Etch policy v1\n", device, policy);
}
