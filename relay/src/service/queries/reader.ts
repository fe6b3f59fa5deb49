import type { QuerySettings } from "../../domain/query-limiter.js";
import type { Settings } from "../../domain/settings.js";
import type { ChainNode } from "../../eth/node.js";
import { balanceIn, type CallResult, callIn, finalBlock } from "../../eth/state.js";
import { type Hex, NO_BYTES } from "../../protocol/bytes.js";
import { type Answer, type Query, QueryStatus } from "../../protocol/query.js";
import type { Block } from "../../store/chain-state.js";

/** A hosted node is many backends, and the next may have the block that this one lacks. */
const ATTEMPTS = 3;
const PAUSE_MS = 200;

interface Options {
  node: ChainNode;
  settings: Pick<Settings, "finality" | "pollMs">;
  limits: Pick<QuerySettings, "gas">;
  sleep(ms: number): Promise<void>;
}

function fit(found: CallResult, room: number): Omit<Answer, "blockNumber"> {
  if (found.end === "reverted") {
    return { status: QueryStatus.reverted, result: found.data.subarray(0, room) };
  }
  if (found.end === "returned" && found.data.length <= room) {
    return { status: QueryStatus.returned, result: found.data };
  }
  return { status: QueryStatus.tooLarge, result: NO_BYTES };
}

/** Puts queries to the node, in the latest block that is known to be final. */
export class StateReader {
  private latest: Block | undefined;
  private look: Promise<void> | undefined;
  private lookedAt = -Infinity;

  constructor(private readonly options: Options) {}

  /** `followed` is the engine's final block, which an idle engine is slow to move. */
  async read(device: Hex, query: Query, followed: Block): Promise<Answer> {
    const { node, sleep } = this.options;
    const block = await this.newestFinal(followed);
    for (let attempt = 1; ; attempt++) {
      try {
        const found = await this.ask(device, query, block.hash);
        return { blockNumber: block.number, ...fit(found, query.room) };
      } catch (error) {
        if (attempt === ATTEMPTS) throw error;
      }
      node.rpc.rotate?.();
      await sleep(PAUSE_MS);
    }
  }

  private async ask(from: Hex, { to, data }: Query, blockHash: Hex): Promise<CallResult> {
    const { node, limits } = this.options;
    if (to) return callIn(node, blockHash, { from, to, data, gas: limits.gas });
    return { end: "returned", data: await balanceIn(node, blockHash, from) };
  }

  /** It never goes back, whichever backend answers. */
  private async newestFinal(followed: Block): Promise<Block> {
    if (performance.now() - this.lookedAt >= this.options.settings.pollMs) {
      this.lookedAt = performance.now();
      this.look = this.lookAgain();
    }
    await this.look;
    return this.latest && this.latest.number > followed.number ? this.latest : followed;
  }

  private async lookAgain(): Promise<void> {
    const { node, settings } = this.options;
    // A block that is known already will do.
    const found = await finalBlock(node, settings.finality).catch(() => undefined);
    if (found && found.number >= (this.latest?.number ?? 0)) {
      this.latest = { number: found.number, hash: found.hash };
    }
  }
}
