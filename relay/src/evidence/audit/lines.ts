// Reads export files as a stream of lines.

import { z } from "zod";
import { UserError } from "../../common/errors.js";
import { decodeChunks } from "../../common/text.js";
import { Buffer } from "../../protocol/bytes.js";
import type { Entry } from "../entry.js";
import { EXPORT_FORMAT } from "../export.js";
import { type Anchor, anchorSchema } from "../proof/proof.js";

/** Four times the line of the largest batch. */
const MAX_LINE_SIZE = 1 << 20;
const HASH_SIZE = 32;

/** A browser's `File` is one. */
export interface ExportFile {
  name: string;
  stream(): AsyncIterable<Uint8Array | string> | Iterable<Uint8Array | string>;
}

export type ExportFiles = AsyncIterable<ExportFile> | Iterable<ExportFile>;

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

async function readFile(source: ExportFile, reader: LineReader): Promise<void> {
  const file = source.name;
  let rest = "";
  let line = 0;
  const take = (text: string) => {
    const json = text.trim();
    line++;
    if (json) readLine(json, { file, line }, reader);
  };
  for await (const text of decodeChunks(file, source.stream())) {
    const lines = (rest + text).split("\n");
    rest = lines.pop() as string;
    lines.forEach(take);
    if (rest.length > MAX_LINE_SIZE)
      throw new UserError(`${file}:${line + 1} is longer than 1 MiB`);
  }
  take(rest);
  reader.endOfFile?.();
}

export async function readExports(files: ExportFiles, reader: LineReader): Promise<void> {
  for await (const file of files) await readFile(file, reader);
}
