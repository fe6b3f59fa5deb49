import type { RpcAnswer, RpcCall } from "../../../relay/src/eth/rpc.js";
import { fromHex, toHex } from "../../../relay/src/protocol/bytes.js";
import { type Block, type Chain, countOf, gasNeeded, type Mined } from "./chain.js";
import { CHAIN_ID } from "./terms.js";

/* The simulated chain's JSON-RPC. */

const hex = (value: number | bigint) => `0x${value.toString(16)}`;
const TIP = 10n;

/** One node's view of the chain. */
export interface Backend {
  chain: Chain;
  blocks: Block[];
  finalNumber: number;
  keeps: { state: number; index: number };
}

class Refusal extends Error {}

function transaction({ tx }: Mined) {
  const { hash, from, to } = tx;
  return { hash, from, to, nonce: hex(tx.nonce), value: hex(tx.value), input: toHex(tx.data) };
}

function header({ number, hash, parentHash, baseFee, time, mined }: Block, full: boolean) {
  return {
    ...{ number: hex(number), hash, parentHash, baseFeePerGas: hex(baseFee) },
    timestamp: hex(Math.floor(time / 1000)),
    transactions: mined.map((each) => (full ? transaction(each) : each.tx.hash)),
  };
}

function receipt(block: Block, { tx, succeeded, gasUsed, price, logs }: Mined) {
  return {
    transactionHash: tx.hash,
    blockHash: block.hash,
    blockNumber: hex(block.number),
    from: tx.from,
    to: tx.to,
    status: hex(Number(succeeded)),
    gasUsed: hex(gasUsed),
    effectiveGasPrice: hex(price),
    logs,
  };
}

/** Failing a canonical block, one that was reorganised away. */
function find({ chain, blocks, keeps }: Backend, hash: string) {
  for (const block of [...blocks, ...chain.byHash.values()]) {
    const mined = block.mined.find(({ tx }) => tx.hash === hash);
    if (!mined || block.number >= blocks.length) continue;
    return blocks.length - block.number > keeps.index ? undefined : { block, mined };
  }
  return undefined;
}

type At = string | { blockHash: string };
type Range = { fromBlock: string; toBlock: string; topics: string[] };

function blockAt({ chain, blocks, finalNumber }: Backend, at: At) {
  if (typeof at === "object") {
    const block = chain.byHash.get(at.blockHash);
    return block && block.number < blocks.length ? block : undefined;
  }
  return at === "latest" ? blocks.at(-1) : blocks[at === "finalized" ? finalNumber : Number(at)];
}

function stateAt(backend: Backend, at: At) {
  const block = blockAt(backend, at);
  if (!block) throw new Refusal("header not found");
  if (backend.blocks.length - block.number > backend.keeps.state)
    throw new Refusal("missing trie node");
  return block;
}

const METHODS: Record<string, (backend: Backend, ...params: never[]) => unknown> = {
  eth_chainId: () => hex(CHAIN_ID),
  eth_blockNumber: ({ blocks }) => hex(blocks.length - 1),
  eth_getCode: () => "0x60",
  eth_call: () => "0x",
  eth_maxPriorityFeePerGas: () => hex(TIP),
  eth_gasPrice: ({ chain }) => hex(chain.baseFee + TIP),
  eth_estimateGas: (_, { to }: { to: string }) => hex(gasNeeded(to)),
  eth_getTransactionCount: (backend, address: string, at: At) =>
    hex(countOf(stateAt(backend, at), address)),
  eth_getBalance: (backend, _, at: At) => hex(stateAt(backend, at).balance),
  eth_getBlockByNumber(backend, at: At, full: boolean) {
    const block = blockAt(backend, at);
    return block ? header(block, full) : null;
  },
  eth_getBlockReceipts(backend, blockHash: string) {
    const block = blockAt(backend, { blockHash });
    return block ? block.mined.map((mined) => receipt(block, mined)) : null;
  },
  eth_getTransactionReceipt(backend, hash: string) {
    const found = find(backend, hash);
    return found ? receipt(found.block, found.mined) : null;
  },
  eth_getTransactionByHash(backend, hash: string) {
    const found = find(backend, hash);
    return found ? transaction(found.mined) : null;
  },
  eth_sendRawTransaction({ chain }, raw: string) {
    const message = chain.submit(fromHex(raw));
    if (message) throw new Refusal(message);
    return "0x";
  },
  eth_getLogs: ({ blocks }, { fromBlock, toBlock, topics }: Range) =>
    blocks
      .slice(Number(fromBlock), Number(toBlock) + 1)
      .flatMap(({ number, mined }) =>
        mined.flatMap(({ tx, logs }) =>
          logs
            .filter((log) => log.topics[1] === topics[1])
            .map((log) => ({ ...log, blockNumber: hex(number), transactionHash: tx.hash })),
        ),
      ),
};

export function answer(backend: Backend, { method, params }: RpcCall): RpcAnswer {
  try {
    return { result: METHODS[method]!(backend, ...(params as never[])) };
  } catch (error) {
    if (error instanceof Refusal) return { error: { code: -32000, message: error.message } };
    throw error;
  }
}
