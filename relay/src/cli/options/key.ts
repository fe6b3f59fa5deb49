import type { Command } from "commander";
import { amountOf } from "../../eth/answers.js";
import { connect } from "../../eth/node.js";
import { localSigner, type Payer } from "../../eth/transact.js";
import type { SigningKey } from "../../protocol/keys.js";

export function addKeyOptions(command: Command, whose: string): Command {
  return command
    .requiredOption("--keystore <file>", `the encrypted key of ${whose}`)
    .requiredOption("--password-file <file>", "holds its password");
}

/** Fails at once if the node is out of reach or on another chain. */
export async function openPayer(key: SigningKey, url: string, chainId: bigint): Promise<Payer> {
  const node = connect(url, chainId);
  await node.ask(amountOf, "eth_chainId");
  return { node, chainId, signer: localSigner(key) };
}
