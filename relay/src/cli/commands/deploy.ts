import { Argument, type Command } from "commander";
import { deploy } from "../../admin/contracts/deploy.js";
import { addKeyOptions, type KeyOptions, onChain, openWallet } from "../../eth/wallet.js";
import { chainOption, rpcOption } from "../options/chain.js";

const CONTRACTS = ["Notary", "StoringNotary", "SignedPayloads", "CommitReveal"];

export default function (command: Command): void {
  addKeyOptions(command, "the account that pays")
    .addArgument(new Argument("[contract]", "which one").choices(CONTRACTS).default("Notary"))
    .addOption(rpcOption().makeOptionMandatory())
    .addOption(chainOption())
    .action(async (name: string, options: KeyOptions & { rpc: string; chain: bigint }) => {
      const wallet = await onChain(await openWallet(options), options.rpc, options.chain);
      const { address, block } = await deploy(wallet, name);
      console.error(`Deployed ${name} in block ${block}.`);
      console.log(address);
    });
}
