import type { Command } from "commander";
import { plural } from "../../common/units.js";
import { loadConfig } from "../../server/config.js";
import { backUp } from "../../store/backup.js";
import { addConfigOption, type StoreOptions } from "../options/store.js";

export default function (command: Command): void {
  addConfigOption(command)
    .argument("<file>", "where to put the copy")
    .action(async (file: string, options: StoreOptions) => {
      const batches = await backUp((await loadConfig(options.config)).database, file);
      console.log(`${plural(batches, "batch", "batches")} copied to ${file}`);
    });
}
