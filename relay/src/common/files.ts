import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { getSystemErrorMap } from "node:util";
import { createGunzip } from "node:zlib";
import { UserError } from "./errors.js";
import { decodeText } from "./text.js";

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

export async function* readGzipChunks(path: string): AsyncGenerator<Buffer> {
  try {
    yield* pipeline(readChunks(path), createGunzip(), () => {});
  } catch (cause) {
    if (cause instanceof UserError) throw cause;
    throw new UserError(`${path} cannot be unpacked: ${(cause as Error).message}`, { cause });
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
  const text = decodeText(bytes);
  if (text.includes("\0")) throw new UserError(`${path} is not text; save it as UTF-8`);
  // Two programs may have written to one file. No single encoding would read both right.
  const lines = isUtf8(bytes) || bytes.includes(0) ? [] : bytes.toString().split(/\r\n?|\n/);
  if (lines.some((line) => /[^\p{ASCII}\ufffd]/u.test(line))) {
    const other = lines.findIndex((line) => line.includes("\ufffd")) + 1;
    throw new UserError(`${path} is partly UTF-8, but line ${other} is not; save it all as UTF-8`);
  }
  return text;
}

/** Enough of a file to tell its kind. */
export async function readStart(path: string): Promise<string> {
  for await (const chunk of readChunks(path, 1023)) return decodeText(chunk);
  return "";
}

/** What operating systems leave on a volume: `._` files, `.Trashes`, `lost+found` and the like. */
const SYSTEM_NAME =
  /^(\..*|lost\+found|__MACOSX|@eaDir|\$RECYCLE\.BIN|System Volume Information)$/i;

async function findJsonLines(folder: string, suffixes: string[]): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch((error) =>
    Promise.reject(fileError(folder, error)),
  );
  const found: string[][] = [];
  for (const entry of entries.filter(({ name }) => !SYSTEM_NAME.test(name))) {
    const path = join(folder, entry.name);
    // An archive may link to a day that was moved to another disk.
    const target = entry.isSymbolicLink() ? await stat(path).catch(() => entry) : entry;
    if (target.isDirectory()) found.push(await findJsonLines(path, suffixes));
    else if (suffixes.some((suffix) => path.endsWith(suffix))) found.push([path]);
  }
  return found.flat();
}

export async function listJsonLines(path: string, suffixes = [".jsonl"]): Promise<string[]> {
  if (!(await stat(path)).isDirectory()) return [path];
  const paths = await findJsonLines(path, suffixes);
  if (paths.length === 0) throw new UserError(`${path} holds no ${suffixes.join(" or ")} files`);
  return paths.sort();
}

/** Takes files, and directories of `.jsonl` files. */
export async function* openExports(paths: string[]) {
  for (const path of paths) {
    const names = await listJsonLines(path).catch((error) =>
      Promise.reject(fileError(path, error)),
    );
    for (const name of names) yield { name, stream: () => readChunks(name) };
  }
}
