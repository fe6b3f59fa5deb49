// What verifiers ask a node about final blocks. Each request may reach another backend, which may
// be behind or pruned, so a null or an empty answer is never taken to mean that nothing happened.

import pMap from "p-map";
import type { Hex } from "../protocol/bytes.js";
import {
  type Block,
  hexOf,
  listOf,
  type MinedLog,
  numberOf,
  objectOf,
  readMinedLogs,
} from "./answers.js";
import type { ChainNode, Finality } from "./node.js";
import { NodeError } from "./rpc.js";

const ATTEMPTS = 6;
const FINALITY_SAMPLES = 3;
export const CONCURRENCY = 8;

export type BlockStamp = Pick<Block, "hash" | "time">;

/** Asks again while the answer is undefined, since the next backend may know. */
async function insist<T>(lack: string, ask: () => Promise<T | undefined>): Promise<T> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const answer = await ask();
    if (answer !== undefined) return answer;
  }
  throw new NodeError(`the node ${lack}; it may be behind or pruned`);
}

/** Turns a node's refusal into undefined, where there is another way to find out. */
export function unlessRefused(error: unknown): undefined {
  if (error instanceof NodeError) return undefined;
  throw error;
}

export const blockAt = (node: ChainNode, number: number): Promise<Block> =>
  insist(`has no block ${number}`, () => node.block(number));

async function askFinal(node: ChainNode, finality: Finality): Promise<number> {
  if (finality !== "finalized") return (await node.ask(numberOf, "eth_blockNumber")) - finality;
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const block = await node.block(finality).catch(unlessRefused);
    if (block) return block.number;
    // This throws if the node fails at everything, which no option would mend.
    await node.ask(numberOf, "eth_blockNumber");
  }
  throw new NodeError(
    "the node names no finalized block; if it never does, give a depth as --finality",
  );
}

/** The highest of a few answers. */
export async function lastFinalBlock(node: ChainNode, finality: Finality): Promise<Block> {
  let number = await askFinal(node, finality);
  for (let i = 1; i < FINALITY_SAMPLES; i++) {
    number = Math.max(number, (await askFinal(node, finality).catch(unlessRefused)) ?? number);
  }
  return blockAt(node, Math.max(number, 0));
}

/** The first block whose time is at least this, or the one after `last` if there is none. */
export async function firstBlockFrom(node: ChainNode, time: number, last: number): Promise<number> {
  let [low, high] = [0, last + 1];
  // Steps that double, back from the end, spare a node that has dropped its oldest blocks.
  for (let step = 1; low < high; step *= 2) {
    const number = Math.max(high - step, Math.floor((low + high) / 2));
    if ((await blockAt(node, number)).time >= time) high = number;
    else low = number + 1;
  }
  return high;
}

/** Adds the hash and time of each of these blocks to `known`. */
export async function stampBlocks(
  node: ChainNode,
  numbers: number[],
  known: Record<number, BlockStamp>,
  onProgress?: (done: number, total: number) => void,
): Promise<void> {
  const wanted = [...new Set(numbers)].filter((number) => !known[number]);
  let done = 0;
  const stamp = async (number: number) => {
    const { hash, time } = await blockAt(node, number);
    known[number] = { hash, time };
    onProgress?.(++done, wanted.length);
  };
  await pMap(wanted, stamp, { concurrency: CONCURRENCY });
}

export const hasEmptyBloom = ({ fields }: Block): boolean =>
  /^0x0+$/.test(hexOf(fields.logsBloom, "bloom"));

export const readReceipts = (value: unknown): Record<string, unknown>[] =>
  listOf(value ?? [], "receipts").map((receipt) => objectOf(receipt, "receipt"));

/** Every log of a block. A backend has all of them or none, and the header says if there are any. */
export async function logsOfBlock(node: ChainNode, block: Block): Promise<MinedLog[]> {
  if (hasEmptyBloom(block)) return [];
  // Some nodes refuse a search that names no contract.
  const fromReceipts = async () => {
    const receipts = await node.ask(readReceipts, "eth_getBlockReceipts", block.hash);
    return receipts.flatMap(({ logs }) => readMinedLogs(logs));
  };
  return insist(`gives no logs of block ${block.number}, whose header shows some`, async () => {
    const filter = { blockHash: block.hash };
    const logs =
      (await node.ask(readMinedLogs, "eth_getLogs", filter).catch(unlessRefused)) ??
      (await fromReceipts().catch(unlessRefused));
    return logs?.length ? logs : undefined;
  });
}

/** Every log of one contract in a block. */
export async function logsOfContract(
  node: ChainNode,
  block: Block,
  address: Hex,
): Promise<MinedLog[]> {
  const filter = { blockHash: block.hash, address };
  const logs = await node.ask(readMinedLogs, "eth_getLogs", filter).catch(unlessRefused);
  if (logs?.length) return logs;
  return (await logsOfBlock(node, block)).filter((log) => log.address === address);
}
