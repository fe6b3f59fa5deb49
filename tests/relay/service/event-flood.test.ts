// A device with funds can log commitments that the relay never held, thousands to a block.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { toBeHex, zeroPadValue } from "ethers";
import { toHex } from "../../../relay/src/protocol/bytes.js";
import { type Commitment, encodeCommitCall } from "../../../relay/src/protocol/commitment.js";
import { Bench } from "../support/bench.js";
import { assertNotarisedOnce, COMMITTED, startChain } from "../support/chain.js";

const chain = await startChain();
after(() => chain.stop());

const FLOOD = 20_000;

/** Adds a rogue's events to the block of an honest commit, and says how many the relay kept. */
async function keptOf(vary: (serial: number) => Partial<Commitment>): Promise<number> {
  const bench = await Bench.open(chain);
  const [rogue, honest] = [await bench.device(), await bench.device()];
  const logs = Array.from({ length: FLOOD }, (_, serial) => {
    const base = {
      hashId: 1,
      stream: toBeHex(1, 8),
      first: 0,
      count: 4096,
      root: toBeHex(1, 32),
    } as const;
    const data = toHex(encodeCommitCall({ ...base, ...vary(serial) }).subarray(4));
    return { address: chain.contract, topics: [COMMITTED, zeroPadValue(rogue.address, 32)], data };
  });
  bench.tamper = ({ method }, answer) => {
    if (method === "eth_getBlockReceipts")
      answer.result.find(({ from }) => from === rogue.address)?.logs.push(...logs);
    return answer;
  };
  rogue.call(rogue.address, 30_000n);
  honest.record(3);
  await bench.until(() => honest.idle && rogue.idle);
  await assertNotarisedOnce(chain.provider, honest);
  const rows = bench.store.db.selectFrom("batches").select("root");
  return (await rows.where("device", "=", rogue.address).execute()).length;
}

test("a flood of overlapping batches is kept whole", async () => {
  assert.equal(await keptOf((first) => ({ first })), FLOOD);
});

test("a flood of streams is kept whole", async () => {
  assert.equal(await keptOf((serial) => ({ stream: toBeHex(serial, 8) })), FLOOD);
});

test("a flood of roots for one batch is cut short", async () => {
  assert.equal(await keptOf((serial) => ({ root: toBeHex(serial, 32) })), 64);
});

test("a contract that a device calls cannot log commitments in its name", async () => {
  const bench = await Bench.open(chain);
  const device = await bench.device();
  const forger = toBeHex(0xf0f0, 20);
  // Logs its calldata as a Committed event of the caller's.
  await chain.rpc("anvil_setCode", forger, `0x365f5f37337f${COMMITTED.slice(2)}60405fa2`);
  for (let serial = 0; serial < 8; serial++) {
    const forged = {
      hashId: 1,
      stream: device.stream,
      first: 0,
      count: 3,
      root: toBeHex(serial, 32),
    } as const;
    device.call(forger, 60_000n, encodeCommitCall(forged).subarray(4));
  }
  await bench.until(() => device.idle);
  device.record(3);
  await bench.until(() => device.idle);
  const batches = await bench.store.db.selectFrom("batches").select("contract").execute();
  assert.deepEqual(batches, [{ contract: chain.contract }]);
});
