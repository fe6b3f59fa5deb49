// Export files, as docs/auditors/exports.md describes them.
import { Buffer, type Hex, toHex } from "../protocol/bytes.js";
import { type Entry, entryOf } from "./entry.js";
import { type DeviceRound, type FinalBatch, hashesOf, type Range } from "./final-batch.js";

export const EXPORT_FORMAT = "etch-export/2";
export const EXPORT_FORMATS = ["etch-export/1", EXPORT_FORMAT] as const;

const lineOf = (value: object): string => `${JSON.stringify(value)}\n`;

export function entriesOf(batch: FinalBatch, { from = 0, to = Infinity }: Range = {}): Entry[] {
  const start = Math.max(from, batch.first);
  return batch.leaves
    .slice(start - batch.first, Math.max(0, to - batch.first + 1))
    .map((leaf, i) => entryOf(batch.anchor.device, batch.stream, start + i, leaf));
}

/**
 * A batch as JSON Lines. Its first line lists each leaf's hash, which lets an audit name the
 * very reading that was altered, and check a batch of which it has only a part.
 */
export function exportLines(batch: FinalBatch, range?: Range): string {
  const hashes = Buffer.concat(hashesOf(batch)).toString("base64");
  const lines = [{ format: EXPORT_FORMAT, ...batch.anchor, hashes }, ...entriesOf(batch, range)];
  return lines.map(lineOf).join("");
}

/** An audit needs one for every round in its scope, whether or not the device is in it. */
export function roundLine({ device, aggregator, number, block, path }: DeviceRound): string {
  const siblings = Buffer.concat(path.siblings).toString("base64");
  const entry = path.entry?.toString("base64");
  const other = path.other && { device: path.other.device, digest: toHex(path.other.digest) };
  const round = { device, aggregator, round: number, block };
  return lineOf({ format: EXPORT_FORMAT, ...round, siblings, entry, other });
}

/** It comes first, so that a file that is cut still says how far it should have gone. */
export const openingLine = (device: Hex, toBlock: number): string =>
  lineOf({ format: EXPORT_FORMAT, device, toBlock });

export const closingLine = (batches: number): string => lineOf({ format: EXPORT_FORMAT, batches });
