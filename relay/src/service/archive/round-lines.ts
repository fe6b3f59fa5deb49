// Finds an archive's rounds, and shows them as the lines that an export would have for them.

import { join } from "node:path";
import { UserError } from "../../common/errors.js";
import { roundLine } from "../../evidence/export.js";
import type { Hex } from "../../protocol/bytes.js";
import { pathIn } from "../../protocol/round.js";
import type { Archive } from "../../store/archive/archive.js";
import { type ArchiveRecord, openRound, type RoundRecord } from "../../store/archive/records.js";
import {
  findRounds,
  type IndexEntry,
  ROUND_RECORDS,
  readMembers,
  streamOfRounds,
} from "../../store/archive/segment.js";
import type { RoundKey } from "../../store/rounds.js";

export const roundKey = (aggregator: Hex, number: number): string =>
  streamOfRounds(aggregator) + number;

async function* recordsAt(
  path: string,
  { offset, end }: IndexEntry,
): AsyncGenerator<ArchiveRecord> {
  for await (const { records } of readMembers(path, offset, end)) {
    for (const record of records) {
      if (!record) throw new UserError(`${path} is damaged`);
      yield record;
    }
  }
}

type Place = [path: string, entry: IndexEntry];

async function placesOfRounds(segments: readonly string[], wanted?: ReadonlySet<string>) {
  const found = new Map<string, { versions: Place[]; final?: Place }>();
  for (const path of segments) {
    for (const entry of await findRounds(path)) {
      const key = entry.stream + entry.first;
      if (wanted && !wanted.has(key)) continue;
      const round = found.get(key) ?? { versions: [] };
      if (entry.count === ROUND_RECORDS.round) round.versions.push([path, entry]);
      else round.final = [path, entry];
      found.set(key, round);
    }
  }
  return [...found.values()];
}

/** Where some segments have each final round, and the later record that gives its block. */
export async function locateRounds(segments: readonly string[], wanted?: ReadonlySet<string>) {
  return (await placesOfRounds(segments, wanted)).flatMap(({ versions, final }) =>
    final && versions.length > 0 ? [{ versions, final }] : [],
  );
}

async function* roundsAt(versions: Place[]): AsyncGenerator<RoundRecord> {
  for (const place of versions) {
    for await (const record of recordsAt(...place)) if (record.type === "round") yield record;
  }
}

/** Each round that the archive has under this number. It reads every index. */
export async function* archivedRounds(archive: Archive, { aggregator, number }: RoundKey) {
  const paths = (await archive.list()).segments.map((name) => join(archive.directory, name));
  const [found] = await placesOfRounds(paths, new Set([roundKey(aggregator, number)]));
  yield* roundsAt(found?.versions ?? []);
}

/** Of the rounds that had one number, that with this root. Failing that, the last. */
async function treeOf(versions: Place[], root: Hex) {
  let chosen: RoundRecord | undefined;
  for await (const record of roundsAt(versions)) if (chosen?.root !== root) chosen = record;
  const tree = chosen && openRound(chosen)?.tree;
  if (!tree) throw new UserError(`${versions.map(([path]) => path).join(" or ")} is damaged`);
  return tree;
}

/** One line for each device and final round. */
export async function* roundLines(
  rounds: Awaited<ReturnType<typeof locateRounds>>,
  devices: readonly Hex[],
): AsyncGenerator<string> {
  for (const { versions, final } of rounds) {
    for await (const record of recordsAt(...final)) {
      if (record.type !== "round-final") continue;
      const { aggregator, number, block, root } = record;
      const tree = await treeOf(versions, root);
      for (const device of devices)
        yield roundLine({ device, aggregator, number, block, path: pathIn(tree, device) });
    }
  }
}
