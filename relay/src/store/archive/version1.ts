// Archive 1: export files of version 1, in a folder for each day. They are read, and never changed.

import { createReadStream } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import type { Entry } from "../../evidence/entry.js";
import { anchorSchema } from "../../evidence/proof/proof.js";
import { fromHex, type Hex } from "../../protocol/bytes.js";
import { nameOf } from "../../protocol/codes.js";
import { decodeHeader } from "../../protocol/commitment.js";
import { encodeLeaf, LeafKind } from "../../protocol/leaves.js";
import type { BatchRecord } from "./records.js";

const KIND_NAMES = Array.from({ length: 16 }, (_, kind) => nameOf(LeafKind, kind));

export const isDayFolder = (name: string): boolean => /^\d{4}-\d\d-\d\d$/.test(name);

/** A day's files, each with the block of its first batch, oldest first. */
export async function filesOfDay(folder: string) {
  const names = (await readdir(folder)).filter((name) => /^\d+-\w+\.jsonl$/.test(name));
  const files = names.map((name) => ({
    path: join(folder, name),
    block: Number.parseInt(name, 10),
  }));
  return files.sort((a, b) => a.block - b.block);
}

/** What was decoded from the payload is not needed: the root shows whether these bytes are right. */
const leafOf = ({ kind, time, uptimeMs, text, hex }: Entry): Buffer =>
  encodeLeaf({
    kind: KIND_NAMES.indexOf(kind),
    unixTime: time !== undefined,
    timeMs: uptimeMs ?? Date.parse(time as string),
    payload: text === undefined ? fromHex(hex as Hex) : Buffer.from(text),
  });

/** A file's batches, not yet checked against their roots. Undefined stands for a damaged line. */
export async function* readExportFile(path: string): AsyncGenerator<BatchRecord | undefined> {
  const storedAt = Date.parse(basename(dirname(path)));
  let batch: BatchRecord | undefined;
  for await (const line of createInterface({ input: createReadStream(path) })) {
    try {
      const { format, hashes, ...rest } = JSON.parse(line);
      if (format === undefined) {
        batch?.leaves.push(leafOf(rest));
        continue;
      }
      const anchor = anchorSchema.parse(rest);
      const header = decodeHeader(fromHex(anchor.header));
      if (batch) yield batch;
      batch = { type: "batch", ...header, anchor, storedAt, leaves: [] };
    } catch {
      yield undefined;
    }
  }
  if (batch) yield batch;
}
