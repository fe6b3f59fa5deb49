// A chain in memory, and nodes for it that lag, prune and refuse as hosted ones do.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import type { Rpc, RpcAnswer, RpcCall } from "../../../../relay/src/eth/rpc.js";

export const CHAIN_ID = 31337n;
export const MINUTE = 60_000;
export const GENESIS = Date.parse("2026-01-01T00:00:00Z");

export const hashOf = (name: string, size = 32) =>
  `0x${createHash("sha256")
    .update(name)
    .digest("hex")
    .slice(0, 2 * size)}`;
export const topicOf = (address: string) => `0x${address.slice(2).padStart(64, "0")}`;
const hex = (number: number) => `0x${number.toString(16)}`;

export const NOTARY = hashOf("notary", 20);

interface Log {
  address: string;
  topics: string[];
  data: string;
}

interface Transaction {
  hash: string;
  from: string;
  nonce: number;
  logs: Log[];
  contractAddress?: string;
}

export interface Block {
  number: number;
  hash: string;
  time: number;
  transactions: Transaction[];
}

export class Chain {
  readonly blocks: Block[] = [];
  /** Contract accounts, and the block from which each has code. */
  readonly code = new Map<string, number>();
  now = GENESIS;
  private readonly counts = new Map<string, number>();

  constructor() {
    this.mine();
  }

  get head(): Block {
    return this.blocks.at(-1)!;
  }

  mine(): Block {
    const number = this.blocks.length;
    this.now += 1000;
    this.blocks.push({ number, hash: hashOf(`${number}`), time: this.now, transactions: [] });
    return this.head;
  }

  /** Adds to the newest block. */
  send(from: string, logs: Log[] = [], contractAddress?: string): string {
    const nonce = this.counts.get(from) ?? 0;
    this.counts.set(from, nonce + 1);
    const hash = hashOf(`${from} ${nonce}`);
    this.head.transactions.push({ hash, from, nonce, logs, contractAddress });
    if (contractAddress) this.code.set(contractAddress, this.head.number);
    return hash;
  }
}

/** By default it has everything. Every block that it has is final. */
export interface Backend {
  head?: number;
  /** It keeps headers, but no receipts before this block. */
  oldestReceipts?: number;
  /** How many blocks before its head it has the state of. */
  stateDepth?: number;
  maxLogBlocks?: number;
  noTransactionIndex?: boolean;
  noLogTimes?: boolean;
  down?: boolean;
}

const matches = (wanted: string | string[] | undefined, value?: string) =>
  !wanted || [wanted].flat().includes(value!);

function answer(chain: Chain, backend: Backend, { method, params }: RpcCall): unknown {
  const { head = chain.head.number, oldestReceipts = 0, stateDepth = Infinity } = backend;
  const [first, second] = params;
  const blocks = chain.blocks.slice(0, head + 1);
  const byHash = (hash: string) => {
    const block = blocks.find((each) => each.hash === hash);
    if (!block) throw new Error("unknown block");
    return block;
  };
  const stateAt = () => {
    const { number } = byHash(second.blockHash);
    if (number < head - stateDepth) throw new Error("missing trie node");
    return number;
  };
  const receiptsOf = ({ number, time, transactions }: Block) =>
    (number < oldestReceipts ? [] : transactions).map(({ hash, logs, contractAddress }) => ({
      contractAddress,
      logs: logs.map((log) => ({
        ...{ ...log, blockNumber: hex(number), transactionHash: hash },
        blockTimestamp: backend.noLogTimes ? undefined : hex(time / 1000),
      })),
    }));
  const sentIn = (some: Block[]) => some.flatMap(({ transactions }) => transactions);

  if (backend.down) throw new Error("internal error");
  switch (method) {
    case "eth_chainId":
      return hex(Number(CHAIN_ID));
    case "eth_blockNumber":
      return hex(head);
    case "eth_getBlockByNumber": {
      const block = blocks[first === "finalized" ? head : Number(first)];
      if (!block) return null;
      const hasLogs = block.transactions.some(({ logs }) => logs.length > 0);
      return {
        ...{
          number: hex(block.number),
          hash: block.hash,
          parentHash: hashOf(`${block.number - 1}`),
        },
        ...{ timestamp: hex(block.time / 1000), transactions: [] },
        logsBloom: `0x${(hasLogs ? "ff" : "00").repeat(256)}`,
      };
    }
    case "eth_getBlockReceipts":
      return receiptsOf(byHash(first));
    case "eth_getCode":
      return stateAt() >= (chain.code.get(first) ?? Infinity) ? "0x60" : "0x";
    case "eth_getTransactionCount": {
      const sent = sentIn(blocks.slice(0, stateAt() + 1)).filter(({ from }) => from === first);
      return hex(chain.code.has(first) ? 1 : sent.length);
    }
    case "eth_getTransactionByHash": {
      const found =
        !backend.noTransactionIndex && sentIn(blocks).find(({ hash }) => hash === first);
      return found ? { from: found.from, nonce: hex(found.nonce) } : null;
    }
    case "eth_getLogs": {
      const { blockHash, fromBlock, toBlock, address, topics = [] } = first;
      if (toBlock - fromBlock >= (backend.maxLogBlocks ?? Infinity)) throw new Error("too wide");
      return (
        blockHash ? [byHash(blockHash)] : blocks.slice(Number(fromBlock), Number(toBlock) + 1)
      )
        .flatMap(receiptsOf)
        .flatMap(({ logs }) => logs)
        .filter((log) => matches(address, log.address))
        .filter((log) => topics.every((wanted, i) => matches(wanted, log.topics[i])));
    }
    default:
      throw new Error("method not found");
  }
}

/** `pick` chooses a backend for each call, even within a batch. */
export function balancer(chain: Chain, pick: (call: RpcCall) => Backend = () => ({})): Rpc {
  const ask = (call: RpcCall): RpcAnswer => {
    try {
      return { result: answer(chain, pick(call), call) };
    } catch (error) {
      return { error: { code: -32000, message: error.message } };
    }
  };
  return { batch: async (calls) => calls.map(ask) };
}

/** For the commands, and for a browser. */
export async function serve(rpc: Rpc) {
  const server = createServer(async (request, response) => {
    response.setHeader("access-control-allow-origin", "*");
    response.setHeader("access-control-allow-headers", "content-type");
    if (request.method === "OPTIONS") return response.end();
    const body = await json(request);
    const calls = [body].flat();
    const answers = (await rpc.batch(calls)).map((each, i) => ({ id: calls[i].id, ...each }));
    response.end(JSON.stringify(Array.isArray(body) ? answers : answers[0]));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
