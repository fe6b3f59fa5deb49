import { existsSync } from "node:fs";
import type { Command } from "commander";
import { UserError } from "../../common/errors.js";
import { type Config, loadConfig } from "../../server/config.js";
import { Archive } from "../../store/archive/archive.js";
import { isPostgresUrl, openStore, type Store } from "../../store/store.js";

export interface StoreOptions {
  config?: string;
}

export const addConfigOption = (command: Command): Command =>
  command.option("-c, --config <file>", "the relay's configuration");

/** Runs some work on the relay's database. Only a command that enrols may create it. */
export async function withStore<T>(
  options: StoreOptions,
  mode: "create" | "existing",
  work: (store: Store, config: Config) => Promise<T>,
): Promise<T> {
  const config = await loadConfig(options.config);
  if (mode === "existing" && !isPostgresUrl(config.database) && !existsSync(config.database)) {
    throw new UserError(`there is no database at ${config.database}`);
  }
  const store = await openStore(
    config.database,
    config.archive && new Archive(config.archive.directory),
  );
  try {
    return await work(store, config);
  } finally {
    await store.close();
  }
}
