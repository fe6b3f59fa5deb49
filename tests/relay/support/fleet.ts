// A fleet as an operator runs it: `etch relay` as a process, under default settings.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import type { TestContext } from "node:test";
import { enrol } from "../../../relay/src/store/enrolment.js";
import { openStore } from "../../../relay/src/store/store.js";
import { stopChild } from "../../../relay/src/tools/runners/child.js";
import { CLI } from "../cli/cli.js";
import { assertNotarisedOnce, type TestChain } from "./chain.js";
import { ModelDevice } from "./device.js";
import type { startMosquitto } from "./servers.js";
import { connect, makeKeystore, QUICK, spawnRelay, writeConfig } from "./site.js";
import { scratchFolder, until } from "./waiting.js";

/** Its exit code, a space, and all that it printed. */
export const etch = (...args: string[]) =>
  new Promise<string>((resolve) =>
    execFile(process.execPath, [CLI, ...args], (error, out, err) =>
      resolve(`${error?.code ?? 0} ${out}${err}`),
    ),
  );

/** Keeps each reading's payload, in hex, to compare with what comes out. */
export class RecordingDevice extends ModelDevice {
  readonly payloads: string[] = [];

  override record(count = 1, size = 24) {
    const job = super.record(count, size);
    for (const leaf of job.batch!.leaves) this.payloads.push(leaf.toString("hex", 7, 7 + size));
    return job;
  }
}

export const payloadOf = ({ text, hex }) => hex?.slice(2) ?? Buffer.from(text).toString("hex");

export function openFleet(
  t: TestContext,
  chain: TestChain,
  mosquitto: Awaited<ReturnType<typeof startMosquitto>>,
  changes = {},
) {
  const folder = scratchFolder();
  const key = makeKeystore();
  const { chainId: id, contract } = chain;
  const settings = {
    ...{ database: join(folder, "etch.db"), key: key.files, broker: mosquitto.broker },
    ...{ timing: QUICK, http: { port: 0 } },
    chain: { id, contract, rpc: [chain.url], finality: 0, pollMs: 50 },
    ...changes,
  };
  const config = writeConfig(settings);
  return {
    folder,
    settings,
    config,
    async device(pollMs?: number) {
      const device = new RecordingDevice({ chainId: BigInt(id), contract, relay: key.address });
      await chain.fund(device.address);
      await chain.mine();
      const store = await openStore(settings.database);
      await enrol(store, [{ address: device.address, label: "cold room" }]);
      await store.close();
      t.after((await connect(device, mosquitto.plainUrl, {}, pollMs)).close);
      return device;
    },
    async start(file = config) {
      const relay = await spawnRelay(file, [process.execPath, CLI]);
      const stop = (signal?: NodeJS.Signals) => stopChild(relay.child, signal);
      t.after(() => stop());
      const get = async (route: string) =>
        (await fetch(`${relay.started.http}/api/${route}`)).json();
      return { ...relay, stop, get };
    },
    async finish(...devices: ModelDevice[]) {
      await until(async () => devices.every(({ idle }) => idle) || void (await chain.mine()));
      for (const device of devices) await assertNotarisedOnce(chain.provider, device);
    },
  };
}

/** Waits, since a restored relay must first read the blocks that it missed. */
export async function assertServesAll(relay, device: RecordingDevice) {
  const read = () => relay.get(`devices/${device.address}/readings?limit=1000`);
  await until(async () => (await read()).entries.at(-1)?.index === device.end - 1);
  const { entries, lost } = await read();
  assert.deepEqual([entries.map(payloadOf), lost], [device.payloads, []]);
}
