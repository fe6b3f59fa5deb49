#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command } from "commander";
import { guardStdout } from "./cli/stdout.js";
import { messageOf } from "./common/errors.js";
import { packagePath } from "./common/paths.js";
import { printableLines } from "./common/units.js";

/** Each is a file in cli/commands/, loaded only when it is named, so that `etch` starts fast. */
const COMMANDS: Record<string, string> = {
  demo: "Notarise readings on a local chain, and verify each one",
  init: "Set up a fleet: its keys, contract, certificates, configuration and policy",
  key: "Make encrypted keys for owners and relays",
  deploy: "Put the Notary contract on a chain",
  ca: "Make the certificates for a broker and a relay",
  policy: "Print the shell line that gives a device its key and policy",
  provision: "Make a blank device ready for the field, over its serial port",
  device: "Enrol, inspect, update, revoke and retire devices",
  owner: "Anchor an owner's records of its devices, and sign their updates",
  relay: "Store what devices send, submit it, and follow it to the end",
  backup: "Copy the relay's SQLite database, while it runs",
  restore: "Put a backup in place of the SQLite database, and refill it from the archive",
  move: "Move a stopped relay's fleet from SQLite to PostgreSQL",
  bridge: "Connect devices that have no network to the broker",
  proof: "Write the proof of one reading",
  verify: "Check a proof against the chain",
  export: "Write a device's readings as JSON Lines or CSV",
  audit: "Check an export against the chain",
  report: "Audit an export, and write a page of its verdict, charts and figures",
  verifier: "Write the one-file page that checks proofs and exports in a browser",
  bindgen: "Write C functions for a contract's calls and results, or for EIP-712 data",
};

interface CommandFile {
  default(command: Command): void;
}

const { version } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
const program = new Command("etch")
  .description("Notarise readings from microcontrollers that are their own Ethereum account")
  .version(version)
  .configureOutput({ outputError: (text, write) => write(printableLines(text)) });

const [first, second] = process.argv.slice(2);
const wanted = first === "help" ? second : first;

guardStdout();
try {
  for (const [name, summary] of Object.entries(COMMANDS)) {
    const command = program.command(name).description(summary);
    if (name === wanted)
      ((await import(`./cli/commands/${name}.js`)) as CommandFile).default(command);
  }
  await program.parseAsync();
} catch (error) {
  console.error(process.env.ETCH_DEBUG ? error : `etch: ${printableLines(messageOf(error))}`);
  process.exitCode = 1;
}
