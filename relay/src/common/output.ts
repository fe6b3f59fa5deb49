import { open, rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { fileError } from "./files.js";

/** Waits until a file's bytes, or a directory's names, would survive a power cut. */
export async function sync(path: string): Promise<void> {
  const handle = await open(path, "r");
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** Puts a finished file in its place, so that it is there whole or not at all. */
export async function install(draft: string, path: string): Promise<void> {
  await sync(draft);
  await rename(draft, path);
  await sync(dirname(path));
}

/** Writes to a file, whole or not at all, or else to standard output. */
export async function writeOutput(
  path: string | undefined,
  text: Iterable<string> | AsyncIterable<string>,
): Promise<void> {
  if (!path) return pipeline(text, process.stdout, { end: false });
  const partial = `${path}.${process.pid}.partial`;
  try {
    await writeFile(partial, text);
    await install(partial, path);
  } catch (error) {
    await rm(partial, { force: true });
    throw fileError(path, error);
  }
}
