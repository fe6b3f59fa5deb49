// Matches an export's lines to the commitments, one at a time, keeping ten bytes for each leaf.

import { Buffer, fromHex, type Hex, MalformedError, toHex } from "../../protocol/bytes.js";
import { decodeHeader, encodeHeader, type Header } from "../../protocol/commitment.js";
import { decodeLeaf } from "../../protocol/leaves.js";
import { leafHash, levelsOf, rootOf } from "../../protocol/merkle.js";
import { type Details, detailsOf, type Entry, leafOf } from "../entry.js";
import { holdsIn, type Term } from "../owner-records.js";
import type { Anchor } from "../proof/proof.js";
import { CannotCheckError } from "../verdict.js";
import { batchAt, type Commitments, type Committed, eventName } from "./commitments.js";
import type { Findings } from "./findings.js";
import { LeafState, type Leaves, UNIX_TIME } from "./leaves.js";
import { at, type LineReader, type Place, splitHashes } from "./lines.js";
import type { Round } from "./rounds.js";

/** No entry or round takes fewer characters. */
const MIN_LINE_LENGTH = 120;

interface OpenBatch {
  /** The hashes of the leaves in the export, and those in the batch's own line if they are true. */
  found: Buffer;
  listed?: Buffer;
  /** Which leaves this file has given, and how many. */
  seen: Uint8Array;
  count: number;
}

function hasRoot(batch: Committed, hashes: Buffer): boolean {
  if (hashes.length !== 32 * batch.count) return false;
  return toHex(rootOf(levelsOf(batch.hashId, splitHashes(hashes)))) === batch.root;
}

function headerIn({ header }: Anchor): Header | undefined {
  try {
    return decodeHeader(fromHex(header));
  } catch (error) {
    if (error instanceof MalformedError) return undefined;
    throw error;
  }
}

/** What holds for every device of an audit. */
export interface Setting {
  chainId: bigint;
  finalBlock: number;
  /** Undefined if the user named neither an aggregator nor an owner. */
  terms?: Term[];
  keepsEntries: boolean;
}

/** Takes the lines of one device. */
export class Matcher {
  readonly leaves: Leaves;
  /** Batches said to lie in blocks that the node does not yet call final. */
  readonly ahead: (Header & { block: number })[] = [];
  /** The last block that any file says that it goes up to. */
  exportEnd?: number;
  private readonly open = new Map<Committed, OpenBatch>();
  /** The true hashes of batches that a file left incomplete, since the next may go on with them. */
  private readonly carried = new Map<Committed, Buffer | undefined>();
  /** The batches that this file has given whole. Another file may overlap it. */
  private readonly whole = new Set<Committed>();
  private previous?: Entry;
  /** A batch that cannot be checked or is reported whole, so that its entries are passed over. */
  private skipped?: Header;
  private readonly pathless: Set<string>;

  constructor(
    private readonly setting: Setting,
    readonly device: Hex,
    readonly commitments: Commitments,
    readonly unaccounted: Round[],
    readonly findings: Findings,
  ) {
    this.pathless = new Set(unaccounted.map(({ aggregator, number }) => `${aggregator} ${number}`));
    this.leaves = {
      states: new Uint8Array(commitments.slots),
      leads: new Uint8Array(commitments.slots),
      times: new Float64Array(commitments.slots),
      details: new Map(),
      entries: setting.keepsEntries ? new Array(commitments.slots) : undefined,
    };
  }

  batch(anchor: Anchor, hashes: Buffer, place: Place): void {
    this.previous = undefined;
    const header = headerIn(anchor);
    this.skipped = undefined;
    const isOurChain = anchor.chain === `${this.setting.chainId}`;
    if (header && isOurChain && anchor.block > this.setting.finalBlock) {
      this.ahead.push({ ...header, block: anchor.block });
      this.skipped = header;
      return;
    }
    const batch = header && batchAt(this.commitments, header.stream, header.first);
    const isTrue =
      batch?.root === anchor.root &&
      toHex(encodeHeader(batch)) === anchor.header &&
      isOurChain &&
      batch.events.includes(
        eventName(anchor.contract, anchor.block, anchor.transaction, anchor.round),
      );
    if (!isTrue) {
      this.reject(anchor, header, place);
    } else if (hasRoot(batch, hashes)) {
      this.opened(batch).listed = hashes;
    } else {
      this.findings.add("altered", `the hashes at ${at(place)} do not make the committed root`);
    }
  }

  private reject({ round, block }: Anchor, header: Header | undefined, place: Place): void {
    const { terms } = this.setting;
    const batch = `the batch at ${at(place)}`;
    if (round && !terms) {
      throw new CannotCheckError(
        `${batch} is said to be in a round of ${round.aggregator}; name the owner or the aggregator that you trust`,
      );
    }
    if (round && !holdsIn(terms ?? [], round.aggregator, block)) {
      this.skipped = header;
      const why = `${batch} is in a round of ${round.aggregator}, which was not named and had no term in block ${block}`;
      this.findings.add("not on chain", why);
    } else if (round && this.pathless.has(`${round.aggregator} ${round.number}`)) {
      this.skipped = header;
      this.findings.add("unchecked", `${batch} is in round ${round.number}, which has no path`);
    } else {
      this.findings.add("not on chain", `no final block holds ${batch}`);
    }
  }

  entry(entry: Entry, json: string, place: Place): void {
    const { stream, index } = entry;
    const batch = batchAt(this.commitments, stream, index);
    if (!batch) {
      const { skipped } = this;
      const offset = index - (skipped?.first ?? 0);
      if (skipped?.stream === stream && offset >= 0 && offset < skipped.count) return;
      this.findings.add("not on chain", "no final commitment covers it", stream, index);
      return;
    }

    const slot = batch.slot + index - batch.first;
    const { states, leads, times, details, entries } = this.leaves;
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
      leads[slot] = leaf.kind | (leaf.unixTime ? UNIX_TIME : 0);
      times[slot] = leaf.timeMs;
      if (entries) entries[slot] = entry;
      if (entry.details && entry.kind !== "digest") details.set(slot, detailsOf(leaf) as Details);
      open.found.set(leafHash(batch.hashId, bytes), 32 * (index - batch.first));
    }
    if (++open.count < batch.count) return;
    this.whole.add(batch);
    this.settle(batch, open);
  }

  /** Judges the batches of which some leaves never came. */
  endOfFile(): void {
    for (const [batch, open] of this.open) {
      this.carried.set(batch, open.listed);
      this.settle(batch, open);
    }
    this.whole.clear();
    this.previous = undefined;
  }

  private opened(batch: Committed): OpenBatch {
    const open = this.open.get(batch) ?? {
      found: Buffer.alloc(32 * batch.count),
      listed: this.carried.get(batch),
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
    if (listed ? found.equals(listed) : hasRoot(batch, found)) {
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

/** Gives each line to its device's matcher, and passes over those of other devices. */
export function readerFor(matchers: Matcher[]): LineReader {
  const byDevice = new Map(matchers.map((matcher) => [matcher.device, matcher]));
  const tellAll = (kind: "unreadable" | "cut", why: string) => {
    for (const { findings } of matchers) findings.add(kind, why);
  };
  /** The device whose opening line or batch came last. The entries that follow are read as its. */
  let current: Matcher | undefined;
  return {
    opening(device, toBlock) {
      current = byDevice.get(device);
      if (current) current.exportEnd = Math.max(toBlock, current.exportEnd ?? 0);
    },
    batch(anchor, hashes, place) {
      current = byDevice.get(anchor.device);
      current?.batch(anchor, hashes, place);
    },
    entry(entry, json, place) {
      const matcher = byDevice.get(entry.device) ?? byDevice.get(entry.device.toLowerCase());
      if (matcher) return matcher.entry(entry, json, place);
      const why = `the entry at ${at(place)} is among this device's lines, but names another`;
      current?.findings.add("not on chain", why);
    },
    unreadable(place, length) {
      tellAll("unreadable", `${at(place)} is neither a batch nor an entry`);
      for (const { findings } of matchers)
        findings.lostLines += Math.ceil(length / MIN_LINE_LENGTH);
    },
    cut: (file) => tellAll("cut", `${file} is not whole, as etch export wrote it`),
    endOfFile() {
      current = undefined;
      for (const matcher of matchers) matcher.endOfFile();
    },
  };
}
