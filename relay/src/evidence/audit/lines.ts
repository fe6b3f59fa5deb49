// Reads export files as a stream of lines.
import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { fileError, UserError } from "../../common/errors.js";
import type { Entry } from "../entry.js";
import { EXPORT_FORMAT } from "../export.js";
import { type Anchor, anchorSchema } from "../proof/proof.js";

/** Four times the line of the largest batch. */
const MAX_LINE_SIZE = 1 << 20;
const HASH_SIZE = 32;

export interface Place {
  file: string;
  line: number;
}

export interface LineReader {
  batch(anchor: Anchor, hashes: Buffer[], place: Place): void;
  entry(entry: Entry, json: string, place: Place): void;
  unreadable?(place: Place): void;
  endOfFile?(): void;
}

const batchLine = anchorSchema.extend({ format: z.literal(EXPORT_FORMAT), hashes: z.base64() });

export const splitHashes = (bytes: Buffer): Buffer[] =>
  Array.from({ length: Math.ceil(bytes.length / HASH_SIZE) }, (_, i) =>
    bytes.subarray(i * HASH_SIZE, (i + 1) * HASH_SIZE),
  );

async function listFiles(path: string): Promise<string[]> {
  if (!(await stat(path)).isDirectory()) return [path];
  const names = (await readdir(path, { recursive: true })).filter((name) =>
    name.endsWith(".jsonl"),
  );
  if (names.length === 0) throw new UserError(`${path} holds no .jsonl files`);
  return names.sort().map((name) => join(path, name));
}

function readLine(json: string, place: Place, reader: LineReader): void {
  let value: (Entry & { format?: unknown }) | null;
  try {
    value = JSON.parse(json);
  } catch {
    if (place.line === 1 && !json.startsWith("{")) {
      throw new UserError(`${place.file} is not JSON Lines in UTF-8, as etch export writes them`);
    }
    value = null;
  }
  const isEntry = typeof value?.device === "string" && typeof value.stream === "string";
  const batch = value?.format !== undefined && batchLine.safeParse(value).data;
  if (batch) {
    const { format, hashes, ...anchor } = batch;
    reader.batch(anchor, splitHashes(Buffer.from(hashes, "base64")), place);
  } else if (value && isEntry && Number.isSafeInteger(value.index)) {
    reader.entry(value, json, place);
  } else {
    reader.unreadable?.(place);
  }
}

async function readFile(file: string, reader: LineReader): Promise<void> {
  const decoder = new TextDecoder();
  let rest = "";
  let line = 0;
  const take = (text: string) => {
    const json = text.trim();
    line++;
    if (json) readLine(json, { file, line }, reader);
  };
  for await (const chunk of createReadStream(file, { highWaterMark: 1 << 18 })) {
    const lines = (rest + decoder.decode(chunk, { stream: true })).split("\n");
    rest = lines.pop() as string;
    lines.forEach(take);
    if (rest.length > MAX_LINE_SIZE)
      throw new UserError(`${file}:${line + 1} is longer than 1 MiB`);
  }
  take(rest + decoder.decode());
  reader.endOfFile?.();
}

/** Takes files, and directories of `.jsonl` files such as the relay's archive. */
export async function readExports(paths: string[], reader: LineReader): Promise<void> {
  for (const path of paths) {
    try {
      for (const file of await listFiles(path)) await readFile(file, reader);
    } catch (error) {
      throw fileError(path, error);
    }
  }
}
