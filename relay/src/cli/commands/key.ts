import type { Command } from "commander";
import { checksummed } from "../../common/parse.js";
import { createKey, openKey } from "../../eth/wallet.js";

export default function (command: Command): void {
  command
    .command("new <keystore>")
    .description("Make a key in an encrypted keystore, and print its address")
    .requiredOption("--password-file <file>", "holds the password; made at random if it is missing")
    .action(async (keystore: string, { passwordFile }: { passwordFile: string }) => {
      console.log(checksummed((await createKey({ keystore, passwordFile })).address));
    });

  command
    .command("address <keystore>")
    .description("Check a keystore's password, and print its address")
    .requiredOption("--password-file <file>", "holds the password")
    .action(async (keystore: string, { passwordFile }: { passwordFile: string }) => {
      console.log(checksummed((await openKey({ keystore, passwordFile })).address));
    });
}
