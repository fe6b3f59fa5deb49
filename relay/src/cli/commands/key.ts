import { randomBytes } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import type { Command } from "commander";
import { hexlify, Wallet } from "ethers";
import { UserError } from "../../common/errors.js";
import { fileError } from "../../common/files.js";
import { openWallet, readPassword } from "../../eth/wallet.js";

function writeNew(path: string, text: string): void {
  try {
    writeFileSync(path, `${text}\n`, { flag: "wx", mode: 0o600, flush: true });
  } catch (error) {
    throw fileError(path, error);
  }
}

export default function (command: Command): void {
  command
    .command("new <keystore>")
    .description("Make a key in an encrypted keystore, and print its address")
    .requiredOption("--password-file <file>", "holds the password; made at random if it is missing")
    .action(async (keystore: string, { passwordFile }: { passwordFile: string }) => {
      if (!existsSync(passwordFile)) writeNew(passwordFile, randomBytes(24).toString("base64url"));
      const password = await readPassword(passwordFile);
      if (!password) throw new UserError(`${passwordFile} is empty`);
      const wallet = new Wallet(hexlify(randomBytes(32)));
      writeNew(keystore, await wallet.encrypt(password));
      console.log(wallet.address);
    });

  command
    .command("address <keystore>")
    .description("Check a keystore's password, and print its address")
    .requiredOption("--password-file <file>", "holds the password")
    .action(async (keystore: string, { passwordFile }: { passwordFile: string }) => {
      console.log((await openWallet({ keystore, passwordFile })).address);
    });
}
