// `make command-bench`: the shell and the `etch` commands, at a usual size and at ten times it.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { drain, record, startLinuxDevice } from "../../../relay/src/tools/runners/runners.js";
import { writeConfig } from "../support/site.js";
import { startStack } from "../support/stack.js";
import { scratchFolder } from "../support/waiting.js";
import { built, etch, saved } from "./cli.js";

const READINGS = 2500;
const DEVICES = 1000;

const milliseconds: Record<string, Record<string, number>> = {};

async function timeAt(scale: number) {
  const time = async (name: string, work: () => Promise<unknown>) => {
    const start = performance.now();
    await work();
    milliseconds[name] = {
      ...milliseconds[name],
      [`x${scale}`]: Math.round(performance.now() - start),
    };
  };
  const folder = scratchFolder();
  const stack = await startStack(folder);
  const stateDir = join(folder, "device");
  const { shell, kill } = await startLinuxDevice(built("etch-device"), {
    stateDir,
    bridgePort: stack.bridgePort,
  });
  const device = await stack.admit(shell);

  let index = 0;
  await time("shell: record, and wait for final", async () => {
    for (let i = 0; i < scale * READINGS; i++) index = await record(shell, randomBytes(32));
    await drain(shell);
  });

  const { chainId: id, contract, anvil } = stack;
  const chain = { id, rpc: [anvil.url], contract };
  const store = ["-c", writeConfig({ database: join(folder, "etch.db"), chain })];
  const onChain = ["--rpc", anvil.url, "--chain", id, "--contract", contract];
  const [proof, history] = [join(folder, "proof.json"), join(folder, "history.jsonl")];
  const rows = Array.from(
    { length: scale * DEVICES },
    (_, i) => `0x${randomBytes(20).toString("hex")},Unit ${i}`,
  );
  const commands = {
    "--help": ["--help"],
    proof: ["proof", device, index, "-o", proof, ...store],
    verify: ["verify", proof, "--device", device, ...onChain],
    "export, JSON Lines": ["export", device, "-o", history, ...store],
    "export, CSV": ["export", device, "-o", join(folder, "history.csv"), ...store],
    audit: ["audit", device, history, ...onChain],
    "device import": ["device", "import", saved(["address,label", ...rows].join("\n")), ...store],
    "device list": ["device", "list", ...store],
    "device show": ["device", "show", device, ...store],
    backup: ["backup", join(folder, "backup.db"), ...store],
  };
  for (const [name, words] of Object.entries(commands)) await time(name, () => etch(...words));
  await kill();
  await stack.stop();
}

await timeAt(1);
await timeAt(10);
console.log(`Milliseconds; x1 is ${READINGS} readings and ${DEVICES} devices`);
console.table(milliseconds);
