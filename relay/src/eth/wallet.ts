// Keys that are kept in a keystore file, with the password in another.
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { messageOf, UserError } from "../common/errors.js";
import { readUserText } from "../common/files.js";
import { createFile, PRIVATE } from "../common/output.js";
import { type SigningKey, signingKey } from "../protocol/keys.js";
import { formatKeystore, parseKeystore, unlock } from "./keystore.js";

export interface KeyOptions {
  keystore: string;
  passwordFile: string;
}

const MAX_FILE_SIZE = 1 << 20;

/** As geth reads a password file. */
const firstLine = (text: string): string => text.split(/\r*\n/, 1)[0] as string;

async function findSecret(json: string, text: string, passwordFile: string): Promise<Buffer> {
  const keystore = parseKeystore(json);
  const line = firstLine(text);
  // Foundry takes every line, and ethers, which wrote Etch's first keystores, normalises them.
  const whole = text.replace(/\r?\n$/, "");
  for (const password of new Set([line, whole, whole.normalize("NFKC")])) {
    const secret = await unlock(keystore, password);
    if (secret) return secret;
  }
  if (text.trim() !== line && (await unlock(keystore, text.trim()))) {
    throw new UserError(
      `${passwordFile} has a stray space or blank line beside the password; remove it`,
    );
  }
  throw new UserError(`incorrect password in ${passwordFile}`);
}

export async function openKey({ keystore, passwordFile }: KeyOptions): Promise<SigningKey> {
  const json = await readUserText(keystore, MAX_FILE_SIZE);
  const text = await readUserText(passwordFile, MAX_FILE_SIZE);
  try {
    return signingKey(await findSecret(json, text, passwordFile));
  } catch (cause) {
    throw new UserError(`cannot open ${keystore}: ${messageOf(cause)}`);
  }
}

/** Makes a key, and a random password unless its file exists. It never replaces a file. */
export async function createKey({ keystore, passwordFile }: KeyOptions): Promise<SigningKey> {
  if (existsSync(keystore)) throw new UserError(`${keystore}: file already exists`);
  if (!existsSync(passwordFile)) {
    await createFile(passwordFile, `${randomBytes(24).toString("base64url")}\n`, PRIVATE);
  }
  const password = firstLine(await readUserText(passwordFile, MAX_FILE_SIZE));
  if (!password) throw new UserError(`the first line of ${passwordFile} is empty`);
  if (password !== password.trim()) {
    throw new UserError(`${passwordFile} has a stray space beside the password; remove it`);
  }
  const secret = randomBytes(32);
  await createFile(keystore, await formatKeystore(secret, password), PRIVATE);
  return signingKey(secret);
}
