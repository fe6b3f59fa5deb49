#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command } from "commander";
import { messageOf } from "./errors.js";
import { packagePath } from "./paths.js";

/** Each is a file in commands/, loaded only when it is named, so that `etch` starts fast. */
const COMMANDS: Record<string, string> = {};

interface CommandFile {
  default(command: Command): void;
}

const { version } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
const program = new Command("etch")
  .description("Notarise readings from microcontrollers that are their own Ethereum account")
  .version(version);

const [first, second] = process.argv.slice(2);
const wanted = first === "help" ? second : first;

try {
  for (const [name, summary] of Object.entries(COMMANDS)) {
    const command = program.command(name).description(summary);
    if (name === wanted) ((await import(`./commands/${name}.js`)) as CommandFile).default(command);
  }
  await program.parseAsync();
} catch (error) {
  console.error(process.env.ETCH_DEBUG ? error : `etch: ${messageOf(error)}`);
  process.exitCode = 1;
}
