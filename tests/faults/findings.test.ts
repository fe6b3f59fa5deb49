import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { type Downlink, encodeDownlink } from "../../relay/src/protocol/downlink.js";
import { decodeUplink } from "../../relay/src/protocol/uplink.js";
import { decodeDownlink } from "../relay/support/codec.js";
import { Random } from "./simulation/random.js";
import type { Mode } from "./simulation/terms.js";
import { World } from "./simulation/world.js";

/* Faults that the campaign found, step by step: a seed's schedule changes with the scenarios. */

async function startWorld(t: TestContext, mode: Mode = "direct") {
  const world = new World(new Random(1), 1, undefined, mode);
  await world.relays.start(world.device.address);
  t.after(() => world.relays.stop());
  await world.heal();
  return world;
}

test("a transaction at the ceiling that the pool refused need not be outbid", async (t) => {
  const world = await startWorld(t);
  const { chain, device } = world;
  const tell = async (message: Downlink) => {
    world.deliver(encodeDownlink(message));
    await world.exchange();
    await world.drive();
  };
  device.record(0);
  device.flush();
  const { tag } = decodeUplink(device.talk().messages[0]);
  const standing = { tag, stored: 0, resume: 0, included: 0, hold: 0, transactionType: 2 };
  await tell({ type: "progress", ...standing, tip: 0n, fee: 1n, gas: 5_000_000n });
  await tell({ type: "resign", nonce: 0, tip: 0n, fee: 2n ** 100n, gas: 30_000n });
  assert.equal([...chain.pool.values()][0]?.fee, 1n);
  await world.heal();
  assert.equal(world.oracle.checkEnd(), 0);
});

for (const mode of ["direct", "aggregated"] as const) {
  test(`a device that forgets what it has freed commits none of it again (${mode})`, async (t) => {
    const world = await startWorld(t, mode);
    const { device, oracle } = world;
    const finish = async (readings: number) => {
      for (let i = 0; i < readings; i++) device.record(90);
      await world.heal();
      oracle.checkSafety();
    };
    // Enough for the journal to reuse a sector, so that its oldest leaf lies within a batch.
    for (let i = 0; i < 12; i++) await finish(7);
    const stale = world.down.history.filter((message) => decodeDownlink(message)?.type === "final");
    await finish(0);

    device.erasePending();
    assert.ok(device.freed > 0 && device.freed < 80);
    world.deliver(stale.at(-1)!);
    for (let i = 0; i < 3; i++) {
      device.flush();
      for (const payload of device.talk().messages) world.up.put(payload);
      const inbound = world.up.take().map((payload) => ({ device: device.address, payload }));
      await world.relays.use(0, (engine) => engine.handle(inbound));
      for (const message of world.down.take()) {
        if (decodeDownlink(message)?.type !== "final") world.deliver(message);
      }
      await world.drive();
      world.elapse(60_000);
    }
    await finish(2);
    assert.equal(oracle.checkEnd(), 0);
  });
}
