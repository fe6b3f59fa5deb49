import { type Buffer, fromHex, type Hex } from "../../protocol/bytes.js";
import { decodeHeader } from "../../protocol/commitment.js";
import type { RoundPath } from "../../protocol/round.js";
import { leafOf } from "../entry.js";
import { NotFoundError, onlyStream } from "../final-batch.js";
import { type Anchor, makeProof, type Proof } from "../proof/proof.js";
import { checkPath, commitOf } from "../proof/verify.js";
import { type ExportFiles, readExports, splitHashes } from "./lines.js";

/** Makes a proof from an export or the archive, with no relay. */
export async function proofFromExport(
  files: ExportFiles,
  device: Hex,
  index: number,
  named?: Hex,
): Promise<Proof> {
  const batches = new Map<Hex, { anchor: Anchor; hashes: Buffer }>();
  const leaves = new Map<Hex, Buffer | undefined>();
  const streams = new Set<Hex>();
  const paths = new Map<string, RoundPath>();
  await readExports(files, {
    round({ device: named, aggregator, number, path }) {
      if (named === device && path.entry) {
        paths.set(`${aggregator} ${number}`, path);
      }
    },
    batch(anchor, hashes) {
      if (anchor.device !== device) return;
      const { stream, first, count } = decodeHeader(fromHex(anchor.header));
      streams.add(stream);
      if (index >= first && index < first + count) batches.set(stream, { anchor, hashes });
    },
    entry(entry, json) {
      if (entry.device === device && entry.index === index)
        leaves.set(entry.stream, leafOf(entry, json));
    },
  });
  const stream = named ?? (streams.size > 0 ? onlyStream(device, [...streams]) : "");
  const [batch, leaf] = [batches.get(stream), leaves.get(stream)];
  if (!batch || !leaf)
    throw new NotFoundError(`the export has no sound index ${index} of ${device}`);
  const { anchor, hashes } = batch;
  const path = paths.get(`${anchor.round?.aggregator} ${anchor.round?.number}`);
  const proof = makeProof(anchor, splitHashes(hashes), index, leaf, path);
  checkPath(proof);
  commitOf(proof);
  return proof;
}
