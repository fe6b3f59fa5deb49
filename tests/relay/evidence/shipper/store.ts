// A story as a relay's database holds it.
import { exportDevice, onChain, selectWindow } from "../../../../relay/src/admin/export.js";
import { Round, RoundState } from "../../../../relay/src/domain/round/round.js";
import { ChainNode } from "../../../../relay/src/eth/node.js";
import type { Window } from "../../../../relay/src/evidence/final-batch.js";
import { fromHex } from "../../../../relay/src/protocol/bytes.js";
import { packLeaves } from "../../../../relay/src/protocol/leaves.js";
import { addRound } from "../../../../relay/src/store/rounds.js";
import { insert } from "../../../../relay/src/store/session.js";
import { openStore, type Store } from "../../../../relay/src/store/store.js";
import { balancer, CHAIN_ID, NOTARY } from "./chain.js";
import { DEVICE, type Story } from "./story.js";

export async function storeOf(
  { chain, batches, rounds }: Story,
  database = ":memory:",
): Promise<Store> {
  const store = await openStore(database);
  const fees = { baseFee: "0", tip: "0", l1_fee: "0" };
  const contracts = JSON.stringify([{ address: NOTARY }]);
  await insert(store, "chain", [
    {
      id: 1,
      chainId: `${CHAIN_ID}`,
      relay: NOTARY,
      contracts,
      finalBlock: chain.head.number,
      ...fees,
    },
  ]);
  for (const { stream, first, count, hashId, salted, leaves, anchor } of batches) {
    const { device, root, block, transaction, round } = anchor;
    const packed = packLeaves(leaves);
    await insert(store, "batches", [
      {
        ...{ device, stream, firstIndex: first, variant: 0, leafCount: count, hashId, root },
        ...{
          salted: Number(salted),
          storedAt: chain.blocks[block]!.time,
          readings: 0,
          archived: 0,
        },
        ...{
          blockNumber: block,
          contract: NOTARY,
          txHash: transaction,
          leaves: packed,
          size: packed.length,
        },
        ...(round && {
          aggregator: round.aggregator,
          round: round.number,
          signature: fromHex(round.signature),
        }),
      },
    ]);
  }
  for (const { aggregator, number, block, tree } of rounds) {
    const fields = { aggregator, number, blockNumber: block, state: RoundState.settled };
    await addRound(store, Object.assign(new Round(), fields), tree);
  }
  return store;
}

/** The lines that `etch export` writes for a window, or undefined if it has no right edge yet. */
export async function exportWindow(
  store: Store,
  { chain }: Story,
  window: Window,
  rpc = balancer(chain),
) {
  const final = chain.head.number;
  const selection = await selectWindow(
    store,
    DEVICE,
    await onChain(new ChainNode(rpc), window, final),
    final,
  );
  if (!selection) return undefined;
  let text = "";
  for await (const lines of exportDevice(store, selection)) text += lines;
  return text.trimEnd().split("\n");
}
