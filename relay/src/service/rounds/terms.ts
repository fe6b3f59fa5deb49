// What the owner's records say of aggregators' terms.

import type { Settings } from "../../domain/settings.js";
import { readMinedLogs } from "../../eth/answers.js";
import { addressTopic, type ChainNode, quantity } from "../../eth/node.js";
import { ChainView, type Checkpoint } from "../../evidence/chain-view.js";
import { readRecords, type Term, termsIn } from "../../evidence/owner-records.js";
import type { Hex } from "../../protocol/bytes.js";
import { ZERO_ADDRESS } from "../../protocol/eip712.js";

export interface Terms {
  /** The final block up to which `terms` lacks nothing. */
  block: number;
  terms: Term[];
  /** Aggregators whose terms are closed in later blocks, as far as the node shows. */
  closing: Hex[];
}

async function termsOf(chain: Parameters<typeof readRecords>[0], owner: Hex): Promise<Term[]> {
  return termsIn((await readRecords(chain, owner, [ZERO_ADDRESS])).get(ZERO_ADDRESS) ?? []);
}

/** It reads them as an audit does. Each call goes on from where the last stopped. */
export function termReader(node: ChainNode, owner: Hex, settings: Settings): () => Promise<Terms> {
  const { chainId, finality, startBlock: fromBlock } = settings;
  const contracts = [settings.contract, ...settings.formerContracts];
  const checkpoint: Checkpoint = {};
  return async () => {
    const view = await ChainView.open({
      node,
      chainId,
      contracts,
      finality,
      fromBlock,
      checkpoint,
    });
    const block = view.final.number;
    const terms = await termsOf(view, owner);
    const logs = (_: string, event: Hex) => {
      const topics = [event, addressTopic(owner), addressTopic(ZERO_ADDRESS)];
      const filter = { address: contracts, topics, fromBlock: quantity(block), toBlock: "latest" };
      return node.ask(readMinedLogs, "eth_getLogs", filter);
    };
    const recent = await termsOf({ logs, dated: async (found) => found }, owner);
    const closing = recent.filter(({ closed }) => closed < Infinity).map((term) => term.aggregator);
    return { block, terms, closing };
  };
}
