import { createInterface } from "node:readline/promises";
import type { Command } from "commander";
import { formatEther } from "ethers";
import { readUpdate, writeUpdate } from "../../../admin/owner/update-file.js";
import { signUpdate, type Update } from "../../../admin/owner/updates.js";
import { UserError } from "../../../common/errors.js";
import { plural } from "../../../common/units.js";
import type { Hex } from "../../../protocol/bytes.js";
import { type Policy, PolicyFlag } from "../../../protocol/policy.js";
import { addKeyOptions, type KeyOptions, openKey } from "../../options/key.js";

/** More would push the policy off the screen. */
const DEVICES_SHOWN = 10;

function describeCall({ destination, selector }: Policy["calls"][number]): string {
  if (destination === "0x") return "deployments";
  return selector === "0x" ? `transfers to ${destination}` : `${selector} on ${destination}`;
}

/** All of it comes from the bytes that are signed, since the machine that wrote them may lie. */
function describeUpdate({ policy, devices }: Update, signer: Hex): string {
  const ether = (wei: bigint) => `${formatEther(wei)} ether`;
  const list = (items: string[]) => items.join(", ") || "none";
  const shown = devices.slice(0, DEVICES_SHOWN).map(({ address }) => address);
  if (devices.length > shown.length) shown.push(`and ${devices.length - shown.length} more`);
  const fields = {
    devices: list(shown),
    chain: policy.chainId,
    contract: policy.contract,
    owner: `${policy.owner} (${policy.owner === signer ? "this key" : "ANOTHER KEY: this one loses the devices"})`,
    relay: policy.relay,
    aggregator: policy.aggregator ?? "none",
    "max fee": ether(policy.maxFee),
    "max value": ether(policy.maxValue),
    budget: ether(policy.budget),
    refill: `${ether(policy.refill)} a day`,
    calls: list(policy.calls.map(describeCall)),
    domains: list(policy.domains),
    delegates: list(policy.delegates),
    messages: policy.flags & PolicyFlag.allowMessages ? "allowed" : "not allowed",
    retire: policy.flags & PolicyFlag.retire ? "YES: they stop recording for good" : "no",
  };
  const lines = Object.entries(fields).map(([name, value]) => `  ${name.padEnd(11)} ${value}`);
  return [
    `Policy version ${policy.version}, for ${plural(devices.length, "device")}:`,
    ...lines,
  ].join("\n");
}

async function confirm(): Promise<void> {
  if (!process.stdin.isTTY) throw new UserError("nothing was signed; if that is right, give --yes");
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question("Sign it? [y/N] ").finally(() => terminal.close());
  if (!/^y(es)?$/i.test(answer.trim())) throw new UserError("nothing was signed");
}

async function run(file: string, options: KeyOptions & { output?: string; yes?: boolean }) {
  const [update, key] = [await readUpdate(file), await openKey(options)];
  console.error(describeUpdate(update, key.address));
  if (!options.yes) await confirm();
  const signed = await signUpdate(update, key);
  const unsigned = update.devices.length - signed.devices.length;
  const why = `only a keystore can sign for the firmware of ${plural(unsigned, "device")}`;
  if (unsigned > 0 && signed.devices.length === 0) throw new UserError(why);
  if (unsigned > 0) console.error(`Left out: ${why}`);
  await writeUpdate(options.output, signed);
  console.error(
    `Signed for ${plural(signed.devices.length, "device")}. Give it to etch device submit.`,
  );
}

export function addSignCommand(parent: Command): void {
  const command = parent
    .command("sign")
    .description("Show a policy update and sign it, with no database or node");
  addKeyOptions(command, "the present owner")
    .argument("<file>", "from etch device update or retire, with --prepare")
    .option("-o, --output <file>", "write it here")
    .option("--yes", "do not ask first")
    .action(run);
}
