import { randomBytes } from "node:crypto";
import { mkdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { UserError } from "../../common/errors.js";
import { fileError } from "../../common/files.js";
import { replaceFile, sync } from "../../common/output.js";
import type { Batch } from "../../domain/batch/batch.js";
import { exportLines } from "../../evidence/export.js";
import { unpackBatch } from "../../store/final-batches.js";
import type { Archive } from "./archiver.js";

function* linesOf(batches: Batch[], chainId: bigint): Generator<string> {
  for (const batch of batches) yield exportLines(unpackBatch(chainId, batch));
}

/**
 * Export files, in a folder for each day. The directory itself is never made here: if its mount
 * is missing, the second copy would land on the same disk as the first.
 */
export async function openArchive(directory: string): Promise<Archive> {
  const found = await stat(directory).catch((error) => Promise.reject(fileError(directory, error)));
  if (!found.isDirectory()) throw new UserError(`${directory} is not a directory`);
  return {
    async write(batches, chainId) {
      const folder = join(directory, new Date().toISOString().slice(0, 10));
      await mkdir(folder).catch((error) => error.code === "EEXIST" || Promise.reject(error));
      await sync(directory);
      const name = `${batches[0]?.blockNumber}-${randomBytes(6).toString("hex")}.jsonl`;
      await replaceFile(join(folder, name), linesOf(batches, chainId));
    },
  };
}
