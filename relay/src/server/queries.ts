import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { ChainNode } from "../eth/node.js";
import { Answerer, type AnswererOptions } from "../service/queries/answerer.js";
import type { Config } from "./config.js";
import type { Metrics } from "./metrics.js";
import { connectNodes } from "./parts.js";

type Parts = Omit<AnswererOptions, "node" | "limits" | "sleep" | "onResult">;

/** Gives the answerer its own connections to the nodes, which `close` cuts short. */
export function startAnswerer(
  config: Config,
  metrics: Metrics,
  parts: Parts,
): Pick<Answerer, "take" | "close"> {
  const rpc = connectNodes(config, metrics);
  const closing = new AbortController();
  // Each query that waits for its turn listens.
  setMaxListeners(0, closing.signal);
  const answerer = new Answerer({
    ...parts,
    node: new ChainNode(rpc),
    limits: config.queries,
    sleep: (ms) => sleep(ms, undefined, { signal: closing.signal }),
    onResult: (result) => metrics.queries.inc({ result }),
  });
  return {
    take: (group) => answerer.take(group),
    close() {
      closing.abort();
      rpc.close();
      return answerer.close();
    },
  };
}
