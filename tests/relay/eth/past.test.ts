import assert from "node:assert/strict";
import { after, test } from "node:test";
import { ChainNode } from "../../../relay/src/eth/node.js";
import { lastFinalBlock } from "../../../relay/src/eth/past.js";
import { startChain } from "../support/chain.js";

const chain = await startChain();
after(() => chain.stop());

/** Its first answers about the finalized block are null, as from a backend that is syncing. */
const lagging = (nulls: number) =>
  new ChainNode({
    batch: async (calls) =>
      calls[0]!.params[0] === "finalized" && nulls-- > 0
        ? [{ result: null }]
        : chain.node.rpc.batch(calls),
  });

test("only a node that keeps naming no finalized block is taken to have none", async () => {
  await chain.mine(70);
  const { number } = (await chain.provider.getBlock("finalized"))!;
  assert.ok(number > 0);
  assert.equal((await lastFinalBlock(lagging(3), "finalized")).number, number);
  await assert.rejects(lastFinalBlock(lagging(Infinity), "finalized"), /names no finalized block/);
});
