// Ties a commitment to a block hash, with no node: the header, and a path to the receipt.

import { createMerkleProof, MerklePatriciaTrie, verifyMerkleProof } from "@ethereumjs/mpt";
import { UserError } from "../../common/errors.js";
import {
  amountOf,
  type Block,
  hexOf,
  type Log,
  listOf,
  numberOf,
  readLog,
} from "../../eth/answers.js";
import { type ChainNode, quantity } from "../../eth/node.js";
import { blockAt, readReceipts, unlessRefused } from "../../eth/past.js";
import { Buffer, fromHex, type Hex, MalformedError, toHex } from "../../protocol/bytes.js";
import { COMMIT_SELECTOR } from "../../protocol/commitment.js";
import { keccak256Hex } from "../../protocol/hashes.js";
import { decodeRlp, encodeRlp, type RlpInput, RlpReader } from "../../protocol/rlp.js";
import { decodeTransaction } from "../../protocol/transaction.js";
import { type OfflineEvidence, type Proof, ProofError } from "./proof.js";
import { checkEvent, commitOf } from "./verify.js";

/** A header's fields in order, as JSON-RPC names them. Forks append; `#` marks an integer. */
const HEADER_FIELDS = `parentHash sha3Uncles miner stateRoot transactionsRoot receiptsRoot logsBloom
  #difficulty #number #gasLimit #gasUsed #timestamp extraData mixHash nonce #baseFeePerGas
  withdrawalsRoot #blobGasUsed #excessBlobGas parentBeaconBlockRoot requestsHash
  blockAccessListHash #slotNumber`.split(/\s+/);

/** The OP Stack appends these to a deposit's receipt. */
const DEPOSIT_FIELDS = ["depositNonce", "depositReceiptVersion"];

async function encodeBlockHeader(node: ChainNode, block: Block): Promise<Hex> {
  const fields = HEADER_FIELDS.flatMap((field): RlpInput[] => {
    const value = block.fields[field.replace("#", "")];
    return value ? [field.startsWith("#") ? amountOf(value, field) : hexOf(value, field)] : [];
  });
  const header = encodeRlp(fields);
  if (keccak256Hex(header) === block.hash) return toHex(header);
  // A chain or a fork with fields of its own.
  return node.ask(hexOf, "debug_getRawHeader", quantity(block.number));
}

function encodeReceipt(receipt: Record<string, unknown>): Buffer {
  const integer = (name: string) => amountOf(receipt[name], name);
  const logs = listOf(receipt.logs, "logs").map(readLog);
  const body = encodeRlp([
    ...[integer("status"), integer("cumulativeGasUsed"), hexOf(receipt.logsBloom, "bloom")],
    logs.map(({ address, topics, data }) => [address, topics, data]),
    ...(DEPOSIT_FIELDS.every((name) => receipt[name]) ? DEPOSIT_FIELDS.map(integer) : []),
  ]);
  const type = numberOf(receipt.type ?? "0x0", "receipt type");
  return type === 0 ? body : Buffer.concat([Buffer.of(type), body]);
}

/** By its place first, since nodes forget their index of transactions long before the blocks. */
async function signedTransactionAt(
  node: ChainNode,
  block: Block,
  index: number,
  hash: Hex,
): Promise<Hex> {
  const questions = [
    ["eth_getRawTransactionByBlockHashAndIndex", block.hash, quantity(index)],
    ["eth_getRawTransactionByHash", hash],
  ] as const;
  for (const [method, ...params] of questions) {
    const raw = await node.ask(hexOf, method, ...params).catch(unlessRefused);
    if (raw && keccak256Hex(fromHex(raw)) === hash) return raw;
  }
  throw new UserError(`the node does not give the signed transaction ${hash}`);
}

/** Asks a node, while it still has the block, for all that `readOffline` needs. */
export async function gatherOffline(node: ChainNode, proof: Proof): Promise<OfflineEvidence> {
  const { transaction, block: number } = proof;
  const block = await blockAt(node, number);
  const receipts = await node.ask(readReceipts, "eth_getBlockReceipts", block.hash);
  const receiptIndex = receipts.findIndex((receipt) => receipt.transactionHash === transaction);
  if (receiptIndex < 0) {
    throw new UserError(`the node has no receipt for ${transaction} in block ${number}`);
  }
  const trie = new MerklePatriciaTrie();
  for (const [i, receipt] of receipts.entries())
    await trie.put(encodeRlp(i), encodeReceipt(receipt));
  if (toHex(Buffer.from(trie.root())) !== block.fields.receiptsRoot) {
    throw new UserError("this chain's receipts are in a format that offline proofs do not know");
  }
  const path = await createMerkleProof(trie, encodeRlp(receiptIndex));
  const evidence = {
    signedTransaction: await signedTransactionAt(node, block, receiptIndex, transaction),
    blockHeader: await encodeBlockHeader(node, block),
    receiptIndex,
    receiptPath: path.map((trieNode) => toHex(Buffer.from(trieNode))),
  };
  try {
    const { blockHash } = checkEvent(proof, await readOffline(proof, evidence));
    if (blockHash !== block.hash) throw new ProofError("the header does not have the block's hash");
  } catch (cause) {
    if (!(cause instanceof ProofError || cause instanceof MalformedError)) throw cause;
    throw new UserError(`the node's answers make no sound proof: ${cause.message}`, { cause });
  }
  return evidence;
}

function checkTransaction(proof: Proof, raw: Buffer): void {
  if (keccak256Hex(raw) !== proof.transaction) {
    throw new ProofError("the signed transaction does not have the hash that the proof names");
  }
  const { from, to, chainId, data } = decodeTransaction(raw);
  const commit = commitOf(proof);
  const agrees =
    from === commit.sender &&
    to === proof.contract &&
    `${chainId}` === proof.chain &&
    toHex(data) === toHex(COMMIT_SELECTOR) + commit.data.slice(2);
  if (!agrees) throw new ProofError("the signed transaction is not the commit of this root");
}

export interface Inclusion {
  blockHash: Hex;
  block: number;
  /** Unix time in milliseconds. */
  time: number;
  logs: Log[];
}

/** What the evidence shows to whoever trusts the block hash that is returned. */
export async function readOffline(proof: Proof, evidence: OfflineEvidence): Promise<Inclusion> {
  checkTransaction(proof, fromHex(evidence.signedTransaction));
  const header = fromHex(evidence.blockHeader);
  const fields = new RlpReader(decodeRlp(header), "the block header");
  const [, , , , , root, , , number, , , time] = fields.items.map(() => fields.bytes("a field"));
  if (!root || !number || !time) throw new ProofError("the block header is too short");

  // The library takes the first node for the root, and passes over nodes that it does not need.
  const path = evidence.receiptPath.map(fromHex);
  const isLinked = path.every((trieNode, i) =>
    (path[i - 1] ?? root).includes(fromHex(keccak256Hex(trieNode))),
  );
  const key = encodeRlp(evidence.receiptIndex);
  const found =
    isLinked && path.length > 0 && (await verifyMerkleProof(key, path).catch(() => null));
  if (!found || root.length !== 32) {
    throw new ProofError("the receipt's path does not lead from the block header to a receipt");
  }

  const isTyped = (found[0] as number) < 0x80;
  const receipt = new RlpReader(decodeRlp(found.subarray(isTyped ? 1 : 0)), "the receipt");
  for (const skipped of ["status", "gas", "bloom"]) receipt.bytes(skipped);
  const logs = receipt.each("logs", (list) => {
    const log = list.list("a log");
    const address = log.hex("address", 20);
    const topics = log.each("topics", (each) => each.hex("a topic", 32));
    return { address, topics, data: toHex(log.bytes("data")) };
  });
  const integer = (bytes: Buffer) => Number(`0x0${bytes.toString("hex")}`);
  return {
    blockHash: keccak256Hex(header),
    block: integer(number),
    time: integer(time) * 1000,
    logs,
  };
}
