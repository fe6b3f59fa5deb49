import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { getSystemErrorMap } from "node:util";
import { UserError } from "./errors.js";

/** Words a failed system call on a user's file. Any other error passes through. */
export function fileError(path: string, cause: unknown): unknown {
  const { errno } = cause as NodeJS.ErrnoException;
  const text = errno === undefined ? undefined : getSystemErrorMap().get(errno)?.[1];
  return text ? new UserError(`${path}: ${text}`, { cause }) : cause;
}

async function* readChunks(path: string, end?: number): AsyncGenerator<Buffer> {
  try {
    yield* createReadStream(path, { end, highWaterMark: 1 << 18 });
  } catch (error) {
    throw fileError(path, error);
  }
}

/** A whole file or pipe, refused as soon as it passes a limit in bytes. */
export async function readUserFile(path: string, limit: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of readChunks(path, limit)) chunks.push(chunk);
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

async function listJsonLines(path: string): Promise<string[]> {
  if (!(await stat(path)).isDirectory()) return [path];
  const names = (await readdir(path, { recursive: true })).filter((n) => n.endsWith(".jsonl"));
  if (names.length === 0) throw new UserError(`${path} holds no .jsonl files`);
  return names.sort().map((name) => join(path, name));
}

/** Takes files, and directories of `.jsonl` files such as the relay's archive. */
export async function* openExports(paths: string[]) {
  for (const path of paths) {
    const names = await listJsonLines(path).catch((error) =>
      Promise.reject(fileError(path, error)),
    );
    for (const name of names) yield { name, stream: () => readChunks(name) };
  }
}
