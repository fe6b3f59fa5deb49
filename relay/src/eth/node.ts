import { UserError } from "../common/errors.js";
import { type Buffer, type Hex, toHex } from "../protocol/bytes.js";
import { COMMITTED_TOPIC } from "../protocol/commitment.js";
import type { Transaction } from "../protocol/transaction.js";
import {
  amountOf,
  type Block,
  type BlockHeader,
  type CommittedEvent,
  listOf,
  numberOf,
  objectOf,
  type Receipt,
  readBlock,
  readEvent,
  readHeader,
  readMinedLogs,
  readReceipt,
  readTransaction,
  resultOf,
} from "./answers.js";
import { HttpRpc } from "./http-rpc.js";
import { NodeError, type Rpc, type RpcAnswer, type RpcCall, type RpcFailure } from "./rpc.js";

export interface Probe {
  count: number;
  balance: bigint;
}

export interface PastEvent extends CommittedEvent {
  blockNumber: number;
  hash: Hex;
}

export type GasQuestion = Partial<
  Pick<Transaction, "from" | "to" | "value" | "data" | "accessList" | "authorisations"> & {
    /** The node gives up past this much gas. */
    gasCap: number;
  }
>;

export const quantity = (value: number | bigint): Hex => `0x${value.toString(16)}`;
export const addressTopic = (address: Hex): Hex => `0x${address.slice(2).padStart(64, "0")}`;

/** The node's `finalized` tag, or how many blocks must follow. */
export type Finality = "finalized" | number;

type LogQuery = { address: readonly Hex[]; topics: Hex[] };

function logFilter(query: LogQuery, from: number, to: number): object {
  return { ...query, fromBlock: quantity(from), toBlock: quantity(to) };
}

const NODE_IS_BEHIND: RpcFailure = { code: 0, message: "the node is behind; try again" };

/** Fewer than one in this many of a block's transactions, and their receipts are asked for singly. */
const BLOCK_RECEIPTS_SHARE = 4;

const headerCall = (block: number | string, full = false): RpcCall => ({
  method: "eth_getBlockByNumber",
  params: [typeof block === "number" ? quantity(block) : block, full],
});

export function estimateCall(tx: GasQuestion): RpcCall {
  const { from, to, value = 0n, data, accessList = [], authorisations = [] } = tx;
  const request: Record<string, unknown> = { from, to, value: quantity(value) };
  if (tx.gasCap) request.gas = quantity(tx.gasCap);
  if (data) request.data = toHex(data);
  if (accessList.length > 0) {
    request.accessList = accessList.map(({ address, keys }) => ({ address, storageKeys: keys }));
  }
  if (authorisations.length > 0) {
    request.authorizationList = authorisations.map(({ address, ...numbers }) => ({
      address,
      ...Object.fromEntries(Object.entries(numbers).map(([name, n]) => [name, quantity(n)])),
    }));
  }
  return { method: "eth_estimateGas", params: [request] };
}

/** The one client of a node. It checks each answer, and throws a NodeError if it cannot be right. */
export class ChainNode {
  /** The most blocks that this node is thought to search for logs at once. */
  private logRange = Number.MAX_SAFE_INTEGER;

  constructor(readonly rpc: Rpc) {}

  private async batch(calls: RpcCall[]): Promise<RpcAnswer[]> {
    return calls.length > 0 ? this.rpc.batch(calls) : [];
  }

  private async results(calls: RpcCall[]): Promise<unknown[]> {
    const answers = await this.batch(calls);
    return calls.map(({ method }, i) => resultOf(answers[i], method));
  }

  /** One call. `read`, one of the readers in answers.ts, checks its result. */
  async ask<T>(read: (value: unknown, name: string) => T, method: string, ...params: unknown[]) {
    const [result] = await this.results([{ method, params }]);
    return read(result, `result of ${method}`);
  }

  async block(at: number | "finalized"): Promise<Block | undefined> {
    return readBlock((await this.results([headerCall(at)]))[0]);
  }

  async headers(blocks: readonly (number | "latest")[]): Promise<BlockHeader[]> {
    return (await this.results(blocks.map((at) => headerCall(at)))).map(readHeader);
  }

  async header(block: number | "latest"): Promise<BlockHeader> {
    return (await this.headers([block]))[0] as BlockHeader;
  }

  async finalisedAndLatest(): Promise<[BlockHeader, BlockHeader]> {
    const [finalised, latest] = await this.batch([headerCall("finalized"), headerCall("latest")]);
    const head = readHeader(resultOf(latest, "eth_getBlockByNumber"));
    if (!finalised?.result) {
      throw new NodeError(
        "the node names no finalized block; if it never does, set chain.finality to a depth",
      );
    }
    return [readHeader(finalised.result), head];
  }

  /** Undefined for each call that fails or gives null. Neither shows that a thing does not exist. */
  private async found(calls: RpcCall[]): Promise<unknown[]> {
    return (await this.batch(calls)).map(({ result }) => result ?? undefined);
  }

  /** These blocks, up to the first that the node lacks. */
  async leadingHeaders(numbers: readonly number[]): Promise<BlockHeader[]> {
    const results = await this.found(numbers.map((number) => headerCall(number)));
    const missing = results.indexOf(undefined);
    return results.slice(0, missing < 0 ? undefined : missing).map(readHeader);
  }

  /**
   * Those of these blocks that the node has and holds to be final. Both are asked in one request,
   * so that a backend which is behind, and on a dropped fork, gives itself away.
   */
  async finalHeaders(numbers: readonly number[], finality: Finality) {
    const [tag, depth] = finality === "finalized" ? [finality, 0] : ["latest", finality];
    const [mark, ...results] = await this.found([tag, ...numbers].map((at) => headerCall(at)));
    const last = mark ? Math.max(0, readHeader(mark).number - depth) : -1;
    const headers = results.filter(Boolean).map(readHeader);
    return new Map(headers.filter(({ number }) => number <= last).map((h) => [h.number, h]));
  }

  /** Those that the node has. Each may be of a block that the chain has since dropped. */
  async receipts(hashes: readonly Hex[]): Promise<Receipt[]> {
    const calls = hashes.map((hash) => ({ method: "eth_getTransactionReceipt", params: [hash] }));
    return (await this.found(calls)).filter(Boolean).map(readReceipt);
  }

  /**
   * The receipts of some of a block's transactions, in order, as far as the node gives them. It
   * asks in the cheaper of two ways, and then in the other: many nodes allow only one.
   */
  async receiptsIn(block: BlockHeader, hashes: readonly Hex[]): Promise<Receipt[]> {
    const found = new Map<Hex, Receipt>();
    const singly = () => this.receipts(hashes.filter((hash) => !found.has(hash)));
    const together = async () => {
      const [list] = await this.found([{ method: "eth_getBlockReceipts", params: [block.hash] }]);
      return Array.isArray(list) ? list.map(readReceipt) : [];
    };
    const isMost = hashes.length * BLOCK_RECEIPTS_SHARE >= block.transactions.length;
    for (const ask of isMost ? [together, singly] : [singly, together]) {
      if (hashes.every((hash) => found.has(hash))) break;
      for (const receipt of await ask()) {
        if (receipt.blockHash === block.hash) found.set(receipt.hash, receipt);
      }
    }
    return hashes.flatMap((hash) => found.get(hash) ?? []);
  }

  /** Leaves out any that a node still serves from a block that was reorganised away. */
  async canonicalReceipts(hashes: readonly Hex[]): Promise<Receipt[]> {
    const receipts = await this.receipts(hashes);
    const headers = await this.headers(receipts.map((receipt) => receipt.blockNumber));
    return receipts.filter((receipt, i) => receipt.blockHash === headers[i]?.hash);
  }

  /** What one account sent in each of these blocks, read from the blocks themselves. */
  async sentIn(address: Hex, numbers: readonly number[]) {
    const blocks = await this.results(numbers.map((number) => headerCall(number, true)));
    return blocks.map((block) => {
      const header = readHeader(block);
      const all = listOf(header.transactions, "transactions").map((tx) =>
        objectOf(tx, "transaction"),
      );
      const sent = all.filter(({ from }) => `${from}`.toLowerCase() === address);
      const hasAuthorisations = all.some(({ type }) => type === "0x4");
      return { header, sent: sent.map(readTransaction), hasAuthorisations };
    });
  }

  /** An account's transaction count after a block. Undefined if the node has no state for it. */
  async countAt(address: Hex, block: number): Promise<number | undefined> {
    const params = [address, quantity(block)];
    const [count] = await this.found([{ method: "eth_getTransactionCount", params }]);
    return count === undefined ? undefined : numberOf(count, "transaction count");
  }

  /** By hash (EIP-1898), so that neither a reorg nor a lagging node can answer for another block. */
  async probe(addresses: readonly Hex[], blockHash: Hex): Promise<Probe[]> {
    const results = await this.results(
      addresses.flatMap((address) => [
        { method: "eth_getTransactionCount", params: [address, { blockHash }] },
        { method: "eth_getBalance", params: [address, { blockHash }] },
      ]),
    );
    return addresses.map((_, i) => ({
      count: numberOf(results[2 * i], "transaction count"),
      balance: amountOf(results[2 * i + 1], "balance"),
    }));
  }

  async submit(raws: readonly Buffer[]): Promise<(RpcFailure | undefined)[]> {
    const calls = raws.map((raw) => ({ method: "eth_sendRawTransaction", params: [toHex(raw)] }));
    return (await this.batch(calls)).map((answer) => answer.error);
  }

  /** An answer from a backend that lacks block `head` says nothing of the call, and is a failure. */
  async estimate(questions: readonly GasQuestion[], head = 0): Promise<(number | RpcFailure)[]> {
    if (questions.length === 0) return [];
    const calls = [{ method: "eth_blockNumber", params: [] }, ...questions.map(estimateCall)];
    const [height, ...answers] = await this.batch(calls);
    const isBehind = head > 0 && !(Number(height?.result) >= head);
    return answers.map(({ result, error }) =>
      isBehind ? NODE_IS_BEHIND : (error ?? numberOf(result, "gas estimate")),
    );
  }

  /** A device's events in final blocks `from` to `until`, which is `to` or as near as the node allows. */
  async events(
    device: Hex,
    contracts: readonly Hex[],
    from: number,
    to: number,
  ): Promise<{ events: PastEvent[]; until: number }> {
    const topics = [COMMITTED_TOPIC, addressTopic(device)];
    for (let range = Math.min(this.logRange, to - from + 1); ; range = Math.floor(range / 4)) {
      const until = from + range - 1;
      const filter = logFilter({ address: contracts, topics }, from, until);
      const [header, logs] = await this.batch([
        headerCall(until),
        { method: "eth_getLogs", params: [filter] },
      ]).catch((error) => {
        // The search may have timed out, or had too large an answer.
        this.logRange = Math.ceil(range / 4);
        throw error;
      });
      // Some nodes say "no logs" of blocks that they do not have yet.
      readHeader(resultOf(header, "eth_getBlockByNumber"));
      if (logs?.error && range >= 4) continue;
      const events = readMinedLogs(resultOf(logs, "eth_getLogs")).flatMap((log) => {
        const event = readEvent(log);
        return event ? [{ ...event, blockNumber: log.blockNumber, hash: log.transactionHash }] : [];
      });
      if (until < to) this.logRange = 2 * range;
      return { events, until };
    }
  }
}

/** Opens a node. Its first answer must show that it serves the chain that the user named. */
export function connect(url: string, chainId: bigint): ChainNode {
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) {
    throw new UserError("a node's URL starts with http:// or https://");
  }
  return new ChainNode(new HttpRpc({ urls: [url], chainId, batchSize: 1, timeoutMs: 60_000 }));
}
