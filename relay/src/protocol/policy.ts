import { type Buffer, fromHex, type Hex, MalformedError, toHex } from "./bytes.js";
import {
  DOMAIN,
  DOMAIN_FIELDS,
  hashText,
  hashWords,
  typedDigest,
  typeString,
  word,
  ZERO_ADDRESS,
} from "./eip712.js";
import { keccak256 } from "./hashes.js";
import { noticeDigest } from "./keys.js";
import { decodeRlp, encodeRlp, RlpReader } from "./rlp.js";

export const PolicyFlag = { allowMessages: 1, retire: 2 } as const;

export interface Policy {
  /** Format 2 may name an aggregator, and its updates are signed as EIP-712 data. */
  format: 1 | 2;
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
  /** Undefined for direct commits. */
  aggregator?: Hex;
}

export function encodePolicy(p: Policy): Buffer {
  if (p.aggregator && p.format !== 2) throw new MalformedError("an aggregator needs format 2");
  return encodeRlp([
    ...[p.format === 2 ? 2 : 1, p.version, p.chainId, p.contract, p.owner, p.relay],
    ...[p.maxValue, p.maxFee, p.budget, p.refill],
    p.calls.map(({ destination, selector }) => [destination, selector]),
    p.domains,
    p.delegates,
    p.flags,
    ...(p.format === 2 ? [p.aggregator ?? "0x"] : []),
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
  const format = items.number("format");
  if (format !== 1 && format !== 2) throw new MalformedError("unknown policy format");
  const policy: Policy = {
    format,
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
  const aggregator = format === 2 ? items.optionalAddress("aggregator") : undefined;
  // The owner's signature could not tell this one from none.
  if (aggregator === ZERO_ADDRESS) throw new MalformedError("the aggregator cannot be address 0");
  if (aggregator) policy.aggregator = aggregator;
  items.end("a policy");
  if (policy.version === 0 || policy.chainId === 0n) {
    throw new MalformedError("the version and the chain cannot be 0");
  }
  if (policy.flags & ~(PolicyFlag.allowMessages | PolicyFlag.retire)) {
    throw new MalformedError("it has a flag that this etch does not know");
  }
  return policy;
}

const UPDATE_FIELDS = [
  { name: "device", type: "address" },
  { name: "version", type: "uint32" },
  { name: "owner", type: "address" },
  { name: "relay", type: "address" },
  { name: "aggregator", type: "address" },
  { name: "maxValue", type: "uint256" },
  { name: "maxFee", type: "uint256" },
  { name: "budget", type: "uint256" },
  { name: "refill", type: "uint256" },
  { name: "calls", type: "Call[]" },
  { name: "domains", type: "bytes32[]" },
  { name: "delegates", type: "address[]" },
  { name: "flags", type: "uint32" },
];
const CALL_FIELDS = [
  { name: "destination", type: "bytes" },
  { name: "selector", type: "bytes" },
];
const CALL_TYPE = typeString("Call", CALL_FIELDS);
const UPDATE_TYPE = typeString("PolicyUpdate", UPDATE_FIELDS) + CALL_TYPE;

/** An update in format 2 as the JSON that `eth_signTypedData_v4` takes. */
export function policyTypedData(device: Hex, p: Policy) {
  return {
    types: { EIP712Domain: DOMAIN_FIELDS, PolicyUpdate: UPDATE_FIELDS, Call: CALL_FIELDS },
    primaryType: "PolicyUpdate",
    domain: { ...DOMAIN, chainId: `${p.chainId}`, verifyingContract: p.contract },
    message: {
      ...{ device, version: p.version, owner: p.owner, relay: p.relay },
      aggregator: p.aggregator ?? ZERO_ADDRESS,
      ...{ maxValue: `${p.maxValue}`, maxFee: `${p.maxFee}` },
      ...{ budget: `${p.budget}`, refill: `${p.refill}` },
      ...{ calls: p.calls, domains: p.domains, delegates: p.delegates, flags: p.flags },
    },
  };
}

const hashCall = ({ destination, selector }: Policy["calls"][number]): Buffer =>
  hashWords([hashText(CALL_TYPE), keccak256(fromHex(destination)), keccak256(fromHex(selector))]);

/** What the owner signs to give each device a policy. Its format decides how that is made. */
export function policyDigests(policy: Uint8Array): (device: Hex) => Buffer {
  const p = decodePolicy(policy);
  if (p.format === 1) return (device) => noticeDigest("Etch policy v1\n", device, policy);
  const type = hashText(UPDATE_TYPE);
  const rest = [
    ...[p.version, p.owner, p.relay, p.aggregator ?? ZERO_ADDRESS].map(word),
    ...[p.maxValue, p.maxFee, p.budget, p.refill].map(word),
    ...[p.calls.map(hashCall), p.domains.map(word), p.delegates.map(word)].map(hashWords),
    word(p.flags),
  ];
  return (device) => typedDigest(p.chainId, p.contract, hashWords([type, word(device), ...rest]));
}

export const policyDigest = (device: Hex, policy: Uint8Array): Buffer =>
  policyDigests(policy)(device);
