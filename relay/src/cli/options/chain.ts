import { type Command, Option } from "commander";
import * as parse from "../../common/parse.js";
import type { Finality } from "../../eth/node.js";
import type { Hex } from "../../protocol/bytes.js";
import { withVerdictStatus } from "../verdict.js";

export interface VerifierOptions {
  rpc?: string;
  chain: bigint;
  contract: Hex[];
  finality: Finality;
  owner?: Hex;
  aggregator?: Hex[];
  fromBlock: number;
}

export const rpcOption = (): Option => new Option("--rpc <url>", "a JSON-RPC node that you trust");

export const chainOption = (): Option =>
  new Option("--chain <id>", "the chain's id").argParser(parse.chainId).makeOptionMandatory();

/** What a verifier takes from its user. */
export function addVerifierOptions(
  command: Command,
  rpc = rpcOption().makeOptionMandatory(),
): Command {
  const depthHelp = "blocks that must follow, if not the node's tag";
  return withVerdictStatus(command)
    .addOption(rpc)
    .addOption(chainOption())
    .requiredOption(
      "--contract <address>",
      "the Notary; repeat if it changed",
      parse.each(parse.address),
    )
    .option("--owner <address>", "also require this owner's records of the device", parse.address)
    .option(
      "--aggregator <address>",
      "count its rounds, besides those in the owner's terms; may be repeated",
      parse.each(parse.address),
    )
    .option(
      "--from-block <number>",
      "where to start: the block of the Notary's deployment",
      parse.integer(),
      0,
    )
    .option("--finality <depth>", depthHelp, parse.finality, "finalized");
}
