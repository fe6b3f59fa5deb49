import { constants, existsSync } from "node:fs";
import { access } from "node:fs/promises";
import { dirname } from "node:path";
import { fileError } from "./files.js";

/** Throws unless this user may write the path, or make it. It makes nothing. */
export async function requireWritable(path: string): Promise<void> {
  let nearest = path;
  while (!existsSync(nearest) && nearest !== dirname(nearest)) nearest = dirname(nearest);
  // With the slash, a file that stands where a folder must be is refused.
  await access(nearest === path ? path : `${nearest}/`, constants.W_OK).catch((error) =>
    Promise.reject(fileError(nearest, error)),
  );
}
