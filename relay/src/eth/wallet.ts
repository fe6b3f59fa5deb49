import type { Command } from "commander";
import type { Wallet } from "ethers";
import { connect } from "../cli/options/chain.js";
import { messageOf, UserError } from "../common/errors.js";
import { readUserText } from "../common/files.js";
import { ask } from "./reader.js";

export interface KeyOptions {
  keystore: string;
  passwordFile: string;
}

export function addKeyOptions(command: Command, whose: string): Command {
  return command
    .requiredOption("--keystore <file>", `the encrypted key of ${whose}`)
    .requiredOption("--password-file <file>", "holds its password");
}

export async function readPassword(path: string): Promise<string> {
  return (await readUserText(path, 1 << 20)).replace(/\r?\n$/, "");
}

export async function openWallet({ keystore, passwordFile }: KeyOptions): Promise<Wallet> {
  const [json, password] = [
    await readUserText(keystore, 1 << 20),
    await readPassword(passwordFile),
  ];
  // Loaded late, since ethers takes longer than most commands that share a file with this.
  const { Wallet } = await import("ethers");
  try {
    return new Wallet((await Wallet.fromEncryptedJson(json, password)).privateKey);
  } catch (cause) {
    throw new UserError(`cannot open ${keystore}: ${messageOf(cause)}`);
  }
}

/** The same key, able to send. There is no cache, which would give stale nonces. */
export async function onChain(wallet: Wallet, url: string, chainId: bigint): Promise<Wallet> {
  await ask(connect(url, chainId), "eth_chainId");
  const { JsonRpcProvider } = await import("ethers");
  const options = {
    staticNetwork: true,
    cacheTimeout: -1,
    batchMaxCount: 1,
    pollingInterval: 1000,
  };
  return wallet.connect(new JsonRpcProvider(url, chainId, options));
}
