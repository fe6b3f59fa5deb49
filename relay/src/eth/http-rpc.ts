import { messageOf } from "../common/errors.js";
import { amountOf, resultOf } from "./answers.js";
import { openHttp, sleep } from "./http.js";
import { isBatchLimit, isRateLimit } from "./node-messages.js";
import {
  NodeError,
  type Post,
  type Rpc,
  type RpcAnswer,
  type RpcCall,
  type RpcFailure,
} from "./rpc.js";

/** A batch this heavy may be refused for its bytes, which a few large calls can bring about. */
const HEAVY_REQUEST_SIZE = 1 << 19;
/** Characters of an error's data: more hex than an answer to a device can carry. */
const MAX_DATA_SIZE = 2048;
const FIRST_PAUSE_MS = 100;
const MAX_PAUSE_MS = 4000;
/** How many refusals for rate in a row make a node count as down. */
const MAX_PAUSES = 6;
/** A node that asks for a longer wait counts as down until then. */
const MAX_RETRY_AFTER_MS = 60_000;
/** How many times each node is tried for one request, if it fails in a way that may pass. */
const ROUNDS = 4;
/** A gateway's trouble can pass for a limit on batches, so longer ones are tried again this often. */
const REQUESTS_BEFORE_GROWING = 16;

export interface HttpRpcOptions {
  urls: readonly string[];
  chainId: bigint;
  batchSize: number;
  timeoutMs: number;
  /** Told of each request, and of each node that fails. Hosts only: a URL may hold a secret. */
  onRequest?(calls: number): void;
  onFailure?(host: string, message: string): void;
}

export class WrongChainError extends NodeError {}

/** A gateway or a connection failed, which says nothing of the request. */
class PassingError extends NodeError {}

/** Retry-After is a number of seconds or a date. Gives 0 if it is neither. */
function waitOf(retryAfter?: string | null): number {
  if (!retryAfter) return 0;
  return (
    (/^\d+$/.test(retryAfter) ? 1000 * Number(retryAfter) : Date.parse(retryAfter) - Date.now()) ||
    0
  );
}

function failureOf(error: unknown): RpcFailure {
  const { code, message, data } = Object(error);
  // PostgreSQL takes no NUL in text, and these words may be stored for the operator.
  const text = typeof message === "string" ? message : JSON.stringify(error);
  const number = typeof code === "object" ? 0 : Number(code) || 0;
  const failure = { code: number, message: text.slice(0, 300).replaceAll("\0", "") };
  return typeof data === "string" ? { ...failure, data: data.slice(0, MAX_DATA_SIZE) } : failure;
}

/** Matches a reply to `count` calls whose ids are their positions. One error may stand for all. */
export function matchAnswers(reply: unknown, count: number): RpcAnswer[] {
  const answers = new Array<RpcAnswer | undefined>(count).fill(undefined);
  let general: RpcFailure | undefined;
  for (const item of Array.isArray(reply) ? reply : [reply]) {
    const { id, result, error } = Object(item);
    const answer = error ? { error: failureOf(error) } : { result };
    if (!error && result === undefined) continue;
    if (Number.isInteger(id) && id >= 0 && id < count) answers[id] = answer;
    general ??= answer.error;
  }
  return answers.map((answer) => {
    if (answer) return answer;
    if (general && (isBatchLimit(general) || isRateLimit(general))) return { error: general };
    // Whatever its words, a single error in reply to a batch is a refusal to take batches that big.
    if (general && count > 1) return { error: { code: 0, message: `batch: ${general.message}` } };
    throw new NodeError(general?.message ?? "the answer is not JSON-RPC");
  });
}

class Endpoint {
  readonly url: URL;
  private readonly post: Post;
  private batchSize: number;
  private checked = false;
  /** Refusals of whole batches in a row, and requests since their size was last put to the test. */
  private refusals = 0;
  private untroubled = 0;
  /** From Retry-After, on the clock of `performance.now`. */
  private opensAt = 0;

  constructor(
    url: string,
    private readonly options: HttpRpcOptions,
    private readonly signal: AbortSignal,
  ) {
    this.url = new URL(url);
    this.post = openHttp(this.url, options.timeoutMs, signal);
    this.batchSize = options.batchSize;
  }

  private async exchange(calls: readonly RpcCall[]): Promise<RpcAnswer[]> {
    this.signal.throwIfAborted();
    const wait = this.opensAt - performance.now();
    if (wait > MAX_RETRY_AFTER_MS)
      throw new NodeError(`it asks for a wait of ${Math.ceil(wait / 1000)} s`);
    if (wait > 0) await sleep(wait, undefined, { signal: this.signal });
    this.options.onRequest?.(calls.length);
    const items = calls.map(({ method, params }, id) => ({ jsonrpc: "2.0", id, method, params }));
    const body = JSON.stringify(items.length === 1 ? items[0] : items);
    const { status, text, retryAfter } = await this.post(body).catch((error) => {
      throw error.code === "ECONNRESET" ? new PassingError(messageOf(error)) : error;
    });
    if (status >= 400) this.opensAt = performance.now() + waitOf(retryAfter);
    if (status === 408 || status > 500) throw new PassingError(`HTTP ${status}`);
    if (status === 429) return calls.map(() => ({ error: { code: 429, message: "rate limit" } }));
    if (status === 413)
      return calls.map(() => ({ error: { code: 413, message: "batch too large" } }));
    let reply: unknown;
    try {
      reply = JSON.parse(text);
    } catch {
      throw new (status === 500 ? PassingError : NodeError)(`HTTP ${status}, and not JSON`);
    }
    return matchAnswers(reply, calls.length);
  }

  /** Asks again, in smaller batches or after a pause, for whatever a limit kept from an answer. */
  private async ask(calls: readonly RpcCall[]): Promise<RpcAnswer[]> {
    const answers: RpcAnswer[] = [];
    if (calls.length > this.batchSize && ++this.untroubled >= REQUESTS_BEFORE_GROWING) {
      [this.batchSize, this.untroubled] = [this.options.batchSize, 0];
    }
    let size = this.batchSize;
    for (let pauses = 0; answers.length < calls.length; ) {
      const chunk = calls.slice(answers.length, answers.length + size);
      const before = answers.length;
      let limit: RpcFailure | undefined;
      for (const answer of await this.exchange(chunk)) {
        const { error } = answer;
        if (error && (isRateLimit(error) || (chunk.length > 1 && isBatchLimit(error)))) {
          limit = error;
          break;
        }
        answers.push(answer);
      }
      if (answers.length > before) pauses = 0;
      if (!limit && chunk.length >= Math.min(calls.length, this.batchSize)) this.refusals = 0;
      if (!limit) continue;
      size = Math.ceil(chunk.length / 2);
      if (!isRateLimit(limit)) {
        // Only a second refusal of a whole batch is about its length, and worth remembering.
        const isLight = JSON.stringify(chunk).length < HEAVY_REQUEST_SIZE;
        if (answers.length === before && isLight && this.refusals++ > 0) this.batchSize = size;
        continue;
      }
      if (pauses >= MAX_PAUSES && size === 1) throw new NodeError(limit.message);
      const pause = Math.min(FIRST_PAUSE_MS * 2 ** pauses++, MAX_PAUSE_MS);
      await sleep(pause, undefined, { signal: this.signal });
    }
    return answers;
  }

  async batch(calls: readonly RpcCall[]): Promise<RpcAnswer[]> {
    try {
      if (!this.checked) {
        const [answer] = await this.ask([{ method: "eth_chainId", params: [] }]);
        const id = amountOf(resultOf(answer, "eth_chainId"), "chain id");
        if (id !== this.options.chainId) {
          throw new WrongChainError(
            `${this.url.host} serves chain ${id}, not ${this.options.chainId}`,
          );
        }
        this.checked = true;
      }
      return await this.ask(calls);
    } catch (error) {
      this.checked = false;
      throw error;
    }
  }
}

/** JSON-RPC over HTTP. It stays with one node until that fails, and learns each node's limits. */
export class HttpRpc implements Rpc {
  private readonly endpoints: Endpoint[];
  private readonly closing = new AbortController();
  private current = 0;

  constructor(private readonly options: HttpRpcOptions) {
    this.endpoints = options.urls.map((url) => new Endpoint(url, options, this.closing.signal));
  }

  rotate(): void {
    this.current = (this.current + 1) % this.endpoints.length;
  }

  /** Throws if any node that answers is on another chain. */
  async checkChain(): Promise<void> {
    const checks = await Promise.allSettled(this.endpoints.map((endpoint) => endpoint.batch([])));
    for (const check of checks) {
      if (check.status === "rejected" && check.reason instanceof WrongChainError)
        throw check.reason;
    }
  }

  async batch(calls: readonly RpcCall[]): Promise<RpcAnswer[]> {
    const faults = new Map<Endpoint, string>();
    // Requests may overlap, so each keeps its own order, and a node that fails is left only once.
    let open = [...this.endpoints.slice(this.current), ...this.endpoints.slice(0, this.current)];
    for (let round = 0; round < ROUNDS && open.length > 0; round++) {
      if (round > 0)
        await sleep(FIRST_PAUSE_MS * 3 ** (round - 1), undefined, { signal: this.closing.signal });
      for (const endpoint of open) {
        try {
          return await endpoint.batch(calls);
        } catch (error) {
          faults.set(endpoint, `${endpoint.url.host}: ${messageOf(error)}`);
          this.options.onFailure?.(endpoint.url.host, messageOf(error));
          if (this.endpoints[this.current] === endpoint) this.rotate();
          if (!(error instanceof PassingError)) open = open.filter((other) => other !== endpoint);
        }
      }
    }
    throw new NodeError([...faults.values()].join("; "));
  }

  close(): void {
    this.closing.abort();
  }
}
