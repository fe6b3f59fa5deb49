import { Argument, type Command } from "commander";
import { deploy } from "../../admin/contracts/deploy.js";
import { chainOption, rpcOption } from "../options/chain.js";
import { addKeyOptions, type KeyOptions, openKey, openPayer } from "../options/key.js";

const CONTRACTS = ["Notary", "StoringNotary", "SignedPayloads", "CommitReveal"];

export default function (command: Command): void {
  addKeyOptions(command, "the account that pays")
    .addArgument(new Argument("[contract]", "which one").choices(CONTRACTS).default("Notary"))
    .addOption(rpcOption().makeOptionMandatory())
    .addOption(chainOption())
    .action(async (name: string, options: KeyOptions & { rpc: string; chain: bigint }) => {
      const payer = await openPayer(await openKey(options), options.rpc, options.chain);
      const { address, block } = await deploy(payer, name);
      console.error(`Deployed ${name} in block ${block}.`);
      console.log(address);
    });
}
