// Matches an export's lines to the commitments, one at a time, keeping ten bytes for each leaf.

import { Buffer, fromHex, type Hex, toHex } from "../../protocol/bytes.js";
import { encodeHeader } from "../../protocol/commitment.js";
import { decodeLeaf, SALTED_BIT } from "../../protocol/leaves.js";
import { leafHash, levelsOf, rootOf } from "../../protocol/merkle.js";
import { type Details, detailsOf, type Entry, leafOf } from "../entry.js";
import type { Anchor } from "../proof/proof.js";
import { batchAt, type Commitments, type Committed, eventName } from "./commitments.js";
import type { Findings } from "./findings.js";
import { type LineReader, type Place, splitHashes } from "./lines.js";

export const LeafState = { absent: 0, present: 1, verified: 2 } as const;

/** What the export said of each committed leaf, by slot. */
export interface Leaves {
  states: Uint8Array;
  /** The leaf's first byte: its kind, and whether its time is Unix time. */
  leads: Uint8Array;
  times: Float64Array;
  details: Map<number, Details>;
}

interface OpenBatch {
  /** The hashes of the leaves in the export, and those in the batch's own line if they are true. */
  found: Buffer;
  listed?: Buffer;
  /** Which leaves this file has given, and how many. */
  seen: Uint8Array;
  count: number;
}

const at = ({ file, line }: Place): string => `${file}:${line}`;

function hasRoot(batch: Committed, hashes: Buffer[]): boolean {
  if (hashes.length !== batch.count || hashes.at(-1)?.length !== 32) return false;
  return toHex(rootOf(levelsOf(batch.hashId, hashes))) === batch.root;
}

export class Matcher implements LineReader {
  readonly leaves: Leaves;
  private readonly open = new Map<Committed, OpenBatch>();
  /** The batches that this file has given whole. Another file may overlap it. */
  private readonly whole = new Set<Committed>();
  private previous?: Entry;

  constructor(
    private readonly chainId: bigint,
    private readonly device: Hex,
    private readonly commitments: Commitments,
    private readonly findings: Findings,
  ) {
    this.leaves = {
      states: new Uint8Array(commitments.slots),
      leads: new Uint8Array(commitments.slots),
      times: new Float64Array(commitments.slots),
      details: new Map(),
    };
  }

  unreadable(place: Place): void {
    this.findings.add("unreadable", `${at(place)} is neither a batch nor an entry`);
  }

  batch(anchor: Anchor, hashes: Buffer[], place: Place): void {
    if (anchor.device !== this.device) return;
    this.previous = undefined;
    const header = fromHex(anchor.header);
    const batch = batchAt(
      this.commitments,
      toHex(header.subarray(2, 10)),
      header.readUIntBE(12, 6),
    );
    const isTrue =
      batch?.root === anchor.root &&
      encodeHeader(batch).equals(header) &&
      anchor.chain === `${this.chainId}` &&
      batch.events.includes(eventName(anchor.contract, anchor.block, anchor.transaction));
    if (!isTrue) {
      this.findings.add("not on chain", `no final block holds the batch at ${at(place)}`);
    } else if (hasRoot(batch, hashes)) {
      this.opened(batch).listed = Buffer.concat(hashes);
    } else {
      this.findings.add("altered", `the hashes at ${at(place)} do not make the committed root`);
    }
  }

  entry(entry: Entry, json: string, place: Place): void {
    if (entry.device !== this.device) return;
    const { stream, index } = entry;
    const batch = batchAt(this.commitments, stream, index);
    if (!batch) {
      this.findings.add("not on chain", "no final commitment covers it", stream, index);
      return;
    }

    const slot = batch.slot + index - batch.first;
    const { states, leads, times, details } = this.leaves;
    if (this.whole.has(batch) || this.opened(batch).seen[index - batch.first]) {
      this.findings.add("repeated", `it comes again in ${place.file}`, stream, index);
      return;
    }
    if (this.previous?.stream === stream && index < this.previous.index) {
      const why = `at ${at(place)}, it follows index ${this.previous.index}`;
      this.findings.add("out of order", why, stream, index);
    }
    this.previous = entry;
    states[slot] = LeafState.present;

    const open = this.opened(batch);
    open.seen[index - batch.first] = 1;
    const bytes = leafOf(entry, json);
    if (bytes) {
      const leaf = decodeLeaf(bytes);
      leads[slot] = bytes.readUInt8(0) & ~SALTED_BIT;
      times[slot] = leaf.timeMs;
      if (entry.details && entry.kind !== "digest") details.set(slot, detailsOf(leaf) as Details);
      open.found.set(leafHash(batch.hashId, bytes), 32 * (index - batch.first));
    }
    if (++open.count < batch.count) return;
    this.whole.add(batch);
    this.settle(batch, open);
  }

  /** Judges the batches of which some leaves never came. */
  endOfFile(): void {
    for (const [batch, open] of this.open) this.settle(batch, open);
    this.whole.clear();
    this.previous = undefined;
  }

  private opened(batch: Committed): OpenBatch {
    const open = this.open.get(batch) ?? {
      found: Buffer.alloc(32 * batch.count),
      seen: new Uint8Array(batch.count),
      count: 0,
    };
    this.open.set(batch, open);
    return open;
  }

  private settle(batch: Committed, { found, listed, seen, count }: OpenBatch): void {
    this.open.delete(batch);
    const { stream, first, slot } = batch;
    const { states } = this.leaves;
    if (count === 0) return;
    if (listed ? found.equals(listed) : hasRoot(batch, splitHashes(found))) {
      states.fill(LeafState.verified, slot, slot + batch.count);
      return;
    }
    if (!listed) {
      const why = "the batch does not make its root, and no true list of hashes shows where";
      this.findings.add("unverifiable", why, stream, first, first + batch.count - 1);
      return;
    }
    const positions = new Map(splitHashes(listed).map((hash, i) => [hash.toString("latin1"), i]));
    for (const [i, hash] of splitHashes(found).entries()) {
      if (!seen[i]) continue;
      if (hash.compare(listed, 32 * i, 32 * (i + 1)) === 0) {
        states[slot + i] = LeafState.verified;
        continue;
      }
      const other = positions.get(hash.toString("latin1"));
      const why =
        other === undefined
          ? "it is not what the device committed"
          : `it holds what the device committed at index ${first + other}`;
      this.findings.add("altered", why, stream, first + i);
    }
  }
}
