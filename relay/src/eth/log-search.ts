// Finds every log that one account caused, and shows that none was left out.
// docs/auditors/nodes.md gives the argument.

import pMap from "p-map";
import type { Hex } from "../protocol/bytes.js";
import { hexOf, type MinedLog, numberOf, objectOf, readMinedLogs } from "./answers.js";
import { addressTopic, type ChainNode, quantity } from "./node.js";
import {
  blockAt,
  CONCURRENCY,
  hasEmptyBloom,
  logsOfBlock,
  readReceipts,
  unlessRefused,
} from "./past.js";
import { NodeError } from "./rpc.js";

/** Nodes cap a query's blocks or its results, each in its own words; this bounds our memory. */
const FIRST_SPAN = 1_000_000;
const SUCCESSES_BEFORE_GROWING = 16;
/** After this many blocks with no log, halving by transaction count is the quicker way. */
const SHORT_WALK = 16;

/** Logs of these contracts whose topics are the event, and then the account that called. */
export interface LogQuery {
  contracts: Hex[];
  event: Hex;
  account: Hex;
  /** Where they are expected to begin. Earlier blocks are searched unless shown to hold none. */
  firstBlock: number;
  /** A final block. */
  lastBlock: number;
}

/** First and last block, both included. */
export type Blocks = [number, number];

/** What a search has learnt so far. It is plain data, so that another run can go on from it. */
export interface SearchState {
  /** By block number. */
  logs: Record<number, MinedLog[]>;
  /** Blocks of which `logs` is shown to lack nothing. */
  whole: Blocks[];
  /** The first block that the first pass has not asked about. */
  next: number;
}

/** A search from this state does not look before `firstBlock`, whatever may lie there. */
export const newSearchState = (firstBlock = 0): SearchState => ({
  logs: {},
  whole: firstBlock > 0 ? [[0, firstBlock - 1]] : [],
  next: firstBlock,
});

function gapsIn(whole: Blocks[], lastBlock: number): Blocks[] {
  const gaps: Blocks[] = [];
  let next = 0;
  for (const [from, to] of whole.toSorted((a, b) => a[0] - b[0])) {
    if (from > lastBlock) break;
    if (from > next) gaps.push([next, from - 1]);
    next = Math.max(next, to + 1);
  }
  return next <= lastBlock ? [...gaps, [next, lastBlock]] : gaps;
}

/** The log least likely to bring many like it into a search. It needs the two topics that we filter on. */
function witnessAmong(logs: MinedLog[]): MinedLog | undefined {
  const counts = new Map<Hex, number>();
  for (const { address } of logs) counts.set(address, (counts.get(address) ?? 0) + 1);
  const rarity = ({ address }: MinedLog) => counts.get(address) as number;
  return logs.filter(({ topics }) => topics.length >= 2).sort((a, b) => rarity(a) - rarity(b))[0];
}

class Search {
  private span = FIRST_SPAN;
  private successes = 0;
  /** Whether the account has no code, so that each of its logs needs a transaction of its own. */
  private isPlain = false;
  private readonly witnesses = new Map<number, MinedLog>();
  private readonly counts = new Map<number, number | undefined>();

  constructor(
    private readonly node: ChainNode,
    private readonly query: LogQuery,
    private readonly state: SearchState,
    private readonly onBlock: (pass: 1 | 2, block: number) => void,
  ) {}

  async run(): Promise<MinedLog[]> {
    await this.scan();
    await this.closeByNonces();
    const gaps = () => gapsIn(this.state.whole, this.query.lastBlock);
    if (gaps()[0]?.[0] === 0) await this.closeBeforeDeployment();
    if (gaps().length > 0) await this.checkBlooms();
    for (const [from, to] of gaps()) await this.close(from, to);
    return this.found();
  }

  private found(): MinedLog[] {
    const all = Object.values(this.state.logs).flat();
    return all.filter(({ blockNumber }) => blockNumber <= this.query.lastBlock);
  }

  /** Takes one answer, which holds all the logs of each block that it has any of. */
  private keep(answer: MinedLog[], whole: Blocks): void {
    const { contracts, event, account } = this.query;
    const caller = addressTopic(account);
    const blocks: SearchState["logs"] = {};
    for (const log of answer) {
      const { address, topics, blockNumber } = log;
      if (!contracts.includes(address) || topics[0] !== event || topics[1] !== caller) continue;
      if (!blocks[blockNumber]?.push(log)) blocks[blockNumber] = [log];
    }
    Object.assign(this.state.logs, blocks);
    const last = this.state.whole.at(-1);
    if (last && whole[0] <= last[1] + 1 && whole[1] >= last[0] - 1) {
      [last[0], last[1]] = [Math.min(last[0], whole[0]), Math.max(last[1], whole[1])];
    } else {
      this.state.whole.push(whole);
    }
  }

  /** One backend gives the answer, so it has every block from the first log in it to the last. */
  private async ask([from, to]: Blocks, witnesses: MinedLog[] = []): Promise<MinedLog[]> {
    const { contracts, event, account } = this.query;
    const either = (own: Hex, i: number) =>
      witnesses.length > 0 ? [...new Set([own, ...witnesses.map(({ topics }) => topics[i])])] : own;
    const filter = {
      address: [...new Set([...contracts, ...witnesses.map(({ address }) => address)])],
      topics: [event, addressTopic(account)].map(either),
      ...{ fromBlock: quantity(from), toBlock: quantity(to) },
    };
    try {
      const logs = await this.node.ask(readMinedLogs, "eth_getLogs", filter);
      const [first, last] = [logs[0], logs.at(-1)];
      if (first && last) this.keep(logs, [first.blockNumber, last.blockNumber]);
      if (++this.successes % SUCCESSES_BEFORE_GROWING === 0) {
        this.span = Math.min(2 * this.span, FIRST_SPAN);
      }
      return logs;
    } catch (error) {
      [this.span, this.successes] = [Math.ceil((to - from + 1) / 2), 0];
      throw error;
    }
  }

  /** The first pass, in as many queries as the node's limits call for. */
  private async scan(): Promise<void> {
    const { state, query } = this;
    for (state.next = Math.max(state.next, query.firstBlock); state.next <= query.lastBlock; ) {
      const to = Math.min(state.next + this.span - 1, query.lastBlock);
      try {
        await this.ask([state.next, to]);
        state.next = to + 1;
        this.onBlock(1, to);
      } catch (error) {
        if (state.next === to) throw error;
        // This throws if the node is down, which no smaller range would mend.
        await this.node.ask(numberOf, "eth_blockNumber");
      }
    }
  }

  /** By hash, so that a backend that lacks the block must refuse. Most keep only recent state. */
  private async countAt(number: number): Promise<number | undefined> {
    if (number < 0) return 0;
    if (this.counts.has(number)) return this.counts.get(number);
    const { hash: blockHash } = await blockAt(this.node, number);
    const count = await this.node
      .ask(numberOf, "eth_getTransactionCount", this.query.account, { blockHash })
      .catch(unlessRefused);
    this.counts.set(number, count);
    return count;
  }

  private async codeAt(address: Hex, number: number): Promise<Hex | undefined> {
    const { hash: blockHash } = await blockAt(this.node, number);
    return this.node.ask(hexOf, "eth_getCode", address, { blockHash }).catch(unlessRefused);
  }

  /** At least as many transactions as the account had sent by the last block, if it is plain. */
  private async lastCount(): Promise<number | undefined> {
    const { account, lastBlock } = this.query;
    let at = lastBlock;
    if ((await this.countAt(at)) === undefined) {
      at = Math.max(at, await this.node.ask(numberOf, "eth_blockNumber"));
    }
    this.isPlain = (await this.codeAt(account, at)) === "0x";
    return this.isPlain ? this.countAt(at) : undefined;
  }

  private async nonceOf({ transactionHash }: MinedLog): Promise<number | undefined> {
    const read = (value: unknown) => {
      const { from, nonce } = objectOf(value, "transaction");
      return hexOf(from, "sender") === this.query.account ? numberOf(nonce, "nonce") : undefined;
    };
    return this.node.ask(read, "eth_getTransactionByHash", transactionHash).catch(unlessRefused);
  }

  /** Wherever the transactions found have consecutive nonces, no other lies between them. */
  private async closeByNonces(): Promise<void> {
    const count = await this.lastCount();
    if (!this.isPlain) return;
    const { lastBlock } = this.query;
    const sent = [...new Map(this.found().map((log) => [log.transactionHash, log])).values()];
    const gaps = gapsIn(this.state.whole, lastBlock);
    const blockOf = (i: number) => (i < 0 ? 0 : (sent[i]?.blockNumber ?? lastBlock));

    const close = async (i: number, j: number, low?: number, high?: number): Promise<void> => {
      const [from, to] = [blockOf(i), blockOf(j)];
      if (!gaps.some((gap) => gap[0] <= to && gap[1] >= from)) return;
      if (low !== undefined && high === low + j - i) return this.keep([], [from, to]);
      if (j - i < 2) return;
      const middle = (i + j) >> 1;
      const nonce = await this.nonceOf(sent[middle] as MinedLog);
      await close(i, middle, low, nonce);
      await close(middle, j, nonce, high);
    };
    await close(-1, sent.length, -1, count);
  }

  /** Nothing lies before the first block if no contract was there yet. */
  private async closeBeforeDeployment(): Promise<void> {
    const { contracts, firstBlock, lastBlock } = this.query;
    if (firstBlock === 0 || firstBlock > lastBlock) return;
    const { hash } = await blockAt(this.node, firstBlock);
    const receipts = await this.node
      .ask(readReceipts, "eth_getBlockReceipts", hash)
      .catch(unlessRefused);
    const created = receipts?.map(({ contractAddress }) => `${contractAddress}`.toLowerCase());
    for (const contract of contracts) {
      if (created?.includes(contract)) continue;
      if ((await this.codeAt(contract, firstBlock - 1)) !== "0x") return;
    }
    this.keep([], [0, firstBlock - 1]);
  }

  /** Some chains leave every bloom empty. */
  private async checkBlooms(): Promise<void> {
    const [log] = this.found();
    if (log && hasEmptyBloom(await blockAt(this.node, log.blockNumber))) {
      throw new NodeError("this chain's headers have no bloom, to show that no log was left out");
    }
  }

  /** Reads one block whole. */
  private async witnessIn(number: number): Promise<MinedLog | undefined> {
    if (this.witnesses.has(number)) return this.witnesses.get(number);
    const logs = await logsOfBlock(this.node, await blockAt(this.node, number));
    this.keep(logs, [number, number]);
    const witness = witnessAmong(logs);
    if (witness) this.witnesses.set(number, witness);
    return witness;
  }

  /** Reads up to `limit` blocks whole, and returns the first with a witness, or else the next. */
  private async walk(start: number, step: 1 | -1, limit: number): Promise<number> {
    for (let done = 0; done < limit; ) {
      const length = Math.min(done || 1, CONCURRENCY, limit - done);
      const numbers = Array.from({ length }, (_, i) => start + step * (done + i));
      const found = await pMap(numbers, (number) => this.witnessIn(number));
      const number = numbers[found.findIndex(Boolean)];
      if (number !== undefined) return number;
      done += length;
      this.onBlock(2, numbers[0] as number);
    }
    return start + step * limit;
  }

  /**
   * The second pass. A witness is anyone's log, added to the filter: an answer that holds one from
   * each end of the range came from a backend that has all of it.
   */
  private async close(from: number, to: number): Promise<void> {
    this.onBlock(2, from);
    const count = this.isPlain ? await this.countAt(to) : undefined;
    const before = count ? await this.countAt(from - 1) : count;
    if (before !== undefined && before === count) return this.keep([], [from, to]);

    const limit = before === undefined ? Infinity : SHORT_WALK;
    const first = await this.walk(from, 1, Math.min(limit, to - from + 1));
    if (first > to) return;
    const last = await this.walk(to, -1, Math.min(limit, to - first + 1));
    if (last < first) return;

    const ends = [first, last].flatMap((number) => this.witnesses.get(number) ?? []);
    if (ends.length === 2 && last - first < 2) return;
    if (ends.length === 2 && last - first < this.span) {
      const logs = await this.ask([first, last], ends).catch(unlessRefused);
      if (logs?.[0]?.blockNumber === first && logs.at(-1)?.blockNumber === last) return;
    }
    const middle = (first + last) >> 1;
    await this.close(first, middle);
    // Halves that share a witness cost one block less.
    await this.close(middle > first && this.witnesses.has(middle) ? middle : middle + 1, last);
  }
}

/** In the chain's order. Throws a NodeError unless it can show that these are all. */
export const searchLogs = (
  node: ChainNode,
  query: LogQuery,
  state = newSearchState(),
  onBlock: (pass: 1 | 2, block: number) => void = () => {},
): Promise<MinedLog[]> => new Search(node, query, state, onBlock).run();
