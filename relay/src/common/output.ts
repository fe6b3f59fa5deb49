// Every file that Etch writes is there whole or not at all.
import { randomBytes } from "node:crypto";
import { createWriteStream, existsSync, type Stats } from "node:fs";
import { chmod, link, open, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { UserError } from "./errors.js";
import { fileError, readStart } from "./files.js";

type Text = Iterable<string> | AsyncIterable<string>;

/** What a command writes, and so the only kind of file that its `-o` may replace. */
export interface OutputKind {
  /** With its article, as in "a proof". */
  name: string;
  /** Matches the start of such a file. */
  start: RegExp;
  /** Says what the old file holds and the new one lacks, if that would be a loss. */
  findLoss?(old: string, draft: string): Promise<string | undefined>;
}

export const PRIVATE = 0o600;
const STDOUT = "/dev/stdout";
const WRITE_SIZE = 1 << 18;

/** A write for each line or batch would cost more than making it did. */
async function* inLargeWrites(text: Text): AsyncGenerator<string> {
  let held = "";
  for await (const piece of text) {
    held += piece;
    if (held.length < WRITE_SIZE) continue;
    yield held;
    held = "";
  }
  yield held;
}

/** Waits until a file's bytes, or a directory's names, would survive a power cut. */
export async function sync(path: string): Promise<void> {
  const handle = await open(path, "r");
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** Puts a finished file in its place. */
export async function install(draft: string, path: string): Promise<void> {
  await sync(draft);
  await rename(draft, path);
  await sync(dirname(path));
}

async function withDraft(
  path: string,
  text: Text,
  mode: number | undefined,
  finish: (draft: string) => Promise<void>,
): Promise<void> {
  const draft = `${path}.${randomBytes(4).toString("hex")}.partial`;
  try {
    await writeFile(draft, text, { flag: "wx", mode });
    await finish(draft);
  } catch (error) {
    throw fileError(path, error);
  } finally {
    await rm(draft, { force: true }).catch(() => {});
  }
}

/** For a path that Etch chose. A path that the user gave goes to `writeOutput` or `createFile`. */
export const replaceFile = (path: string, text: Text): Promise<void> =>
  withDraft(path, text, undefined, (draft) => install(draft, path));

/** Fails if the file exists, even if another process makes it meanwhile. */
export const createFile = (path: string, text: string, mode?: number): Promise<void> =>
  withDraft(path, [text], mode, async (draft) => {
    await sync(draft);
    await link(draft, path).catch((error) =>
      // A memory stick's file system has no links.
      error.code === "EEXIST" || existsSync(path) ? Promise.reject(error) : rename(draft, path),
    );
    await sync(dirname(path));
  });

/** What is at the path, if anything. Throws unless it is a pipe, a device, empty, or of this kind. */
async function findReplaceable(path: string, kind: OutputKind): Promise<Stats | undefined> {
  const old = await stat(path).catch(() => undefined);
  if (!old || old.isCharacterDevice() || old.isFIFO()) return old;
  if (!old.isFile()) throw new UserError(`${path} is not a file`);
  const start = await readStart(path);
  if (start && !kind.start.test(start)) {
    throw new UserError(`${path} exists and is not ${kind.name}, so it was left as it is`);
  }
  return old;
}

/** For long work: refuses beforehand a path that `writeOutput` would refuse at the end. */
export async function checkOutput(path: string, kind: OutputKind): Promise<void> {
  if (path === STDOUT) return;
  const old = await findReplaceable(path, kind);
  if (old && !old.isFile()) return;
  await withDraft(old ? await realpath(path) : path, [], undefined, async () => {});
}

/** Writes a command's result to the file that the user named, or else to standard output. */
export async function writeOutput(
  path: string | undefined,
  pieces: Text,
  kind: OutputKind,
): Promise<void> {
  const text = inLargeWrites(pieces);
  if (!path || path === STDOUT) return pipeline(text, process.stdout, { end: false });
  const old = await findReplaceable(path, kind);
  if (!old) return replaceFile(path, text);
  if (!old.isFile()) {
    return pipeline(text, createWriteStream(path)).catch((error) =>
      Promise.reject(fileError(path, error)),
    );
  }
  // A symbolic link stays one, and the file keeps its permissions.
  const target = await realpath(path);
  await withDraft(target, text, PRIVATE, async (draft) => {
    const loss = old.size > 0 && (await kind.findLoss?.(target, draft));
    if (loss) throw new UserError(`${path} was left as it is: ${loss}. Give another name`);
    await chmod(draft, old.mode & 0o777);
    await install(draft, target);
  });
}
