// The archive's part in a running relay, besides the engine's writes.

import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { messageOf } from "../common/errors.js";
import { sync } from "../common/output.js";
import { requireWritable } from "../common/writable.js";
import { refill } from "../service/archive/refill.js";
import type { Logger } from "../service/options.js";
import { Archive } from "../store/archive/archive.js";
import { missingFiles, unmarkEnrolments } from "../store/archived.js";
import type { Store } from "../store/store.js";
import type { Config } from "./config.js";

/** PostgreSQL may be restored, or fail over to a replica that is behind, under a running relay. */
export const REFILL_MS = 30_000;

async function makeDirectory(directory: string): Promise<void> {
  if (await mkdir(directory, { recursive: true })) await sync(dirname(directory));
}

/** Only the default directory is made. A configuration that names none starts even if it cannot be. */
export async function openArchive({ archive, database }: Config, log: Logger) {
  if (!archive) return undefined;
  const { directory, isDefault } = archive;
  try {
    if (isDefault) await makeDirectory(directory);
    await requireWritable(directory);
    return new Archive(directory);
  } catch (error) {
    if (!isDefault || directory.startsWith(database)) throw error;
    const advice = "no archive, so a restore would lose readings: set archive.directory";
    log.error({ error: messageOf(error) }, advice);
    return undefined;
  }
}

/** Gives a function that refills the database, and has enrolments archived again if a file is missing. */
export function archiveChecker(
  store: Store,
  chainId: bigint,
  log: Logger,
  isDefault = false,
): () => Promise<void> {
  let reported = new Set<string>();
  return async () => {
    const { archive } = store;
    if (!archive) return;
    if (isDefault) await makeDirectory(archive.directory);
    const { batches, enrolments, rounds, damaged } = await refill(store, archive, chainId);
    if (batches + enrolments + rounds > 0)
      log.warn({ batches, enrolments, rounds }, "refilled from the archive");
    for (const file of damaged) log.error({ file }, "part of the archive is damaged");

    const missing = await missingFiles(store, archive);
    if (missing.some((name) => !reported.has(name))) {
      // One may have held a revocation, which the next restore would then undo.
      await unmarkEnrolments(store);
      log.error(
        { directory: archive.directory, files: missing.length, first: missing[0] },
        "files of the archive are missing or cut short; put them back if you can",
      );
    }
    reported = new Set(missing);
  };
}
