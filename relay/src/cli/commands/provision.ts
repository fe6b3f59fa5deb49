import { type Command, Option } from "commander";
import { stringify } from "csv-stringify/sync";
import { asText } from "../../admin/csv.js";
import { label } from "../../admin/enrolment/import.js";
import { checkServed, readPolicyFile } from "../../admin/owner/policy.js";
import { Authority } from "../../admin/pki/authority.js";
import { fundOnce } from "../../admin/provisioning/fund.js";
import { type Order, provision } from "../../admin/provisioning/provision.js";
import { UserError } from "../../common/errors.js";
import * as parse from "../../common/parse.js";
import { findChain } from "../../store/chain-state.js";
import {
  addBaudOption,
  type SerialOptions,
  withSerialShell,
} from "../../transport/serial/serial.js";
import type { DeviceShell } from "../../transport/serial/shell.js";
import { daysOption } from "../options/days.js";
import { addKeyOptions, type KeyOptions, openKey, openPayer } from "../options/key.js";
import { addConfigOption, type StoreOptions, withStore } from "../options/store.js";

interface Options
  extends StoreOptions,
    Pick<SerialOptions, "baud">,
    KeyOptions,
    Pick<Order, "serial" | "broker" | "lock"> {
  port?: string;
  exec?: string;
  forBridge?: boolean;
  policy: string;
  ca?: string;
  days: number;
  fund?: bigint;
}

async function fundingOf(options: Options, rpc: string, chainId: bigint): Promise<Order["fund"]> {
  const { fund } = options;
  if (fund === undefined) return undefined;
  const payer = await openPayer(await openKey(options), rpc, chainId);
  return (address) => fundOnce(payer, address, fund);
}

async function withShell<T>(
  { port, baud, exec }: Options,
  work: (shell: DeviceShell) => Promise<T>,
) {
  if (port) return withSerialShell({ port, baud }, work);
  if (!exec) throw new UserError("give --port or --exec");
  return (await import("../../tools/runners/runners.js")).withProgramShell(exec, work);
}

export default function (command: Command): void {
  addKeyOptions(addBaudOption(addConfigOption(command)), "the payer of --fund, not the treasury")
    .option("--port <path>", "the device's serial port")
    .addOption(
      new Option("--exec <command>", "run this as the device, such as the Linux one").conflicts(
        "port",
      ),
    )
    .requiredOption("--policy <file>", "from etch policy")
    .option("--serial <number>", "the unit's serial number, which becomes its label", label)
    .option("--broker <host:port>", "as the device will reach it", parse.hostAndPort)
    .option("--ca <folder>", "give it a TLS credential from this authority")
    .addOption(
      new Option("--for-bridge", "keep that credential here, for etch bridge").conflicts("broker"),
    )
    .addOption(daysOption())
    .option(
      "--fund <amount>",
      "bring its balance up to this; else the relay's treasury does",
      parse.amount,
    )
    .option("--lock", "end by locking the shell, for good")
    .action((options: Options) =>
      withStore(options, "create", async (store, { chain }) => {
        const { serial, broker, lock, ca, days, forBridge } = options;
        if (forBridge && !ca) throw new UserError("--for-bridge needs --ca");
        if (lock && !broker)
          throw new UserError("--lock needs --broker, which cannot be set afterwards");
        const policy = await readPolicyFile(options.policy);
        checkServed(policy, chain);
        const known = await findChain(store);
        if (known && known.relay !== policy.relay) {
          throw new UserError(
            `the policy names relay key ${policy.relay}, but this relay's is ${known.relay}`,
          );
        }
        const tls = ca ? { authority: await Authority.open(ca), days } : undefined;
        const fund = await fundingOf(options, chain.rpc[0] as string, policy.chainId);
        const order = { store, policy, serial, broker, lock, tls, fund, forBridge };
        const record = await withShell(options, (shell) => provision(shell, order));
        process.stdout.write(stringify([record], { header: true, cast: { string: asText } }));
      }),
    );
}
