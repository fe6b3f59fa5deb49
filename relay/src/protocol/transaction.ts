import { asBuffer, Buffer, type Hex, MalformedError, NO_BYTES, toHex } from "./bytes.js";
import { keccak256, keccak256Hex } from "./hashes.js";
import { recoverAddress, SIGNATURE_SIZE, type SigningKey } from "./keys.js";
import { decodeRlp, encodeRlp, type RlpInput, RlpReader } from "./rlp.js";

export const TransactionType = { legacy: 0, accessList: 1, dynamicFee: 2, setCode: 4 } as const;

const MAX_NONCE = 2n ** 64n - 2n; // EIP-2681
const MAX_AMOUNT = 2n ** 256n - 1n;
const MAX_INIT_CODE_SIZE = 49_152; // EIP-3860

export interface TransactionFields {
  type: number;
  /** Undefined for a signature from before EIP-155, which is good on every chain. */
  chainId: bigint | undefined;
  nonce: bigint;
  /** For types 0 and 1, both are the gas price. */
  tip: bigint;
  fee: bigint;
  gas: bigint;
  /** Undefined for a deployment. */
  to: Hex | undefined;
  value: bigint;
  data: Buffer;
}

export interface Authorisation {
  chainId: bigint;
  address: Hex;
  nonce: bigint;
  yParity: bigint;
  r: bigint;
  s: bigint;
}

export interface Transaction extends TransactionFields {
  hash: Hex;
  /** Undefined if the signature is invalid or has a high s. */
  from: Hex | undefined;
  accessList: { address: Hex; keys: Hex[] }[];
  authorisations: Authorisation[];
}

function readAccessEntry(entries: RlpReader): { address: Hex; keys: Hex[] } {
  const entry = entries.list("an access list entry");
  const address = entry.hex("an access list address", 20);
  const keys = entry.each("storage keys", (list) => list.hex("a storage key", 32));
  entry.end("an access list entry");
  return { address, keys };
}

/** EIP-7702 bounds each field; a bad signature only makes the chain skip the entry. */
function readAuthorisation(entries: RlpReader): Authorisation {
  const entry = entries.list("an authorisation");
  const authorisation = {
    chainId: entry.bigint("its chain id"),
    address: entry.hex("its delegate", 20),
    nonce: entry.bigint("its nonce", 8),
    yParity: entry.bigint("its parity", 1),
    r: entry.bigint("its r"),
    s: entry.bigint("its s"),
  };
  entry.end("an authorisation");
  return authorisation;
}

const envelope = (type: number, items: readonly RlpInput[]): Buffer =>
  type === TransactionType.legacy
    ? encodeRlp(items)
    : Buffer.concat([Buffer.of(type), encodeRlp(items)]);

function signingDigest(type: number, chainId: bigint | undefined, items: RlpInput[]): Buffer {
  const protectedLegacy = type === TransactionType.legacy && chainId !== undefined;
  return keccak256(envelope(type, protectedLegacy ? [...items, chainId, 0, 0] : items));
}

function checkBounds(tx: Transaction): void {
  if (tx.nonce > MAX_NONCE) throw new MalformedError("the nonce is too large");
  if (tx.tip > tx.fee) throw new MalformedError("the tip is more than the fee cap");
  if (tx.gas * tx.fee > MAX_AMOUNT) throw new MalformedError("gas times fee is too large");
  if (!tx.to && tx.data.length > MAX_INIT_CODE_SIZE) {
    throw new MalformedError("the code to deploy is too large");
  }
  if (tx.type === TransactionType.setCode && (!tx.to || tx.authorisations.length === 0)) {
    throw new MalformedError("an EIP-7702 transaction needs a destination and an authorisation");
  }
}

/** Takes only the canonical encoding. The caller judges `from`, the chain and the gas limit. */
export function decodeTransaction(bytes: Uint8Array): Transaction {
  const raw = asBuffer(bytes);
  const lead = raw[0] ?? 0;
  const typed = lead < 0x80;
  const type = typed ? lead : TransactionType.legacy;
  if (typed && type !== 1 && type !== 2 && type !== 4) {
    throw new MalformedError(`transaction type ${type} is not supported`);
  }
  const list = new RlpReader(decodeRlp(typed ? raw.subarray(1) : raw), "a transaction");
  let chainId = typed ? list.bigint("chain id") : undefined;
  const nonce = list.bigint("nonce", 8);
  const tip = list.bigint("fee");
  const fee = type >= TransactionType.dynamicFee ? list.bigint("fee cap") : tip;
  const gas = list.bigint("gas limit", 8);
  const destination = list.bytes("destination");
  if (destination.length !== 0 && destination.length !== 20) {
    throw new MalformedError("the destination must be 20 bytes or none");
  }
  const value = list.bigint("value");
  const data = list.bytes("data");
  const accessList = typed ? list.each("the access list", readAccessEntry) : [];
  const authorisations =
    type === TransactionType.setCode ? list.each("authorisations", readAuthorisation) : [];

  let parity = list.bigint("v");
  const r = list.digits("r", 32);
  const s = list.digits("s", 32);
  list.end("a transaction");
  if (!typed && parity >= 35n) {
    chainId = (parity - 35n) / 2n;
    parity = (parity - 35n) % 2n;
  } else if (!typed) {
    parity -= 27n;
  }
  const signature = Buffer.allocUnsafe(SIGNATURE_SIZE).fill(0);
  signature.set(r, 32 - r.length);
  signature.set(s, 64 - s.length);
  signature[64] = parity === 0n || parity === 1n ? Number(parity) : 0xff;

  const tx: Transaction = {
    type,
    chainId,
    nonce,
    tip,
    fee,
    gas,
    to: destination.length ? toHex(destination) : undefined,
    value,
    data,
    accessList,
    authorisations,
    hash: keccak256Hex(raw),
    from: recoverAddress(signingDigest(type, chainId, list.items.slice(0, -3)), signature),
  };
  checkBounds(tx);
  return tx;
}

/** The least gas limit that Cancun takes. Later forks ask for more: only a node knows how much. */
export function intrinsicGas(tx: Transaction): bigint {
  let gas = 21_000 + 25_000 * tx.authorisations.length;
  for (const byte of tx.data) gas += byte ? 16 : 4;
  for (const { keys } of tx.accessList) gas += 2400 + 1900 * keys.length;
  if (!tx.to) gas += 32_000 + 2 * Math.ceil(tx.data.length / 32);
  return BigInt(gas);
}

/** Signs as EIP-155 (type 0) or EIP-1559 (type 2). */
export function signTransaction(
  key: SigningKey,
  tx: TransactionFields & { chainId: bigint },
): Buffer {
  const legacy = tx.type === TransactionType.legacy;
  const call = [tx.gas, tx.to ?? NO_BYTES, tx.value, tx.data];
  const items: RlpInput[] = legacy
    ? [tx.nonce, tx.fee, ...call]
    : [tx.chainId, tx.nonce, tx.tip, tx.fee, ...call, []];
  const signature = key.sign(signingDigest(tx.type, tx.chainId, items));
  const v = BigInt(signature.readUInt8(64)) + (legacy ? 35n + 2n * tx.chainId : 0n);
  const word = (at: number) => BigInt(toHex(signature.subarray(at, at + 32)));
  return envelope(tx.type, [...items, v, word(0), word(32)]);
}
