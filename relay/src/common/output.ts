import { createWriteStream } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { fileError } from "./errors.js";

/** Writes to a file, whole or not at all, or else to standard output. */
export async function writeOutput(
  path: string | undefined,
  text: Iterable<string> | AsyncIterable<string>,
): Promise<void> {
  const source = Readable.from(text, { highWaterMark: 1 });
  if (!path) return pipeline(source, process.stdout, { end: false });
  const partial = `${path}.${process.pid}.partial`;
  try {
    await pipeline(source, createWriteStream(partial, { flush: true }));
    await rename(partial, path);
  } catch (error) {
    await rm(partial, { force: true });
    throw fileError(path, error);
  }
}
