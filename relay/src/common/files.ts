import { createReadStream } from "node:fs";
import { fileError, UserError } from "./errors.js";

/** A whole file or pipe, refused as soon as it passes a limit in bytes. */
export async function readUserFile(path: string, limit: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  try {
    for await (const chunk of createReadStream(path, { end: limit })) chunks.push(chunk);
  } catch (error) {
    throw fileError(path, error);
  }
  const bytes = Buffer.concat(chunks);
  if (bytes.length > limit) throw new UserError(`${path} is larger than ${limit >> 20} MiB`);
  return bytes;
}

export async function readUserText(path: string, limit: number): Promise<string> {
  const bytes = await readUserFile(path, limit);
  try {
    if (bytes.includes(0)) throw new TypeError("it holds a NUL");
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new UserError(`${path} is not UTF-8 text; save it again as UTF-8`, { cause });
  }
}
