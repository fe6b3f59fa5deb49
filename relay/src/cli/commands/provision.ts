import type { Command } from "commander";
import { stringify } from "csv-stringify/sync";
import { asText } from "../../admin/csv.js";
import { label } from "../../admin/enrolment/import.js";
import { checkServed, readPolicyFile } from "../../admin/owner/policy.js";
import { Authority } from "../../admin/pki/authority.js";
import { fundOnce } from "../../admin/provisioning/fund.js";
import { type Order, provision } from "../../admin/provisioning/provision.js";
import { UserError } from "../../common/errors.js";
import * as parse from "../../common/parse.js";
import { type KeyOptions, openKey } from "../../eth/wallet.js";
import { findChain } from "../../store/chain-state.js";
import {
  addBaudOption,
  type SerialOptions,
  withSerialShell,
} from "../../transport/serial/serial.js";
import { daysOption } from "../options/days.js";
import { openPayer } from "../options/key.js";
import { addConfigOption, type StoreOptions, withStore } from "../options/store.js";

interface Options
  extends StoreOptions,
    SerialOptions,
    Partial<KeyOptions>,
    Pick<Order, "serial" | "broker" | "lock"> {
  policy: string;
  ca?: string;
  days: number;
  fund?: bigint;
}

async function fundingOf(
  { fund, keystore, passwordFile }: Options,
  rpc: string,
  chainId: bigint,
): Promise<Order["fund"]> {
  if (fund === undefined) return undefined;
  if (!keystore || !passwordFile)
    throw new UserError("--fund needs --keystore and --password-file");
  const payer = await openPayer(await openKey({ keystore, passwordFile }), rpc, chainId);
  return (address) => fundOnce(payer, address, fund);
}

export default function (command: Command): void {
  addBaudOption(addConfigOption(command))
    .requiredOption("--port <path>", "the device's serial port")
    .requiredOption("--policy <file>", "from etch policy")
    .option("--serial <number>", "the unit's serial number, which becomes its label", label)
    .option("--broker <host:port>", "as the device will reach it", parse.hostAndPort)
    .option("--ca <folder>", "give it a TLS credential from this authority")
    .addOption(daysOption())
    .option(
      "--fund <amount>",
      "bring its balance up to this; else the relay's treasury does",
      parse.amount,
    )
    .option("--keystore <file>", "the key that pays for --fund; not the relay's treasury")
    .option("--password-file <file>", "holds its password")
    .option("--lock", "end by locking the shell, for good")
    .action((options: Options) =>
      withStore(options, "create", async (store, { chain }) => {
        const { serial, broker, lock, ca, days } = options;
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
        const order = { store, policy, serial, broker, lock, tls, fund };
        const record = await withSerialShell(options, (shell) => provision(shell, order));
        process.stdout.write(stringify([record], { header: true, cast: { string: asText } }));
      }),
    );
}
