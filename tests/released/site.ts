// Unpacks a site that the release left, and runs today's programs on it as an operator does.
import assert from "node:assert/strict";
import type { ChildProcess } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { parse, stringify } from "yaml";
import { startChild, stopChild, waitForOutput } from "../../relay/src/tools/runners/child.js";
import { built, CLI, run, succeeded } from "../relay/cli/cli.js";
import { startPostgres } from "../relay/support/servers.js";
import { startAnvil } from "../relay/support/stack.js";
import { freePort, scratchFolder, until } from "../relay/support/waiting.js";

export interface Reading {
  index: number;
  hex: string;
}

export interface Device {
  address: string;
  hash: string;
  /** What was given to the device, and how far each had come. */
  readings: (Reading & { stage: string })[];
  /** The release's `etch device show --json`. */
  shown: Record<string, unknown>;
}

interface Facts {
  chain: number;
  contract: string;
  owner: string;
  relay: string;
  treasury: string;
  topUps: number;
  call: { to: string; value: number };
  proof: { index: number; blockHash: string };
  devices: Record<"logger" | "unfunded" | "retired" | "revoked", Device>;
}

export type Site = Awaited<ReturnType<typeof openSite>>;

function shellOf(child: ChildProcess) {
  const lines = createInterface({ input: child.stdout! })[Symbol.asyncIterator]();
  return async (command: string): Promise<Record<string, string>> => {
    child.stdin!.write(`etch ${command}\n`);
    const [verdict, ...fields] = `${(await lines.next()).value}`.split(" ");
    assert.equal(verdict, "ok", fields.join(" "));
    return Object.fromEntries(fields.map((field) => field.split("=")));
  };
}

export async function openSite(name: "sqlite" | "postgres") {
  const folder = scratchFolder();
  const path = (file: string) => join(folder, file);
  const packed = fileURLToPath(new URL(`3d1c413/${name}.tar.gz`, import.meta.url));
  await succeeded(run("tar", ["-xzf", packed, "-C", folder]));
  const facts: Facts = JSON.parse(readFileSync(path("facts.json"), "utf8"));
  const anvil = await startAnvil({
    args: ["--load-state", path("chain.json"), "--slots-in-an-epoch", "1", "--accounts", "1"],
  });

  // Only the places of the servers change in the release's configuration.
  const config = parse(readFileSync(path("relay.yaml"), "utf8"));
  config.chain.rpc = [anvil.url];
  config.broker.listen.port = await freePort();
  config.http.port = await freePort();
  const postgres = name === "postgres" ? await startPostgres() : undefined;
  if (postgres) {
    config.database = await postgres.database();
    const restore = ["-X", "-v", "ON_ERROR_STOP=1", "-f", path("etch.sql"), config.database];
    await succeeded(run("psql", restore));
  }
  writeFileSync(path("relay.yaml"), stringify(config));

  const children: ChildProcess[] = [];
  const start = (program: string, ...args: string[]) => {
    children.push(startChild(program, args, { stdio: ["pipe", "pipe", "inherit"] }));
    return children.at(-1)!;
  };
  const api = `http://127.0.0.1:${config.http.port}`;

  return {
    ...facts,
    path,
    provider: anvil.provider,
    config: ["-c", path("relay.yaml")],
    node: ["--rpc", anvil.url],
    trust: ["--chain", facts.chain, "--contract", facts.contract],

    async startRelay() {
      const relay = start(process.execPath, CLI, "relay", "-c", path("relay.yaml"));
      relay.stdout!.resume();
      await until(async () => {
        assert.equal(relay.exitCode, null, "the relay stopped");
        return (await fetch(`${api}/readyz`).catch(() => undefined))?.ok;
      });
    },

    /** Returns the port that it listens on. */
    async startBridge() {
      const broker = `mqtt://127.0.0.1:${config.broker.listen.port}`;
      const bridge = start(process.execPath, CLI, "bridge", "--listen", "0", "--broker", broker);
      return (await waitForOutput(bridge, /127\.0\.0\.1:(\d+)\s/))[1]!;
    },

    /** Returns its shell. */
    startDevice(device: keyof Facts["devices"], port: string) {
      const state = ["--state", path(`devices/${device}`), "--hash", facts.devices[device].hash];
      return shellOf(start(built("etch-device"), ...state, "--bridge", port));
    },

    /** Returns the shell of a device with no key. Call it before `startRelay`: it needs no link. */
    startBlankDevice() {
      const state = ["--state", scratchFolder(), "--journal-kib", "64"];
      return shellOf(start(built("etch-device"), ...state, "--bridge", `${config.http.port}`));
    },

    async get(route: string) {
      const response = await fetch(`${api}/api/${route}`);
      assert.equal(response.status, 200, route);
      return response.json();
    },

    async stop() {
      await Promise.all(children.map((child) => stopChild(child)));
      await Promise.all([anvil.stop(), postgres?.stop()]);
    },
  };
}
