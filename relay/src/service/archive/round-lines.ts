// Shows an archive's rounds as the lines that an export would have for them.

import { UserError } from "../../common/errors.js";
import { roundLine } from "../../evidence/export.js";
import type { Hex } from "../../protocol/bytes.js";
import { pathIn } from "../../protocol/round.js";
import { type ArchiveRecord, openRound } from "../../store/archive/records.js";
import {
  findRounds,
  type IndexEntry,
  ROUND_RECORDS,
  readMembers,
  streamOfRounds,
} from "../../store/archive/segment.js";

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

/** Where some segments have each round, and the later record that gives its block. */
export async function locateRounds(segments: readonly string[], wanted?: ReadonlySet<string>) {
  const found = new Map<string, [path: string, entry: IndexEntry][]>();
  for (const path of segments) {
    for (const entry of await findRounds(path)) {
      const key = entry.stream + entry.first;
      if (wanted && !wanted.has(key)) continue;
      const places = found.get(key) ?? [];
      places[entry.count] = [path, entry];
      found.set(key, places);
    }
  }
  return [...found.values()].flatMap((places) => {
    const [round, final] = [places[ROUND_RECORDS.round], places[ROUND_RECORDS["round-final"]]];
    return round && final ? [{ round, final }] : [];
  });
}

/** One line for each device and final round. */
export async function* roundLines(
  rounds: Awaited<ReturnType<typeof locateRounds>>,
  devices: readonly Hex[],
): AsyncGenerator<string> {
  for (const { round, final } of rounds) {
    let block = 0;
    for await (const record of recordsAt(...final))
      if (record.type === "round-final") block = record.block;
    for await (const record of recordsAt(...round)) {
      if (record.type !== "round") continue;
      const { aggregator, number } = record;
      const tree = openRound(record)?.tree;
      if (!tree) throw new UserError(`${round[0]} is damaged`);
      for (const device of devices)
        yield roundLine({ device, aggregator, number, block, path: pathIn(tree, device) });
    }
  }
}
