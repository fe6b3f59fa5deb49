// The final part of a chain, as one check sees it.

import type { Block, MinedLog } from "../eth/answers.js";
import { type Blocks, newSearchState, type SearchState, searchLogs } from "../eth/log-search.js";
import type { ChainNode, Finality } from "../eth/node.js";
import { type BlockStamp, firstBlockFrom, lastFinalBlock, stampBlocks } from "../eth/past.js";
import type { Hex } from "../protocol/bytes.js";

export interface Progress {
  /** Such as "Searching for commitments". */
  stage: string;
  done: number;
  /** Unknown while files are read. */
  total?: number;
}

/** What nodes have shown so far, as plain data that starts as `{}`. It is believed as they are. */
export type Checkpoint = Record<
  string,
  { searches: Record<string, SearchState>; blocks: Record<number, BlockStamp> }
>;

export interface ViewOptions {
  node: ChainNode;
  chainId: bigint;
  contracts: Hex[];
  finality: Finality;
  /** Where searches start. They go further back unless that is shown to be needless. */
  fromBlock?: number;
  checkpoint?: Checkpoint;
  onProgress?(progress: Progress): void;
}

export class ChainView {
  private readonly known: Checkpoint[string];
  private readonly found = new Map<string, Promise<MinedLog[]>>();

  private constructor(
    private readonly options: ViewOptions,
    readonly final: Block,
  ) {
    const { checkpoint = {}, chainId, finality } = options;
    const key = `${chainId} ${finality}`;
    this.known = checkpoint[key] ?? { searches: {}, blocks: {} };
    checkpoint[key] = this.known;
  }

  static async open(options: ViewOptions): Promise<ChainView> {
    return new ChainView(options, await lastFinalBlock(options.node, options.finality));
  }

  get chainId(): bigint {
    return this.options.chainId;
  }

  firstBlockFrom(time: number): Promise<number> {
    return firstBlockFrom(this.options.node, time, this.final.number);
  }

  /** Every such event that the account caused in these final blocks, or in any, oldest first. */
  logs(what: string, event: Hex, account: Hex, within?: Blocks): Promise<MinedLog[]> {
    const key = [event, account, within].join(" ");
    const logs = this.found.get(key) ?? this.search(what, event, account, within);
    this.found.set(key, logs);
    return logs;
  }

  private search(what: string, event: Hex, account: Hex, within?: Blocks): Promise<MinedLog[]> {
    const { node, contracts, fromBlock = 0, onProgress } = this.options;
    const [earliest, lastBlock] = within ?? [0, this.final.number];
    const firstBlock = Math.max(fromBlock, earliest);
    const key = [event, account, earliest, ...contracts].join(" ");
    const state = this.known.searches[key] ?? newSearchState(earliest);
    this.known.searches[key] = state;
    const query = { contracts, event, account, firstBlock, lastBlock };
    return searchLogs(node, query, state, (pass, block) => {
      const stage = pass === 1 ? `Searching for ${what}` : `Checking that no ${what} were left out`;
      const start = pass === 1 ? firstBlock : 0;
      onProgress?.({ stage, done: block - start, total: lastBlock - start });
    });
  }

  /** Holds at least these final blocks, by number. */
  async blocks(numbers: number[]): Promise<Record<number, BlockStamp>> {
    const { node, onProgress } = this.options;
    await stampBlocks(node, numbers, this.known.blocks, (done, total) =>
      onProgress?.({ stage: "Reading blocks", done, total }),
    );
    return this.known.blocks;
  }

  /** Not every node gives a log its block's time. */
  async dated(logs: MinedLog[]): Promise<MinedLog[]> {
    const lacking = logs.filter(({ time }) => !time);
    const blocks = await this.blocks(lacking.map(({ blockNumber }) => blockNumber));
    for (const log of lacking) log.time = (blocks[log.blockNumber] as BlockStamp).time;
    return logs;
  }
}
