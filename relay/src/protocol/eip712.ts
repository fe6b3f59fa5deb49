// The little of EIP-712 that Etch's own two structs need.
import { Buffer, fromHex, type Hex } from "./bytes.js";
import { keccak256 } from "./hashes.js";

export const ZERO_ADDRESS: Hex = `0x${"00".repeat(20)}`;

export const DOMAIN_FIELDS = [
  { name: "name", type: "string" },
  { name: "version", type: "string" },
  { name: "chainId", type: "uint256" },
  { name: "verifyingContract", type: "address" },
];

export const DOMAIN = { name: "Etch Notary", version: "1" };

export const hashText = (text: string): Buffer => keccak256(Buffer.from(text));

export const hashWords = (words: readonly Uint8Array[]): Buffer =>
  keccak256(Buffer.concat([...words]));

/** An integer, an address or a bytes32, as 32 bytes. */
export function word(value: Hex | number | bigint): Buffer {
  const digits = typeof value === "string" ? value.slice(2) : value.toString(16);
  return fromHex(`0x${digits.padStart(64, "0")}`);
}

/** A struct's own part of its type string. */
export const typeString = (name: string, fields: readonly { name: string; type: string }[]) =>
  `${name}(${fields.map((field) => `${field.type} ${field.name}`).join()})`;

const DOMAIN_START = [typeString("EIP712Domain", DOMAIN_FIELDS), DOMAIN.name, DOMAIN.version].map(
  hashText,
);
const PREFIX = Buffer.of(0x19, 0x01);

let last = { chainId: 0n, contract: "", separator: PREFIX as Buffer };

/** The digest of a struct in the domain of a `Notary`. */
export function typedDigest(chainId: bigint, contract: Hex, structHash: Buffer): Buffer {
  // A relay checks a fleet's signatures one after another, nearly all for one contract.
  if (chainId !== last.chainId || contract !== last.contract) {
    const separator = hashWords([...DOMAIN_START, word(chainId), word(contract)]);
    last = { chainId, contract, separator };
  }
  return hashWords([PREFIX, last.separator, structHash]);
}
