import { type Command, Option } from "commander";
import { UserError } from "../../common/errors.js";
import * as parse from "../../common/parse.js";
import { amountOf } from "../../eth/answers.js";
import { ExternalSigner } from "../../eth/external-signer.js";
import { connect } from "../../eth/node.js";
import { type Payer, type Signer, signerOf } from "../../eth/transact.js";
import type { Hex } from "../../protocol/bytes.js";
import type { SigningKey } from "../../protocol/keys.js";

export interface KeyOptions {
  keystore?: string;
  passwordFile?: string;
  signer?: string;
  account?: Hex;
}

/** Someone may have to approve each request by hand. */
const SIGNER_TIMEOUT_MS = 10 * 60_000;

export function addKeyOptions(command: Command, whose: string): Command {
  const signer = new Option("--signer <url>", "Clef or Web3Signer, in place of a keystore");
  return command
    .option("--keystore <file>", `the encrypted key of ${whose}`)
    .option("--password-file <file>", "holds its password")
    .addOption(signer.conflicts(["keystore", "passwordFile"]))
    .addOption(
      new Option("--account <address>", "which of the signer's keys")
        .argParser(parse.address)
        .conflicts("keystore"),
    );
}

export async function openKey(options: KeyOptions): Promise<SigningKey | ExternalSigner> {
  const { keystore, passwordFile, signer, account } = options;
  if (signer && account) return new ExternalSigner(signer, account, SIGNER_TIMEOUT_MS);
  if (!keystore || !passwordFile) {
    throw new UserError("give --keystore and --password-file, or --signer and --account");
  }
  return (await import("../../eth/wallet.js")).openKey({ keystore, passwordFile });
}

/** Fails at once if the node is out of reach or on another chain. */
export async function openPayer(
  key: SigningKey | Signer,
  url: string,
  chainId: bigint,
): Promise<Payer> {
  const node = connect(url, chainId);
  await node.ask(amountOf, "eth_chainId");
  const onSend = (hash: Hex) => console.error(`Sending transaction ${hash}`);
  return { node, chainId, signer: signerOf(key), onSend };
}
