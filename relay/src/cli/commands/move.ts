import { existsSync } from "node:fs";
import type { Command } from "commander";
import { UserError } from "../../common/errors.js";
import { plural } from "../../common/units.js";
import { loadConfig } from "../../server/config.js";
import { moveToPostgres } from "../../store/move.js";
import { isPostgresUrl } from "../../store/store.js";
import { addConfigOption, type StoreOptions } from "../options/store.js";

export default function (command: Command): void {
  addConfigOption(command)
    .argument("<url>", "an empty PostgreSQL database; PGPASSWORD may give its password")
    .action(async (url: string, options: StoreOptions) => {
      const { database, archive } = await loadConfig(options.config);
      if (!isPostgresUrl(database) && !existsSync(database)) {
        throw new UserError(`there is no database at ${database}`);
      }
      if (archive?.isDefault && !isPostgresUrl(database) && existsSync(archive.directory)) {
        throw new UserError(
          `first set archive.directory to ${archive.directory}, or the archive would be left behind`,
        );
      }
      const counts = await moveToPostgres(database, url);
      const devices = plural(counts.get("devices") ?? 0, "device");
      console.log(
        `Moved ${devices} and ${plural(counts.get("batches") ?? 0, "batch", "batches")}.`,
      );
      console.log("Set database to that URL. Then start the relay.");
    });
}
