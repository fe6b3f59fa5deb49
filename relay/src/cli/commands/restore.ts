import type { Command } from "commander";
import { plural } from "../../common/units.js";
import { loadConfig } from "../../server/config.js";
import { restore } from "../../store/backup.js";
import { addConfigOption, type StoreOptions } from "../options/store.js";

export default function (command: Command): void {
  addConfigOption(command)
    .argument("<file>", "what etch backup wrote")
    .action(async (file: string, options: StoreOptions) => {
      const { database } = await loadConfig(options.config);
      const { batches, kept } = await restore(database, file);
      if (kept) console.log(`the old database is now ${kept}`);
      console.log(`${plural(batches, "batch", "batches")} restored to ${database}`);
    });
}
