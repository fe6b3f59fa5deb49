import { messageOf } from "../../common/errors.js";
import { lacksNode } from "../../domain/context.js";
import { QueryLimiter, type QuerySettings } from "../../domain/query-limiter.js";
import type { ChainNode } from "../../eth/node.js";
import { type Hex, MalformedError, NO_BYTES } from "../../protocol/bytes.js";
import { nameOf } from "../../protocol/codes.js";
import { encodeDownlink } from "../../protocol/downlink.js";
import {
  type Answer,
  decodeQuery,
  encodeAnswer,
  isAnswerTo,
  isQuery,
  type Query,
  QueryStatus,
} from "../../protocol/query.js";
import { readChain } from "../../store/chain-state.js";
import { findEnrolment, policiesAfter } from "../../store/enrolment.js";
import type { Inbound } from "../ingest/messages.js";
import type { EngineOptions } from "../options.js";
import { StateReader } from "./reader.js";

/** Each may hold a connection to the node. */
const MAX_UNDER_WAY = 256;
const WARNING_GAP_MS = 60_000;

const REFUSED: Answer = { blockNumber: 0, status: QueryStatus.refused, result: NO_BYTES };

export interface AnswererOptions
  extends Pick<EngineOptions, "store" | "key" | "formerKey" | "settings" | "publish" | "log"> {
  /** Not the engine's, so that a call which hangs or fails cannot move the engine off its node. */
  node: ChainNode;
  limits: QuerySettings;
  sleep(ms: number): Promise<void>;
  onResult(result: string): void;
  /** What waits for a device that hears only replies. */
  heldFor(device: Hex): readonly Buffer[];
}

/** Answers queries beside the engine. It stores nothing: a device repeats its query until it hears. */
export class Answerer {
  private readonly underWay = new Map<Hex, Promise<void>>();
  private readonly limiter: QueryLimiter;
  private readonly reader: StateReader;
  private warnedAt = -Infinity;
  private closed = false;

  constructor(private readonly options: AnswererOptions) {
    this.limiter = new QueryLimiter(options.limits);
    this.reader = new StateReader(options);
  }

  /** Starts on the queries in a group of messages, and returns the others. */
  take(group: Inbound[]): Inbound[] {
    return group.filter(({ device, payload }) => {
      if (!isQuery(payload)) return true;
      // A device has one query at a time, so this is a repeat, or will come again.
      if (this.underWay.has(device) || this.closed) return false;
      const work = this.serve(device, payload)
        .catch((error) => this.warn(error))
        .finally(() => this.underWay.delete(device));
      this.underWay.set(device, work);
      return false;
    });
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all(this.underWay.values());
  }

  private async serve(device: Hex, payload: Uint8Array): Promise<void> {
    const { key, formerKey, settings, publish, onResult, heldFor } = this.options;
    const query = decodeQuery(payload);
    // This repeat collects the answer. A second one would cross a slow link for nothing.
    if (heldFor(device).some((message) => isAnswerTo(query, message))) return;
    const failed = (error: unknown) => {
      this.warn(error);
      return "failed";
    };
    const refusal = await this.admit(device).catch(failed);
    const named = [key, formerKey].find((each) => each?.address.startsWith(query.relay));
    if (!named) return onResult("wrongRelay");

    const found = refusal ?? (await this.find(device, query).catch(failed));
    onResult(typeof found === "string" ? found : nameOf(QueryStatus, found.status));
    const answer = typeof found === "string" ? REFUSED : found;
    publish(device, encodeAnswer(named, { chainId: settings.chainId, device, query }, answer));
  }

  /** Why the device is refused, if it is. */
  private async admit(device: Hex): Promise<string | undefined> {
    const { store, publish } = this.options;
    if (!this.limiter.admits(device, performance.now())) return "deviceLimit";
    const enrolment = await findEnrolment(store, device);
    if (enrolment?.revokedAt !== null) return "notEnrolled";
    // A device that only asks has no cause to poll, and would never hear of a new relay key.
    if (enrolment.queued > enrolment.reported) {
      const [next] = await policiesAfter(store, device, enrolment.reported, 1);
      if (next) publish(device, encodeDownlink({ type: "policy", ...next }));
    }
    return undefined;
  }

  /** The answer, or why there is none. */
  private async find(device: Hex, query: Query): Promise<Answer | string> {
    const { store, sleep } = this.options;
    const hasRoom = this.underWay.size <= MAX_UNDER_WAY;
    const waitMs = hasRoom ? this.limiter.takeTurn(performance.now()) : undefined;
    if (waitMs === undefined) return "relayLimit";
    if (waitMs > 0) await sleep(waitMs);

    const chain = await readChain(store);
    if (!chain.finalHash || lacksNode({ chain, now: Date.now() })) return "failed";
    return this.reader.read(device, query, { number: chain.finalBlock, hash: chain.finalHash });
  }

  private warn(error: unknown): void {
    if (error instanceof MalformedError) {
      this.options.onResult("malformed");
    } else if (!this.closed && performance.now() - this.warnedAt > WARNING_GAP_MS) {
      this.warnedAt = performance.now();
      this.options.log?.warn({ error: messageOf(error) }, "cannot answer a query");
    }
  }
}
