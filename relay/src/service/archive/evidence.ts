// Shows an archive to `etch audit` and `etch proof` as if it were export files.

import { readFileSync, statSync } from "node:fs";
import { UserError } from "../../common/errors.js";
import { fileError, listJsonLines, openExports, readGzipChunks } from "../../common/files.js";
import { decodeText } from "../../common/text.js";
import type { ExportFile, Needs } from "../../evidence/audit/lines.js";
import { exportLines } from "../../evidence/export.js";
import type { Hex } from "../../protocol/bytes.js";
import {
  findBatches,
  type IndexEntry,
  keyOf,
  readBatches,
  SEGMENT_SUFFIX,
} from "../../store/archive/segment.js";
import { locateRounds, roundKey, roundLines } from "./round-lines.js";

/** Below this, opening a file as a stream takes longer than reading it. */
const SMALL_FILE = 1 << 20;

/** What is left out of this is still given, if a file has no index. */
export interface Wanted {
  devices?: readonly Hex[];
  index?: number;
}

async function* linesOf(
  path: string,
  entries: IndexEntry[],
  needs?: Needs,
): AsyncGenerator<string> {
  // The relay writes a batch again if it failed to note the first write. Exact copies count once.
  const [places, copies] = [new Set<string>(), new Map<string, Set<string>>()];
  for (const { device, stream, first } of entries) {
    const place = keyOf(device, stream, first);
    if (places.size === places.add(place).size) copies.set(place, new Set());
  }
  for await (const batch of readBatches(path, entries)) {
    if (!batch) throw new UserError(`${path} is damaged`);
    const seen = copies.get(keyOf(batch.anchor.device, batch.stream, batch.first));
    if (seen && seen.size === seen.add(exportLines(batch)).size) continue;
    if (needs?.entries === false)
      yield exportLines(batch, { to: -1 }) + "\n".repeat(batch.leaves.length);
    else yield exportLines(batch);
  }
}

/** `gzip history.jsonl` gives an export the suffix of a segment. */
async function isGzippedExport(path: string): Promise<boolean> {
  if (!path.endsWith(".gz")) return false;
  try {
    for await (const start of readGzipChunks(path)) {
      const [line = ""] = decodeText(start).split("\n", 1);
      return /"format":\s*"etch-export\//.test(line);
    }
  } catch {
    // The reader of segments can go on past damage.
  }
  return false;
}

/** Takes export files, segments, and directories of either. */
export async function* openEvidence(
  paths: string[],
  { devices, index }: Wanted = {},
): AsyncGenerator<ExportFile> {
  const streams = new Set<string>();
  const isWanted = ({ device, stream, first, count }: IndexEntry) => {
    // One batch of each stream shows whether an index is ambiguous.
    const isNew = streams.size < streams.add(device + stream).size;
    return index === undefined || isNew || (first <= index && index < first + count);
  };
  const segments: string[] = [];
  const present = new Set<Hex>();
  // A proof needs only the round of its own batch.
  const named = index === undefined ? undefined : new Set<string>();
  for (const path of paths) {
    try {
      for (const name of await listJsonLines(path, [".jsonl", SEGMENT_SUFFIX])) {
        if (await isGzippedExport(name)) {
          yield { name, stream: () => readGzipChunks(name) };
        } else if (name.endsWith(SEGMENT_SUFFIX)) {
          const entries = (await findBatches(name, devices && new Set(devices))).filter(isWanted);
          segments.push(name);
          for (const { device } of entries) present.add(device);
          for await (const batch of readBatches(name, named ? entries : [])) {
            const round = batch?.anchor.round;
            if (round) named?.add(roundKey(round.aggregator, round.number));
          }
          if (entries.length > 0) yield { name, stream: (needs) => linesOf(name, entries, needs) };
        } else if (name !== path && statSync(name).size < SMALL_FILE) {
          yield { name, stream: () => [readFileSync(name)] };
        } else {
          yield* openExports([name]);
        }
      }
    } catch (error) {
      throw fileError((error as { path?: string }).path ?? path, error);
    }
  }
  const rounds = await locateRounds(segments, named);
  if (rounds.length === 0) return;
  const shown = devices ?? [...present];
  yield {
    name: "the archive's rounds",
    stream: (needs) =>
      needs?.rounds === false
        ? ["\n".repeat(rounds.length * shown.length)]
        : roundLines(rounds, shown),
  };
}
