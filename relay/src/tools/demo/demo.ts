import { once } from "node:events";
import { join } from "node:path";
import { UserError } from "../../common/errors.js";
import { plural } from "../../common/units.js";
import { readReceipt } from "../../eth/answers.js";
import type { Hex } from "../../protocol/bytes.js";
import type { DeviceShell } from "../../transport/serial/shell.js";
import type { Firmware } from "../runners/firmware.js";
import {
  buildLinuxDevice,
  drain,
  type RunningDevice,
  record,
  startFirmware,
  startLinuxDevice,
} from "../runners/runners.js";
import { type Stack, startStack } from "../runners/stack.js";
import { type Checked, checkDevice } from "./check.js";
import { checkSizes, type Reading } from "./input.js";
import { Progress } from "./progress.js";
import { type DemoReport, writeReport } from "./report.js";
import { closeRoundsEarly } from "./rounds.js";

export interface DemoOptions {
  /** For everything that the run writes. */
  folder: string;
  readings: Reading[];
  devices: number;
  firmware?: Firmware;
  commits?: "direct" | "aggregated";
  /** Keep the fleet page up at the end, until Enter is pressed. */
  stay?: boolean;
  report?: DemoReport;
}

interface DemoDevice {
  shell: DeviceShell;
  address: Hex;
  share: Reading[];
  /** The index that the device gave each of its share. */
  indices: number[];
}

const STATUS_EVERY = 64;
const TRANSACTIONS_SHOWN = 3;

async function admitAll(
  stack: Stack,
  devices: RunningDevice[],
  readings: Reading[],
): Promise<DemoDevice[]> {
  const fleet: DemoDevice[] = [];
  for (const [i, { shell, info }] of devices.entries()) {
    checkSizes(readings, Number(info.reading_max));
    const address = await stack.admit(shell);
    if (fleet.some((other) => other.address === address)) {
      throw new UserError(
        "this board has no entropy, so each copy makes the same key; run one device",
      );
    }
    const shareOf = (n: number) => Math.floor((n * readings.length) / devices.length);
    const share = readings.slice(shareOf(i), shareOf(i + 1));
    fleet.push({ shell, address, share, indices: [] });
  }
  return fleet;
}

async function feed(stack: Stack, fleet: DemoDevice[], total: number): Promise<number> {
  const progress = new Progress(total);
  const run = async ({ shell, share, indices }: DemoDevice, i: number) => {
    const note = ({ final }: Record<string, string>) => {
      progress.final[i] = Number(final);
    };
    for (const { bytes } of share) {
      if (indices.push(await record(shell, bytes)) % STATUS_EVERY === 0)
        note(await shell.run("status"));
      progress.recorded++;
    }
    await drain(shell, undefined, note);
  };
  const rounds = stack.aggregator
    ? closeRoundsEarly(stack.relay, progress, total, fleet.length)
    : undefined;
  await Promise.all(fleet.map(run)).finally(() => {
    progress.stop();
    return rounds?.stop();
  });
  return progress.final.reduce((sum, count) => sum + count, 0);
}

async function printGas({ anvil }: Stack, batches: Checked["batches"]): Promise<void> {
  let [gas, readings] = [0, 0];
  const cost = (used: number, count: number) =>
    `${plural(count, "reading")}, ${used} gas, ${(used / Math.max(count, 1)).toFixed(1)} gas for each reading`;
  // A round is one transaction for many batches.
  const counts = new Map<Hex, number>();
  for (const { anchor, readings: count } of batches)
    counts.set(anchor.transaction, (counts.get(anchor.transaction) ?? 0) + count);
  for (const [i, [hash, count]] of [...counts].entries()) {
    const used = (await anvil.node.ask(readReceipt, "eth_getTransactionReceipt", hash)).gasUsed;
    if (i < TRANSACTIONS_SHOWN) console.log(`Transaction ${hash}: ${cost(used, count)}`);
    gas += used;
    readings += count;
  }
  console.log(`In all, ${plural(counts.size, "transaction")}: ${cost(gas, readings)}`);
}

/** An account with no balance and no transactions has never had a balance. */
async function printBalances({ anvil: { node }, aggregator }: Stack, fleet: DemoDevice[]) {
  const probes = await node.probe(
    fleet.map(({ address }) => address),
    (await node.header("latest")).hash,
  );
  const used = probes.filter(({ count, balance }) => count > 0 || balance > 0n).length;
  console.log(
    `Aggregator ${aggregator} paid for the rounds; ${plural(used, "device")} ever had a balance`,
  );
}

async function verify(stack: Stack, fleet: DemoDevice[], folder: string): Promise<number> {
  const batches: Checked["batches"] = [];
  let verified = 0;
  for (const { address, share, indices } of fleet) {
    const checked = await checkDevice(stack, stack.relay.store, address, folder);
    if (checked.failure) console.error(checked.failure);
    verified += share.filter(({ bytes }, i) =>
      checked.readings.get(indices[i] as number)?.equals(bytes),
    ).length;
    batches.push(...checked.batches);
  }
  if (stack.aggregator) await printBalances(stack, fleet);
  await printGas(stack, batches);
  return verified;
}

/** Says whether every reading was notarised and then verified. */
export async function runDemo(options: DemoOptions): Promise<boolean> {
  const { folder, readings, devices: count, firmware, commits, stay, report } = options;
  console.log("Starting a chain, a broker and a relay");
  const [stack, program] = await Promise.all([
    startStack(folder, {
      http: stay ? { port: 0 } : undefined,
      aggregator: commits === "aggregated" ? {} : undefined,
    }),
    firmware ?? buildLinuxDevice(folder),
  ]);
  const devices: RunningDevice[] = [];
  try {
    const { bridgePort, relay } = stack;
    while (devices.length < Math.min(count, readings.length)) {
      const stateDir = join(folder, `device-${devices.length}`);
      devices.push(
        await (typeof program === "string"
          ? startLinuxDevice(program, { stateDir, bridgePort })
          : startFirmware(program, { stateDir, brokerPort: relay.brokerPort })),
      );
    }
    const fleet = await admitAll(stack, devices, readings);
    const who = fleet.length === 1 ? `Device ${fleet[0]?.address}` : `${fleet.length} devices`;
    console.log(`${who} on ${firmware?.board ?? "the Linux port"}, Notary ${stack.contract}`);

    const notarised = await feed(stack, fleet, readings.length);
    const verified = await verify(stack, fleet, folder);
    if (report) {
      const addresses = fleet.map(({ address }) => address);
      await writeReport(stack, addresses, folder, report);
    }
    if (stay) {
      console.log(`The fleet page is at ${relay.httpUrl}. Press Enter to stop.`);
      await Promise.race([once(process.stdin, "data"), once(process.stdin, "end")]);
    }
    console.log(`${notarised} readings notarised, ${verified} verified on chain`);
    return notarised === readings.length && verified === notarised;
  } finally {
    await Promise.all(devices.map((device) => device.kill()));
    await stack.stop();
  }
}
