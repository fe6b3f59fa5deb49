import { existsSync } from "node:fs";
import type { Command } from "commander";
import { UserError } from "../../common/errors.js";
import { plural } from "../../common/units.js";
import { loadConfig } from "../../server/config.js";
import { refill } from "../../service/archive/refill.js";
import type { Archive } from "../../store/archive/archive.js";
import { restore } from "../../store/backup.js";
import type { Store } from "../../store/store.js";
import { addConfigOption, type StoreOptions, withStore } from "../options/store.js";

async function refillAndPrint(store: Store, chainId: bigint): Promise<void> {
  const { batches, enrolments, damaged } = await refill(store, store.archive as Archive, chainId);
  const counts = `${plural(batches, "batch", "batches")} and ${plural(enrolments, "enrolment")}`;
  console.log(`${counts} refilled from the archive`);
  if (damaged.size > 0)
    throw new UserError(`damaged parts were left out of ${[...damaged].join(", ")}`);
}

export default function (command: Command): void {
  addConfigOption(command)
    .argument("<file>", "what etch backup wrote")
    .action(async (file: string, options: StoreOptions) => {
      const { database, archive, chain } = await loadConfig(options.config);
      const { batches, kept } = await restore(database, file);
      if (kept) console.log(`the old database is now ${kept}`);
      console.log(`${plural(batches, "batch", "batches")} restored to ${database}`);
      if (!archive || (archive.isDefault && !existsSync(archive.directory))) {
        return console.error("there is no archive: what devices freed since the backup is lost");
      }
      await withStore(options, "existing", (store) => refillAndPrint(store, chain.id));
    });
}
