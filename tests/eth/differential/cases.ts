/** Seeded transactions for the driver, each with the answer that ethers gives. */
import { encodeRlp, SigningKey, Transaction, type TransactionLike, toBeArray } from "ethers";
import { Random } from "./random.js";

export interface Case {
  /** A line for the driver, without its newline. */
  line: string;
  expected: string;
}

/** Each side of every change in RLP's length prefix. */
const EDGE_SIZES = [0, 1, 2, 54, 55, 56, 57, 135, 136, 137, 255, 256];
const LARGE_SIZES = [65535, 65536];

/** v passes 8, 32 and 64 bits. */
const EDGE_CHAINS = [1n, 109n, 110n, 111n, 2n ** 31n - 18n, 2n ** 32n, 2n ** 63n - 18n, 2n ** 63n];

export function signedByEthers(key: SigningKey, fields: TransactionLike): string {
  const transaction = Transaction.from(fields);
  transaction.signature = key.sign(transaction.unsignedHash);
  return transaction.serialized;
}

/** As the driver takes a field: hex with no prefix, or "-". */
export function field(value: unknown): string {
  if (typeof value === "string") return value.slice(2) || "-";
  return value == null ? "-" : BigInt(value as bigint).toString(16);
}

function listFields({ accessList, authorizationList }: Transaction): string[] {
  const accesses = accessList?.map(({ address, storageKeys }) => [address, storageKeys]) ?? [];
  const authorizations = (authorizationList ?? []).map(({ chainId, address, nonce, signature }) => [
    toBeArray(chainId),
    address,
    ...[nonce, signature.yParity, signature.r, signature.s].map((value) => toBeArray(value)),
  ]);
  if (accesses.length + authorizations.length === 0) return [];
  return [accesses, authorizations].map((items) =>
    field(`0x${items.map((item) => encodeRlp(item).slice(2)).join("")}`),
  );
}

export function transactionLine(key: string, tx: Transaction): string {
  const fee = tx.type! < 2 ? tx.gasPrice : tx.maxFeePerGas;
  const tip = tx.maxPriorityFeePerGas ?? 0;
  const fields = [tx.type, key, tx.chainId, tx.nonce, tip, fee ?? 0, tx.gasLimit, tx.to, tx.value];
  return ["tx", ...[...fields, tx.data].map(field), ...listFields(tx)].join(" ");
}

function calldata(random: Random, maxSize: number): string {
  const sizes = random.oneIn(500) ? LARGE_SIZES : EDGE_SIZES;
  const size = Math.min(random.oneIn(2) ? random.pick(sizes) : random.below(200), maxSize);
  return size === 1 ? random.pick(["0x00", "0x01", "0x7f", "0x80", "0xff"]) : random.hex(size);
}

function randomTransaction(random: Random, maxDataSize: number): Transaction {
  const type = random.pick([0, 0, 0, 1, 2, 2, 2, 4]);
  const [tip, fee] = [random.integer(256), random.integer(256)].sort((a, b) => (a < b ? -1 : 1));
  const access = () => ({
    address: random.hex(20),
    storageKeys: random.list(2, () => random.hex(32)),
  });
  const authorization = () => ({
    chainId: random.integer(64),
    address: random.hex(20),
    nonce: random.integer(64),
    signature: { r: random.hex(32), s: `0x00${random.hex(31).slice(2)}`, v: 27 + random.below(2) },
  });
  return Transaction.from({
    type,
    chainId: random.oneIn(3) ? random.pick(EDGE_CHAINS) : random.integer(64) || 1n,
    // ethers holds a nonce in a number.
    nonce: Number(random.integer(53)),
    gasLimit: random.integer(64),
    ...(type < 2 ? { gasPrice: fee } : { maxPriorityFeePerGas: tip, maxFeePerGas: fee }),
    to: type !== 4 && random.oneIn(10) ? null : random.hex(20),
    value: random.integer(256),
    data: calldata(random, maxDataSize),
    accessList: type === 0 ? null : random.list(2, access),
    authorizationList: type === 4 ? [authorization(), ...random.list(1, authorization)] : null,
  } as TransactionLike);
}

/** The same `count` cases for the same seed. `maxDataSize` suits a target with little RAM. */
export function* transactionCases(count: number, seed = 1, maxDataSize = 65536): Generator<Case> {
  const random = new Random(seed);
  for (let index = 0; index < count; index++) {
    const key = random.key();
    const transaction = randomTransaction(random, maxDataSize);
    const line = transactionLine(key, transaction);
    transaction.signature = new SigningKey(key).sign(transaction.unsignedHash);
    yield { line, expected: transaction.serialized.slice(2) };
  }
}
