// kill -9 in mid-run, of the device and of the relay, each a process of its own.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { provision } from "../../../relay/src/admin/provisioning/provision.js";
import { openStore } from "../../../relay/src/store/store.js";
import { checkDevice } from "../../../relay/src/tools/demo/check.js";
import { stopChild } from "../../../relay/src/tools/runners/child.js";
import { findFirmware } from "../../../relay/src/tools/runners/firmware.js";
import {
  drain,
  type RunningDevice,
  record,
  startFirmware,
  startLinuxDevice,
} from "../../../relay/src/tools/runners/runners.js";
import { listen } from "../../../relay/src/transport/serial/bridge.js";
import { makeKeystore, QUICK, spawnRelay, writeConfig } from "../support/site.js";
import { startChain } from "../support/stack.js";
import { freePort, scratchFolder } from "../support/waiting.js";
import { built, CLI } from "./cli.js";

const READINGS = 600;
const BATCH = 16;

type Start = (where: {
  stateDir: string;
  brokerPort: number;
  bridgePort: number;
}) => Promise<RunningDevice>;

async function survives(start: Start): Promise<void> {
  const folder = scratchFolder();
  const chain = await startChain("Notary", ["--block-time", "0.2"]);
  const { anvil, contract } = chain;
  const [key, brokerPort, database] = [makeKeystore(), await freePort(), join(folder, "etch.db")];
  const config = writeConfig({
    ...{
      database,
      key: key.files,
      broker: { listen: { port: brokerPort } },
      timing: { ...QUICK, leaseMs: 1000 },
    },
    chain: { id: anvil.chainId, rpc: [anvil.url], contract, finality: 1, pollMs: 50 },
  });
  const store = await openStore(database);
  const bridge = await listen(0, { brokerUrl: `mqtt://127.0.0.1:${brokerPort}` });
  const where = { stateDir: join(folder, "device"), brokerPort, bridgePort: bridge.port };
  let relay = await spawnRelay(config, [process.execPath, CLI]);
  let device = await start(where);
  try {
    const { address } = await provision(device.shell, {
      store,
      policy: chain.policyFor(key.address),
      fund: chain.fund,
    });
    const text = (n: number) => Buffer.from(`reading ${n}`);
    let killsWithWorkPending = 0;
    for (let n = 0; n < READINGS; n++) {
      if (n % 100 === 50) {
        killsWithWorkPending += Number((await device.shell.run("status")).pending !== "0");
        const racing = device.shell
          .run(`record -x ${text(n).toString("hex")}`)
          .catch(() => undefined);
        await sleep(n % 3);
        await device.kill();
        const wasAnswered = await racing;
        device = await start(where);
        // The count says whether the cut write landed. One that was answered must have.
        const recorded = Number((await device.shell.run("status")).recorded);
        assert.ok(recorded === n + 1 || (recorded === n && !wasAnswered), `${recorded} after ${n}`);
        if (recorded > n) continue;
      }
      if (n % 200 === 130) {
        await stopChild(relay.child, "SIGKILL");
        relay = await spawnRelay(config, [process.execPath, CLI]);
      }
      await record(device.shell, text(n));
      if (n % BATCH === 0) await device.shell.run("flush");
    }
    await drain(device.shell);

    const { readings, batches, failure } = await checkDevice(chain, store, address, folder);
    assert.equal(failure, undefined);
    assert.deepEqual(
      [...readings.values()],
      Array.from({ length: READINGS }, (_, n) => text(n)),
    );
    const events = await anvil.provider.getLogs({ address: contract, fromBlock: 0 });
    assert.equal(events.length, batches.length, "each batch is on the chain once");
    assert.ok(killsWithWorkPending >= 3, "the kills came in mid-run");
  } finally {
    await Promise.all([
      device.kill(),
      stopChild(relay.child),
      bridge.stop(),
      store.close(),
      anvil.stop(),
    ]);
  }
}

test("killing the Linux device and the relay loses and repeats nothing", () =>
  survives((where) => startLinuxDevice(built("etch-device"), where)));

const firmware = process.env.FIRMWARE ? findFirmware(process.env.FIRMWARE) : undefined;
const skip = firmware?.board !== "native_sim" && "FIRMWARE= names no native_sim image";

test("killing native_sim and the relay loses and repeats nothing", { skip }, () =>
  survives((where) => startFirmware(firmware!, where)),
);
