import type { Wallet } from "ethers";
import { messageOf, UserError } from "../common/errors.js";
import { readUserText } from "../common/files.js";
import { type SigningKey, signingKey } from "../protocol/keys.js";

export interface KeyOptions {
  keystore: string;
  passwordFile: string;
}

export async function readPassword(path: string): Promise<string> {
  return (await readUserText(path, 1 << 20)).replace(/\r?\n$/, "");
}

export async function openWallet({ keystore, passwordFile }: KeyOptions): Promise<Wallet> {
  const json = await readUserText(keystore, 1 << 20);
  const password = await readPassword(passwordFile);
  // Loaded late, since ethers takes longer than most commands that share a file with this.
  const { Wallet } = await import("ethers");
  try {
    return new Wallet((await Wallet.fromEncryptedJson(json, password)).privateKey);
  } catch (cause) {
    throw new UserError(`cannot open ${keystore}: ${messageOf(cause)}`);
  }
}

export const openKey = async (options: KeyOptions): Promise<SigningKey> =>
  signingKey((await openWallet(options)).privateKey);
