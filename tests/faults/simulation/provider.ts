import type { RpcAnswer, RpcCall } from "../../../relay/src/eth/rpc.js";
import type { Chain } from "./chain.js";
import { answer, type Backend } from "./node.js";
import type { Random } from "./random.js";

const PASSING_ERRORS = [
  { code: -32603, message: "internal error" },
  { code: -32000, message: "header not found" },
  { code: -32000, message: "transaction indexing is in progress" },
  { code: -32002, message: "upstream went away" },
];
const NULLABLE = /^eth_get(BlockBy|BlockReceipts|TransactionReceipt|TransactionByHash)/;
const PAST_BACKENDS = 6;

const CALM = { lagging: 0, nulls: 0, emptyLists: 0, errors: 0, rateLimits: 0 };

/** A hosted node: a gateway that sends each request to one of several backends. */
export class Provider {
  /** The chance of each passing fault. */
  chances = { ...CALM };
  /** For how many blocks the backends keep state, and their index of transactions. These last. */
  keeps = { state: Infinity, index: Infinity };
  hasBlockReceipts = true;
  /** The chain as it was, forks that have since been dropped included. */
  private readonly past: Pick<Backend, "blocks" | "finalNumber">[] = [];

  constructor(
    private readonly chain: Chain,
    private readonly random: Random,
  ) {}

  calm() {
    this.chances = { ...CALM };
  }

  private happens(fault: keyof typeof CALM) {
    return this.chances[fault] > 0 && this.random.chance(this.chances[fault]);
  }

  private backend(): Backend {
    const { blocks, finalNumber, head } = this.chain;
    if (this.past.at(-1)?.blocks.at(-1) !== head)
      this.past.push({ blocks: [...blocks], finalNumber });
    if (this.past.length > PAST_BACKENDS) this.past.shift();
    const view = this.happens("lagging") ? this.random.pick(this.past) : { blocks, finalNumber };
    return { ...view, chain: this.chain, keeps: this.keeps };
  }

  private answer(backend: Backend, call: RpcCall): RpcAnswer {
    const { method } = call;
    if (method === "eth_getBlockReceipts" && !this.hasBlockReceipts) {
      return { error: { code: -32001, message: "rpc method is not whitelisted" } };
    }
    // First, as a transaction may reach the pool though its answer is lost.
    const honest = answer(backend, call);
    if (this.happens("errors")) return { error: this.random.pick(PASSING_ERRORS) };
    if (NULLABLE.test(method) && this.happens("nulls")) return { result: null };
    return Array.isArray(honest.result) && this.happens("emptyLists") ? { result: [] } : honest;
  }

  batch(calls: readonly RpcCall[]): RpcAnswer[] {
    const backend = this.backend();
    const served = this.happens("rateLimits") ? this.random.between(0, calls.length) : Infinity;
    return calls.map((call, i) =>
      i < served ? this.answer(backend, call) : { error: { code: 429, message: "rate limit" } },
    );
  }
}
