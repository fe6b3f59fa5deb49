import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { provision } from "../../relay/src/admin/provisioning/provision.js";
import { fromHex } from "../../relay/src/protocol/bytes.js";
import { isReading } from "../../relay/src/protocol/leaves.js";
import { openStore } from "../../relay/src/store/store.js";
import { stopChild } from "../../relay/src/tools/runners/child.js";
import { findFirmware } from "../../relay/src/tools/runners/firmware.js";
import {
  drain,
  type RunningDevice,
  startFirmware,
  startLinuxDevice,
} from "../../relay/src/tools/runners/runners.js";
import { listen } from "../../relay/src/transport/serial/bridge.js";
import { runMosquitto } from "../relay/support/servers.js";
import { makeKeystore, QUICK, spawnRelay, writeConfig } from "../relay/support/site.js";
import { startAnvil, startChain } from "../relay/support/stack.js";
import { freePort, scratchFolder, until } from "../relay/support/waiting.js";
import { notarisedLeaves, readCommitment, repeats } from "./commitments.js";
import { mountSmallDisk } from "./small-disk.js";
import { blankTally } from "./tally.js";

/* Real processes, each killed at random while a device records. */

const MINING = ["--block-time", "1"];
/** Deeper than the blocks that anvil loses when it is killed. */
const FINALITY_DEPTH = 6;
const DRAIN_PATIENCE_MS = 300_000;

const pause = (most: number) => sleep(randomInt(most));
const readingFor = (serial: number) => Buffer.from(`reading ${serial}`);

async function startBroker() {
  const port = await freePort();
  const server = await runMosquitto(`listener ${port} 127.0.0.1\nallow_anonymous true\n`);
  return { ...server, port, url: `mqtt://127.0.0.1:${port}` };
}

export interface ProcessRun {
  seconds: number;
  /** The Linux device, or failing that a native_sim image. */
  program: string;
  firmware?: string;
}

export async function killAtRandom({ seconds, program, firmware }: ProcessRun) {
  const folder = scratchFolder();
  const chain = await startChain("Notary", MINING, await freePort());
  let { anvil } = chain;
  const broker = await startBroker();
  const bridge = await listen(0, { brokerUrl: broker.url });
  const key = makeKeystore();
  const disk = mountSmallDisk();
  const database = join(disk?.folder ?? folder, "etch.db");
  const { chainId: id, contract } = chain;
  const config = writeConfig({
    database,
    key: key.files,
    chain: { id, rpc: [anvil.url], contract, finality: FINALITY_DEPTH, pollMs: 200 },
    broker: { url: broker.url },
    timing: QUICK,
  });
  let relay = await spawnRelay(config);

  const image = firmware ? findFirmware(firmware) : undefined;
  assert(!image || image.board === "native_sim", "only native_sim keeps its flash when killed");
  const stateDir = join(folder, "device");
  const boot = (brokerPort?: number) =>
    image
      ? startFirmware(image, { stateDir, brokerPort })
      : startLinuxDevice(program, { stateDir, bridgePort: bridge.port, args: ["--batch", "16"] });
  let device: RunningDevice = await boot(broker.port);
  const store = await openStore(database);
  const policy = chain.policyFor(key.address);
  const { address } = await provision(device.shell, { store, policy, fund: chain.fund });

  const faults: Record<string, () => Promise<unknown>> = {
    async device() {
      await device.kill();
      device = await boot();
      assert.equal(device.info.address?.toLowerCase(), address, "the key was replaced");
    },
    async broker() {
      await broker.stop();
      await pause(2000);
      await broker.resume();
    },
    async relay() {
      await stopChild(relay.child);
      relay = await spawnRelay(config);
    },
    // Anvil has no durable state, so it comes back from a dump, less its pool and latest blocks.
    async node() {
      const file = join(folder, "chain.json");
      writeFileSync(file, gunzipSync(fromHex(await anvil.provider.send("anvil_dumpState", []))));
      await pause(1500);
      await anvil.stop();
      await pause(2000);
      anvil = await startAnvil({ port: anvil.port, args: [...MINING, "--load-state", file] });
    },
    async writes() {
      const limit = (size: string) =>
        execFileSync("prlimit", ["-p", `${relay.child.pid}`, `-f${size}:`]);
      limit("0");
      await sleep(1000 + randomInt(3000));
      limit("unlimited");
    },
  };

  if (disk) {
    faults.disk = async () => {
      // The log must name a full disk even if writes were failing already.
      if (counts.disk! % 2 === 0) await faults.writes!();
      // An empty log must grow to take a commit, which a used one need not.
      store.sqlite!.pragma("wal_checkpoint(truncate)");
      const before = relay.output().length;
      disk.fill();
      await until(() => relay.output().includes("disk is full", before));
      await pause(3000);
      disk.clear();
    };
  }

  const deadline = Date.now() + seconds * 1000;
  const counts = Object.fromEntries(Object.keys(faults).map((name) => [name, 0]));
  const injecting = (async () => {
    // Each comes once in a round, in any order, so that even a short run has them all.
    while (Date.now() < deadline) {
      for (const names = Object.keys(faults); names.length > 0; ) {
        const [name] = names.splice(randomInt(names.length), 1) as [string];
        await pause(4000);
        await faults[name]!();
        counts[name]!++;
      }
    }
  })();

  let accepted = 0;
  let injected = false;
  const recording = (async () => {
    for (; !injected; await pause(20)) {
      const { shell } = device;
      const recorded = Number((await shell.run("status").catch(() => undefined))?.recorded);
      if (Number.isNaN(recorded)) continue;
      assert(recorded >= accepted, "the device forgot a reading");
      accepted = recorded;
      const command = `record -x ${readingFor(accepted).toString("hex")}`;
      if (await shell.run(command).catch(() => undefined)) accepted++;
      if (randomInt(40) === 0) await shell.run("flush").catch(() => undefined);
    }
  })();

  try {
    await Promise.all([
      recording,
      injecting.finally(() => {
        injected = true;
      }),
    ]);
    await drain(device.shell, DRAIN_PATIENCE_MS);
    accepted = Math.max(accepted, Number((await device.shell.run("status")).recorded));

    const toBlock = (await anvil.provider.getBlockNumber()) - FINALITY_DEPTH;
    const events = await anvil.provider.getLogs({ address: contract, fromBlock: 0, toBlock });
    const commitments = events.map(readCommitment);
    const leaves = [...notarisedLeaves(commitments, store.sqlite!).values()].filter(isReading);
    const found = new Set(leaves.map((leaf) => leaf.subarray(7).toString()));
    const wanted = Array.from({ length: accepted }, (_, serial) => readingFor(serial).toString());
    const lost = wanted.filter((reading) => !found.has(reading)).length;
    const duplicated = repeats(commitments).length + leaves.length - found.size;
    const tally = blankTally(`real processes, ${image?.board ?? "Linux port"}`);
    const failed = Number(lost + duplicated > 0);
    return { ...tally, runs: 1, lost, duplicated, failed, readings: accepted, faults: counts };
  } finally {
    injected = true;
    await device.kill();
    await Promise.all([stopChild(relay.child), bridge.stop(), store.close()]);
    await Promise.all([broker.stop(), anvil.stop()]);
    disk?.unmount();
  }
}
