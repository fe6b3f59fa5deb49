// Export files, as docs/auditors/proofs.md describes them.
import { Buffer } from "../protocol/bytes.js";
import { type Entry, entryOf } from "./entry.js";
import { type FinalBatch, hashesOf, type Range } from "./final-batch.js";

export const EXPORT_FORMAT = "etch-export/1";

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
  return lines.map((line) => `${JSON.stringify(line)}\n`).join("");
}
