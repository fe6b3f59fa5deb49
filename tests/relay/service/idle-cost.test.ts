// What an idle relay asks of its node, with default settings, in simulated time.
import assert from "node:assert/strict";
import { test } from "node:test";
import { toBeHex, toQuantity } from "ethers";
import { engineSettings } from "../../../relay/src/domain/settings.js";
import type { RpcCall } from "../../../relay/src/eth/rpc.js";
import { signingKey } from "../../../relay/src/protocol/keys.js";
import { Engine } from "../../../relay/src/service/engine.js";
import { openStore } from "../../../relay/src/store/store.js";

const SECONDS = 1800;

for (const blockMs of [12_000, 2000, 250]) {
  for (const finality of ["finalized", 12] as const) {
    test(`under 20,000 calls a day with blocks of ${blockMs} ms and finality ${finality}`, async (t) => {
      let now = 1_800_000_000_000;
      const head = () => Math.floor(now / blockMs);
      const block = (number: number) => ({
        number: toQuantity(number),
        hash: toBeHex(number, 32),
        parentHash: toBeHex(Math.max(0, number - 1), 32),
        timestamp: toQuantity(Math.floor((number * blockMs) / 1000)),
        baseFeePerGas: "0x7",
        transactions: [toBeHex(number, 32)],
      });
      const methods: string[] = [];
      const answer = ({ method, params: [at] }: RpcCall) => {
        methods.push(method);
        if (method !== "eth_getBlockByNumber") return { result: "0x5208" };
        return { result: block({ latest: head(), finalized: head() - 64 }[at] ?? Number(at)) };
      };
      const store = await openStore(":memory:");
      const funding = {
        amountWei: 1n,
        belowWei: 1n,
        deviceDailyWei: 1n,
        dailyWei: 1n,
        maxFeeWei: 1n,
      };
      const engine = await Engine.open({
        store,
        rpc: {
          batch: async (calls) =>
            calls.map((call) =>
              call.method === "eth_getTransactionCount"
                ? { ...answer(call), result: "0x0" }
                : answer(call),
            ),
        },
        now: () => now,
        publish() {},
        key: signingKey(Buffer.alloc(32, 1)),
        treasury: signingKey(Buffer.alloc(32, 2)),
        name: "idle",
        settings: engineSettings({
          chainId: 1n,
          contract: toBeHex(1, 20),
          pollMs: 1000,
          finality,
          funding,
        }),
      });
      for (let second = 0; second < SECONDS; second++, now += 1000) await engine.tick();

      const daily = (methods.length * 86_400) / SECONDS;
      t.diagnostic(`${daily} calls a day`);
      assert.ok(daily <= 20_000, `${daily} calls a day`);
      assert.ok(!methods.some((method) => /Receipt/.test(method)));
      const row = store.sqlite!.prepare("select head_block, fault from chain").get();
      assert.equal(row.fault, null);
      assert.ok((head() - row.head_block) * blockMs <= 45_000, "it fell behind");
      await store.close();
    });
  }
}
