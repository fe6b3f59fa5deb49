// Reads export files as a stream of lines.

import { z } from "zod";
import { UserError } from "../../common/errors.js";
import { decodeChunks } from "../../common/text.js";
import { Buffer, fromHex, type Hex } from "../../protocol/bytes.js";
import type { Entry } from "../entry.js";
import { EXPORT_FORMAT, EXPORT_FORMATS } from "../export.js";
import type { DeviceRound } from "../final-batch.js";
import { repeatsKey } from "../json.js";
import { type Anchor, anchorSchema, hex } from "../proof/proof.js";

/** Four times the line of the largest batch. */
const MAX_LINE_SIZE = 1 << 20;
const HASH_SIZE = 32;

/** The kinds of line that a reader looks at, besides those of batches. */
export interface Needs {
  entries: boolean;
  rounds: boolean;
}

/** A browser's `File` is one. One that makes its own lines may leave blank those not needed. */
export interface ExportFile {
  name: string;
  stream(needs?: Needs): AsyncIterable<Uint8Array | string> | Iterable<Uint8Array | string>;
}

export type ExportFiles = AsyncIterable<ExportFile> | Iterable<ExportFile>;

export interface Place {
  file: string;
  line: number;
}

export const at = ({ file, line }: Place): string => `${file}:${line}`;

export interface LineReader {
  /** The hashes are joined. */
  batch(anchor: Anchor, hashes: Buffer, place: Place): void;
  /** A reader with none is spared the time that entries take to parse. */
  entry?(entry: Entry, json: string, place: Place): void;
  round?(round: DeviceRound, place: Place): void;
  opening?(device: Hex, toBlock: number): void;
  unreadable?(place: Place, length: number): void;
  /** The file stops in mid-line, or lacks batches that it was written with. */
  cut?(file: string): void;
  endOfFile?(): void;
}

const format = z.literal(EXPORT_FORMAT);
const whole = z.int().nonnegative();
const batchLine = anchorSchema.extend({ format: z.literal(EXPORT_FORMATS), hashes: z.base64() });
const roundLine = z.strictObject({
  ...{ format, device: hex(20), aggregator: hex(20), round: whole, block: whole },
  siblings: z.base64(),
  entry: z.base64().optional(),
  other: z.strictObject({ device: hex(20), digest: hex(32) }).optional(),
});
const formatLine = z.union([
  roundLine,
  z.strictObject({ format, device: anchorSchema.shape.device, toBlock: whole }),
  z.strictObject({ format, batches: whole }),
]);

export function splitHashes(bytes: Buffer): Buffer[] {
  const hashes: Buffer[] = [];
  for (let at = 0; at < bytes.length; at += HASH_SIZE)
    hashes.push(bytes.subarray(at, at + HASH_SIZE));
  return hashes;
}

function roundIn(line: z.infer<typeof roundLine>): DeviceRound {
  const { device, aggregator, round: number, block, siblings, entry, other } = line;
  const path = {
    siblings: splitHashes(Buffer.from(siblings, "base64")),
    entry: entry === undefined ? undefined : Buffer.from(entry, "base64"),
    other: other && { device: other.device, digest: fromHex(other.digest) },
  };
  return { device, aggregator, number, block, path };
}

/** The lines of one file. */
class Lines {
  count = 0;
  /** The batches since an opening line, until its closing line. */
  private batches?: number;
  private isCut = false;

  constructor(
    private readonly file: string,
    private readonly reader: LineReader,
  ) {}

  take(text: string, isEnded = true): void {
    const json = text.trim();
    const place = { file: this.file, line: ++this.count };
    if (!json || (!this.reader.entry && !json.includes('"format"'))) return;
    let value: (Entry & { format?: unknown }) | null = null;
    try {
      value = JSON.parse(json);
    } catch {
      if (place.line === 1 && !json.startsWith("{")) {
        throw new UserError(`${place.file} is not JSON Lines, as etch export writes them`);
      }
      if (!isEnded && json.startsWith("{") && !json.endsWith("}")) {
        this.isCut = true;
        return;
      }
    }
    const isEntry = typeof value?.device === "string" && typeof value.stream === "string";
    if (value && isEntry && Number.isSafeInteger(value.index))
      this.reader.entry?.(value, json, place);
    else this.takeOther(value, json, place);
  }

  private takeOther(value: { format?: unknown } | null, json: string, place: Place): void {
    // Trying each schema in turn would take most of the time that a file of rounds costs.
    const schema = value && "hashes" in Object(value) ? batchLine : formatLine;
    const line = value?.format !== undefined && schema.safeParse(value).data;
    if (!line || repeatsKey(json, value)) {
      const named = typeof value?.format === "string" ? value.format : "";
      if (/^etch-export\/\d{1,4}$/.test(named) && !EXPORT_FORMATS.some((ours) => ours === named)) {
        throw new UserError(`${place.file} is in format ${named}, which needs a later etch`);
      }
      this.reader.unreadable?.(place, json.length);
    } else if ("hashes" in line) {
      const { format: _, hashes, ...anchor } = line;
      if (this.batches !== undefined) this.batches++;
      this.reader.batch(anchor, Buffer.from(hashes, "base64"), place);
    } else if ("siblings" in line) {
      this.reader.round?.(roundIn(line), place);
    } else if ("toBlock" in line) {
      this.isCut ||= this.batches !== undefined;
      this.batches = 0;
      this.reader.opening?.(line.device, line.toBlock);
    } else {
      this.isCut ||= this.batches !== line.batches;
      this.batches = undefined;
    }
  }

  end(rest: string): void {
    this.take(rest, false);
    if (this.isCut || this.batches !== undefined) this.reader.cut?.(this.file);
    this.reader.endOfFile?.();
  }
}

/** Returns the number of lines. */
export async function readExports(
  files: ExportFiles,
  reader: LineReader,
  onLines?: (count: number) => void,
): Promise<number> {
  const needs = { entries: !!reader.entry, rounds: !!reader.round };
  let before = 0;
  for await (const file of files) {
    const lines = new Lines(file.name, reader);
    let rest = "";
    for await (const text of decodeChunks(file.name, file.stream(needs))) {
      const texts = (rest + text).split("\n");
      rest = texts.pop() as string;
      for (const line of texts) lines.take(line);
      if (rest.length > MAX_LINE_SIZE) {
        throw new UserError(`${file.name}:${lines.count + 1} is longer than 1 MiB`);
      }
      onLines?.(before + lines.count);
    }
    lines.end(rest);
    before += lines.count;
  }
  return before;
}
