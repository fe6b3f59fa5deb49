// Counts what was lost or repeated, from the chain's own logs and the relay's database.

import { type JsonRpcProvider, sha256, toQuantity, zeroPadValue } from "ethers";
import { unpackLeaves } from "../../../relay/src/protocol/leaves.js";
import { query } from "../../../relay/src/store/session.js";
import type { Store } from "../../../relay/src/store/store.js";
import { readRound } from "../../faults/commitments.js";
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

/**
 * The same for devices that each just handed over one batch of one leaf, and must have freed any before
 * it. A round's contents are taken from the database, and count only if they make the root on the chain.
 */
export async function censusOfRounds(
  provider: JsonRpcProvider,
  devices: ModelDevice[],
  aggregator: string,
  store: Store,
  fromBlock: number,
) {
  const logs = await provider.getLogs({
    fromBlock,
    topics: [COMMITTED, zeroPadValue(aggregator, 32)],
  });
  const roots = new Map<string, string[]>();
  let gas = 0;
  for (const { data, transactionHash } of logs) {
    gas += Number((await provider.getTransactionReceipt(transactionHash))!.gasUsed);
    const parts = await query<{ entries: Buffer }>(
      store,
      "select entries from round_parts where number = ?",
      [Number(`0x${data.slice(6, 22)}`)],
    );
    const { root, events } = readRound(parts.map(({ entries }) => entries));
    for (const event of root.slice(2) === data.slice(66) ? events : []) {
      roots.set(event.device, [...(roots.get(event.device) ?? []), `0x${event.data.slice(66)}`]);
    }
  }

  const rows = await query<{ device: string; leaves: Buffer }>(
    store,
    "select device, leaves from batches where archived = 1 and first_index = ?",
    [devices[0]!.end - 1],
  );
  const held = new Map(rows.map(({ device, leaves }) => [device, unpackLeaves(leaves)[0]!]));
  let [lost, duplicated] = [0, 0];
  for (const { address, jobs } of devices) {
    const [events, leaf] = [roots.get(address) ?? [], jobs[0]!.batch!.leaves[0]!];
    if (
      jobs.length !== 1 ||
      events[0] !== sha256(Buffer.concat([Buffer.of(0), leaf])) ||
      !held.get(address)?.equals(leaf)
    )
      lost++;
    duplicated += Math.max(0, events.length - 1);
  }
  return {
    rounds: logs.length,
    gas_per_batch: Number((gas / devices.length).toFixed(2)),
    lost,
    duplicated,
  };
}
