import type { RpcAnswer, RpcCall } from "../../../relay/src/eth/rpc.js";
import { fromHex, toHex } from "../../../relay/src/protocol/bytes.js";
import { type Block, type Chain, gasNeeded, type Mined } from "./chain.js";
import { CHAIN_ID } from "./terms.js";

/* The simulated chain's JSON-RPC. */

const hex = (value: number | bigint) => `0x${value.toString(16)}`;
const TIP = 10n;

function header({ number, hash, parentHash, baseFee, mined }: Block) {
  const transactions = mined.map(({ tx }) => tx.hash);
  return { number: hex(number), hash, parentHash, baseFeePerGas: hex(baseFee), transactions };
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
function find(chain: Chain, hash: string) {
  for (const block of [...chain.blocks, ...chain.byHash.values()]) {
    const mined = block.mined.find(({ tx }) => tx.hash === hash);
    if (mined) return { block, mined };
  }
  return undefined;
}

function blockAt(chain: Chain, tag: string) {
  if (tag === "latest") return chain.head;
  return chain.blocks[tag === "finalized" ? chain.finalNumber : Number(tag)];
}

type State = { blockHash: string };
type Range = { fromBlock: string; toBlock: string };

const METHODS: Record<string, (chain: Chain, ...params: never[]) => unknown> = {
  eth_chainId: () => hex(CHAIN_ID),
  eth_getCode: () => "0x60",
  eth_call: () => "0x",
  eth_maxPriorityFeePerGas: () => hex(TIP),
  eth_gasPrice: (chain) => hex(chain.baseFee + TIP),
  eth_estimateGas: (_, { to }: { to: string }) => hex(gasNeeded(to)),
  eth_getTransactionCount: (chain, _, at: State) => hex(chain.byHash.get(at.blockHash)!.nonce),
  eth_getBalance: (chain, _, at: State) => hex(chain.byHash.get(at.blockHash)!.balance),
  eth_getBlockByNumber(chain, tag: string) {
    const block = blockAt(chain, tag);
    return block ? header(block) : null;
  },
  eth_getBlockReceipts(chain, hash: string) {
    const block = chain.byHash.get(hash)!;
    return block.mined.map((mined) => receipt(block, mined));
  },
  eth_getTransactionReceipt(chain, hash: string) {
    const found = find(chain, hash);
    return found ? receipt(found.block, found.mined) : null;
  },
  eth_getTransactionByHash(chain, hash: string) {
    const tx = find(chain, hash)?.mined.tx;
    return tx
      ? { nonce: hex(tx.nonce), to: tx.to, value: hex(tx.value), input: toHex(tx.data) }
      : null;
  },
  eth_getLogs: (chain, { fromBlock, toBlock }: Range) =>
    chain.blocks
      .slice(Number(fromBlock), Number(toBlock) + 1)
      .flatMap(({ number, mined }) =>
        mined.flatMap(({ tx, logs }) =>
          logs.map((log) => ({ ...log, blockNumber: hex(number), transactionHash: tx.hash })),
        ),
      ),
};

export function answer(chain: Chain, { method, params }: RpcCall): RpcAnswer {
  if (method === "eth_sendRawTransaction") {
    const message = chain.submit(fromHex(params[0] as string));
    return message ? { error: { code: -32000, message } } : { result: "0x" };
  }
  return { result: METHODS[method]!(chain, ...(params as never[])) };
}
