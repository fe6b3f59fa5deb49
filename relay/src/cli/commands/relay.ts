import { setFlagsFromString } from "node:v8";
import type { Command } from "commander";
import { checkRelay } from "../../server/check.js";
import { loadConfig } from "../../server/config.js";
import { runRelay } from "../../server/relay.js";
import { addConfigOption, type StoreOptions } from "../options/store.js";

/** All that was acknowledged is durable, so a stop that drags may simply be cut short. */
const STOP_MS = 15_000;

export default function (command: Command): void {
  addConfigOption(command)
    .option("--check", "check all that a start needs, and change nothing")
    .action(async ({ config: file, check }: StoreOptions & { check?: boolean }) => {
      const config = await loadConfig(file);
      if (check) {
        for (const warning of await checkRelay(config)) console.error(`warning: ${warning}`);
        return console.log("the configuration is valid");
      }
      // Left alone on a large machine, V8 lets garbage grow to three times the live heap.
      setFlagsFromString("--heap-growing-percent=120");
      const relay = await runRelay(config);
      await new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
      setTimeout(() => process.exit(), STOP_MS).unref();
      await relay.stop();
    });
}
