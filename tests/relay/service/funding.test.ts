import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { after, test } from "node:test";
import { toQuantity } from "ethers";
import { DAY_MS, type FundingSettings } from "../../../relay/src/domain/settings.js";
import { signingKey } from "../../../relay/src/protocol/keys.js";
import { enrol, revoke } from "../../../relay/src/store/enrolment.js";
import { Bench } from "../support/bench.js";
import { ETHER, GWEI, startChain } from "../support/chain.js";
import type { ModelDevice } from "../support/device.js";

const chain = await startChain();
after(() => chain.stop());

const AMOUNT = ETHER / 10n;

async function setUp(
  count: number,
  terms: Partial<FundingSettings> = {},
  treasuryWei = 10n * ETHER,
) {
  const treasury = signingKey(randomBytes(32));
  await chain.fund(treasury.address, treasuryWei);
  await chain.mine();
  const caps = { deviceDailyWei: ETHER, dailyWei: ETHER, maxFeeWei: ETHER };
  const funding = { amountWei: AMOUNT, belowWei: AMOUNT / 2n, ...caps, ...terms };
  const bench = await Bench.open(chain, { funding }, { treasury });
  const devices = Array.from({ length: count }, () => bench.stranger());
  await enrol(
    bench.store,
    devices.map(({ address }) => ({ address })),
  );
  const topUps = async (...of: ModelDevice[]) => {
    const balances = await Promise.all(of.map(({ address }) => chain.provider.getBalance(address)));
    return balances.map((balance) => Number(balance) / Number(AMOUNT)).sort();
  };
  return { bench, devices, treasury, topUps };
}

test("each enrolled device is paid once, however often the relay crashes", async () => {
  const { bench, devices, topUps } = await setUp(4);
  await revoke(bench.store, devices[3]!.address);
  for (let i = 0; i < 10; i++) {
    // Dies just after a node has taken the payment, or just after it has been mined.
    bench.tamper = ({ method }, answer) => {
      if (i < 2 && method === "eth_sendRawTransaction") throw new Error("gone");
      return answer;
    };
    await bench.step();
    await bench.restart();
  }
  assert.deepEqual(await topUps(...devices), [0, 1, 1, 1]);
  const rows = await bench.store.db.selectFrom("fundings").select("outcome").execute();
  assert.deepEqual(rows, Array(3).fill({ outcome: 1 }));
});

test("a top-up that is dropped, outbid by the base fee or reorganised away is still paid once", async () => {
  const { bench, devices, treasury, topUps } = await setUp(1);
  await bench.submit();
  await bench.submit();
  const [hash] = await chain.pooled(treasury.address);
  await chain.rpc("anvil_dropTransaction", hash);
  await chain.rpc("anvil_setNextBlockBaseFeePerGas", toQuantity(500n * GWEI));
  await chain.mine();
  await bench.until(async () => (await topUps(...devices))[0]);
  await chain.rpc("anvil_reorg", 1, []);
  assert.deepEqual(await topUps(...devices), [0]);
  await bench.steps(10);
  assert.deepEqual(
    [await topUps(...devices), await chain.provider.getTransactionCount(treasury.address)],
    [[1], 1],
  );
  await chain.rpc("anvil_setNextBlockBaseFeePerGas", toQuantity(GWEI));
});

test("a restored relay does not pay again what the chain shows was paid", async () => {
  const { bench, devices, topUps } = await setUp(2);
  const restore = bench.backUp();
  await bench.steps(6);
  await restore();
  await bench.steps(6);
  assert.deepEqual(await topUps(...devices), [1, 1]);
});

test("the cap for each device holds until a day has passed", async () => {
  const { bench, devices, topUps } = await setUp(1, {
    belowWei: ETHER,
    deviceDailyWei: 2n * AMOUNT,
  });
  await bench.steps(16);
  assert.deepEqual(await topUps(...devices), [2]);
  bench.now += DAY_MS;
  await bench.steps(16);
  assert.deepEqual(await topUps(...devices), [4]);
});

test("the cap for all devices holds until a day has passed", async () => {
  const { bench, devices, topUps } = await setUp(3, { dailyWei: 2n * AMOUNT });
  await bench.steps(8);
  assert.deepEqual(await topUps(...devices), [0, 1, 1]);
  bench.now += DAY_MS;
  await bench.steps(3);
  assert.deepEqual(await topUps(...devices), [1, 1, 1]);
});

test("an empty treasury pays what it can, and the rest once it is refilled", async () => {
  const { bench, devices, treasury, topUps } = await setUp(2, {}, (3n * AMOUNT) / 2n);
  await bench.steps(6);
  assert.deepEqual(await topUps(...devices), [0, 1]);
  await chain.fund(treasury.address);
  await bench.steps(4);
  assert.deepEqual(await topUps(...devices), [1, 1]);
});

test("a device whose code burns its top-up's gas gets none, and keeps no other waiting", async () => {
  const { bench, devices, topUps } = await setUp(2, { dailyWei: AMOUNT });
  const [rogue, honest] = devices.toSorted((a, b) => (a.address < b.address ? -1 : 1));
  // Counts down from 65,535, which takes 1.7 million gas.
  await chain.rpc("anvil_setCode", rogue!.address, "0x61ffff5b600190038060035700");
  await chain.mine();
  await bench.steps(8);
  assert.deepEqual([await topUps(rogue!), await topUps(honest!)], [[0], [1]]);
});
