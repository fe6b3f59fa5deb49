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
      const counts = await moveToPostgres(database, url);
      const devices = plural(counts.get("devices") ?? 0, "device");
      console.log(
        `Moved ${devices} and ${plural(counts.get("batches") ?? 0, "batch", "batches")}.`,
      );
      const keep = archive?.isDefault ? `, and archive.directory to ${archive.directory}` : "";
      console.log(`Set database to that URL${keep}. Then start the relay.`);
    });
}
