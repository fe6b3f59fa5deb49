// What a verifier asks of a JSON-RPC node.

import { messageOf, UserError } from "../common/errors.js";
import type { Hex } from "../protocol/bytes.js";
import type { Rpc } from "./rpc.js";

export interface Node {
  send(method: string, params: unknown[]): Promise<unknown>;
}

export interface Log {
  address: Hex;
  topics: Hex[];
  data: Hex;
  blockNumber: Hex;
  blockTimestamp?: Hex;
  transactionHash: Hex;
  removed?: boolean;
}

export interface Receipt {
  type?: Hex;
  status: Hex;
  blockHash: Hex;
  blockNumber: Hex;
  transactionIndex: Hex;
  transactionHash: Hex;
  cumulativeGasUsed: Hex;
  logsBloom: Hex;
  logs: Log[];
  depositNonce?: Hex;
  depositReceiptVersion?: Hex;
}

export type Block = { number: Hex; hash: Hex; timestamp: Hex } & Record<string, Hex | undefined>;

/** The node's `finalized` tag, or how many blocks must follow. */
export type Finality = "finalized" | number;

export const quantity = (value: number | bigint): Hex => `0x${value.toString(16)}`;
export const addressTopic = (address: Hex): Hex => `0x${address.slice(2).padStart(64, "0")}`;

export function nodeOf(rpc: Rpc): Node {
  return {
    async send(method, params) {
      const [answer] = await rpc.batch([{ method, params }]);
      if (answer?.error) throw new Error(answer.error.message);
      return answer?.result;
    },
  };
}

export async function ask<T>(node: Node, method: string, ...params: unknown[]): Promise<T> {
  try {
    return (await node.send(method, params)) as T;
  } catch (cause) {
    throw new UserError(`the node failed ${method}: ${messageOf(cause)}`, { cause });
  }
}

export function blockAt(node: Node, at: number | "latest" | "finalized"): Promise<Block | null> {
  return ask(node, "eth_getBlockByNumber", typeof at === "number" ? quantity(at) : at, false);
}

export async function lastFinalBlock(node: Node, finality: Finality): Promise<number> {
  if (finality !== "finalized") return Number(await ask(node, "eth_blockNumber")) - finality;
  const block = await blockAt(node, finality);
  if (!block) throw new UserError("the node names no finalized block; give a depth as --finality");
  return Number(block.number);
}

export interface LogQuery {
  address: Hex[];
  topics: Hex[];
  fromBlock: number;
  toBlock: number;
}

/** Nodes cap a query's blocks or its results, each in its own words; this bounds our memory. */
const FIRST_SPAN = 1_000_000;
const SUCCESSES_BEFORE_GROWING = 16;

/** Each matching log in order, in as many queries as the node's limits call for. */
export async function* scanLogs(node: Node, query: LogQuery): AsyncGenerator<Log> {
  let span = FIRST_SPAN;
  let successes = 0;
  for (let from = query.fromBlock; from <= query.toBlock; ) {
    const to = Math.min(from + span - 1, query.toBlock);
    let logs: Log[];
    try {
      const range = { fromBlock: quantity(from), toBlock: quantity(to) };
      logs = await ask<Log[]>(node, "eth_getLogs", { ...query, ...range });
    } catch (error) {
      if (from === to) throw error;
      span = (to - from + 1) >> 1;
      successes = 0;
      continue;
    }
    yield* logs.filter((log) => !log.removed);
    from = to + 1;
    if (++successes % SUCCESSES_BEFORE_GROWING === 0) span = Math.min(2 * span, FIRST_SPAN);
  }
}
