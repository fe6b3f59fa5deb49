import type { Command } from "commander";
import { addConfigOption, type StoreOptions } from "../options/store.js";
import { backUp } from "../relay/backup.js";
import { loadConfig } from "../relay/config.js";
import { plural } from "../units.js";

export default function (command: Command): void {
  addConfigOption(command)
    .argument("<file>", "where to put the copy")
    .action(async (file: string, options: StoreOptions) => {
      const batches = await backUp((await loadConfig(options.config)).database, file);
      console.log(`${plural(batches, "batch", "batches")} copied to ${file}`);
    });
}
