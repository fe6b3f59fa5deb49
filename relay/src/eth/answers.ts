import { type Buffer, fromHex, type Hex, MalformedError } from "../protocol/bytes.js";
import { COMMITTED_TOPIC, type Commitment, decodeCommitment } from "../protocol/commitment.js";
import { NodeError, type RpcAnswer } from "./rpc.js";

/* Reads a node's answers. Whatever is not as the specification says is a NodeError. */

export interface BlockHeader {
  number: number;
  hash: Hex;
  parentHash: Hex;
  /** Unix time in milliseconds. */
  time: number;
  /** Undefined on a chain without EIP-1559. */
  baseFee: bigint | undefined;
  transactions: Hex[];
}

export interface Block {
  number: number;
  hash: Hex;
  /** Unix time in milliseconds. */
  time: number;
  /** The whole answer, unchecked, since each fork and chain has fields of its own. */
  fields: Record<string, unknown>;
}

export interface Log {
  address: Hex;
  topics: Hex[];
  data: Hex;
}

export interface MinedLog extends Log {
  blockNumber: number;
  transactionHash: Hex;
  /** Its block's, or 0 if the node leaves that out. */
  time: number;
}

export interface CommittedEvent {
  device: Hex;
  contract: Hex;
  commitment: Commitment;
}

export interface Receipt {
  hash: Hex;
  blockNumber: number;
  blockHash: Hex;
  from: Hex;
  to: Hex | undefined;
  /** The contract that it deployed. */
  created?: Hex;
  succeeded: boolean;
  /** EIP-7702: its authorisations may have used more nonces than its own. */
  setsCode: boolean;
  gasUsed: number;
  /** With any L1 data fee. */
  paid: bigint;
  events: CommittedEvent[];
}

export interface SeenTransaction {
  hash: Hex;
  nonce: number;
  to: Hex | undefined;
  value: bigint;
  data: Buffer;
}

function wrong(name: string): never {
  throw new NodeError(`the node's answer has no valid ${name}`);
}

export function resultOf(answer: RpcAnswer | undefined, method: string): unknown {
  if (answer && !answer.error) return answer.result;
  throw new NodeError(`${method}: ${answer?.error?.message ?? "no answer"}`);
}

export function objectOf(value: unknown, name: string): Record<string, unknown> {
  return value && typeof value === "object" ? (value as Record<string, unknown>) : wrong(name);
}

export function listOf(value: unknown, name: string): unknown[] {
  return Array.isArray(value) ? value : wrong(name);
}

const HEX = /^0x[0-9a-fA-F]*$/;

export function hexOf(value: unknown, name: string, size?: number): Hex {
  if (typeof value !== "string" || !HEX.test(value)) wrong(name);
  if (size !== undefined && value.length !== 2 + 2 * size) wrong(name);
  return value.toLowerCase();
}

export function amountOf(value: unknown, name: string): bigint {
  return value === "0x" ? 0n : BigInt(hexOf(value, name));
}

export function numberOf(value: unknown, name: string): number {
  const number = Number(hexOf(value, name));
  return Number.isSafeInteger(number) ? number : wrong(name);
}

export function readHeader(value: unknown): BlockHeader {
  const block = objectOf(value, "block");
  return {
    number: numberOf(block.number, "block number"),
    hash: hexOf(block.hash, "block hash", 32),
    parentHash: hexOf(block.parentHash, "parent hash", 32),
    time: 1000 * numberOf(block.timestamp, "timestamp"),
    baseFee: block.baseFeePerGas == null ? undefined : amountOf(block.baseFeePerGas, "base fee"),
    transactions: listOf(block.transactions, "transactions") as Hex[],
  };
}

/** Undefined if the node has no such block. */
export function readBlock(value: unknown): Block | undefined {
  if (value === null) return undefined;
  const { number, hash, time } = readHeader(value);
  return { number, hash, time, fields: objectOf(value, "block") };
}

export function readLog(value: unknown): Log {
  const log = objectOf(value, "log");
  const topics = listOf(log.topics, "topics").map((topic) => hexOf(topic, "topic", 32));
  return { address: hexOf(log.address, "log address", 20), topics, data: hexOf(log.data, "data") };
}

/** Leaves out any that a reorg has removed. */
export function readMinedLogs(value: unknown): MinedLog[] {
  const logs = listOf(value, "logs").map((log) => objectOf(log, "log"));
  return logs
    .filter((log) => !log.removed)
    .map((log) => ({
      ...readLog(log),
      blockNumber: numberOf(log.blockNumber, "block number"),
      transactionHash: hexOf(log.transactionHash, "transaction hash", 32),
      time: 1000 * numberOf(log.blockTimestamp ?? "0x0", "timestamp"),
    }));
}

/** Undefined for any other log. Anyone may call a Notary with any header. */
export function readEvent(value: unknown): CommittedEvent | undefined {
  const log = objectOf(value, "log");
  const topics = listOf(log.topics, "topics");
  if (topics.length !== 2 || topics[0] !== COMMITTED_TOPIC) return undefined;
  const device = `0x${hexOf(topics[1], "topic", 32).slice(-40)}`;
  const contract = hexOf(log.address, "log address", 20);
  try {
    return { device, contract, commitment: decodeCommitment(fromHex(hexOf(log.data, "log data"))) };
  } catch (error) {
    if (error instanceof MalformedError) return undefined;
    throw error;
  }
}

export function readReceipt(value: unknown): Receipt {
  const receipt = objectOf(value, "receipt");
  const gasUsed = numberOf(receipt.gasUsed, "gas used");
  const price = amountOf(receipt.effectiveGasPrice ?? "0x", "gas price");
  const events: CommittedEvent[] = [];
  for (const log of listOf(receipt.logs, "logs")) {
    const event = readEvent(log);
    if (event) events.push(event);
  }
  return {
    hash: hexOf(receipt.transactionHash, "transaction hash", 32),
    blockNumber: numberOf(receipt.blockNumber, "block number"),
    blockHash: hexOf(receipt.blockHash, "block hash", 32),
    from: hexOf(receipt.from, "sender", 20),
    to: receipt.to ? hexOf(receipt.to, "destination", 20) : undefined,
    created: receipt.contractAddress ? hexOf(receipt.contractAddress, "contract", 20) : undefined,
    succeeded: numberOf(receipt.status, "status") === 1,
    setsCode: receipt.type === "0x4",
    gasUsed,
    paid: BigInt(gasUsed) * price + amountOf(receipt.l1Fee ?? "0x", "L1 fee"),
    events,
  };
}

export function readTransaction(value: unknown): SeenTransaction {
  const tx = objectOf(value, "transaction");
  return {
    hash: hexOf(tx.hash, "transaction hash", 32),
    nonce: numberOf(tx.nonce, "nonce"),
    to: tx.to ? hexOf(tx.to, "destination", 20) : undefined,
    value: amountOf(tx.value, "value"),
    data: fromHex(hexOf(tx.input, "input")),
  };
}
