// Counts what was lost or repeated, from the chain's own logs and the relay's database.
import { type JsonRpcProvider, sha256, toQuantity } from "ethers";
import { unpackLeaves } from "../../../relay/src/protocol/leaves.js";
import type { Store } from "../../../relay/src/store/store.js";
import { COMMITTED } from "../../relay/support/chain.js";
import type { ModelDevice } from "../../relay/support/device.js";

/**
 * For batches of one leaf, from each device's index `from` on. With a store, a leaf is also lost
 * unless its device has freed it, and the relay holds bytes that hash to the root on the chain.
 */
export async function census(
  provider: JsonRpcProvider,
  devices: ModelDevice[],
  from: number,
  store?: Store,
) {
  const roots = new Map<string, string[]>();
  const head = await provider.getBlockNumber();
  for (let block = 0; block <= head; block += 4) {
    const range = { fromBlock: toQuantity(block), toBlock: toQuantity(Math.min(block + 3, head)) };
    for (const { topics, data } of await provider.send("eth_getLogs", [
      { ...range, topics: [COMMITTED] },
    ])) {
      const key = `0x${topics[1].slice(-40)}/${Number(`0x${data.slice(22, 38)}`)}`;
      roots.set(key, [...(roots.get(key) ?? []), `0x${data.slice(66)}`]);
    }
  }

  let [lost, duplicated] = [0, 0];
  for (const { address, stream, first, end } of devices) {
    const rows = await store?.db
      .selectFrom("batches")
      .select(["first_index", "leaves"])
      .where("device", "=", address)
      .where("stream", "=", stream)
      .execute();
    for (let index = from; index < end; index++) {
      const events = roots.get(`${address}/${index}`) ?? [];
      const packed = rows?.find((row) => row.first_index === index)?.leaves;
      const root = packed && sha256(Buffer.concat([Buffer.of(0), ...unpackLeaves(packed)]));
      if (events.length === 0 || (store && (index >= first || root !== events[0]))) lost++;
      duplicated += Math.max(0, events.length - 1);
    }
  }
  return { lost, duplicated };
}
