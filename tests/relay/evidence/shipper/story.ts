// What truly happened to a device and its owner, written to a modelled chain.
import { AbiCoder, id } from "ethers";
import { entryOf } from "../../../../relay/src/evidence/entry.js";
import {
  closingLine,
  exportLines,
  openingLine,
  roundLine,
} from "../../../../relay/src/evidence/export.js";
import {
  type FinalBatch,
  hashesOf,
  type Range,
} from "../../../../relay/src/evidence/final-batch.js";
import { formatProof, makeProof } from "../../../../relay/src/evidence/proof/proof.js";
import { fromHex, toHex } from "../../../../relay/src/protocol/bytes.js";
import { encodeHeader, signedDigest } from "../../../../relay/src/protocol/commitment.js";
import { ZERO_ADDRESS } from "../../../../relay/src/protocol/eip712.js";
import { signingKey } from "../../../../relay/src/protocol/keys.js";
import { encodeLeaf, LeafKind } from "../../../../relay/src/protocol/leaves.js";
import { merkleRoot } from "../../../../relay/src/protocol/merkle.js";
import { encodeRlp } from "../../../../relay/src/protocol/rlp.js";
import {
  encodeRoundHeader,
  pathIn,
  type RoundPath,
  type RoundTree,
  roundTree,
} from "../../../../relay/src/protocol/round.js";
import { CHAIN_ID, Chain, hashOf, MINUTE, NOTARY, topicOf } from "./chain.js";

const KEY = signingKey(hashOf("device"));
export const DEVICE = KEY.address;
export const AGGREGATORS = [hashOf("aggregator", 20), hashOf("second aggregator", 20)] as const;
export const OWNER = hashOf("owner", 20);
const COMMITTED = id("Committed(address,bytes32,bytes32)");
const ATTESTED = id("Attested(address,address,string)");

/** What the device signs, as a round's entry holds it. */
export function signed({ header, root }, aggregator: string, elsewhere = {}, key = KEY): Buffer {
  const words = fromHex(header + root.slice(2));
  const destination = { chainId: CHAIN_ID, contract: NOTARY, aggregator, ...elsewhere };
  return Buffer.concat([words, key.sign(signedDigest(words, destination))]);
}

export interface Round {
  aggregator: string;
  number: number;
  block: number;
  transaction: string;
  tree: RoundTree;
  path: RoundPath;
  /** Its line in an export. */
  line: string;
}

/** Where a commitment was anchored: directly, unless it has a round. */
export interface Place {
  block: number;
  round?: Round;
}

/** A leaf, with what the oracle must know of it. */
export interface Fact extends Place {
  kind: keyof typeof LeafKind;
  stream: string;
  index: number;
  bytes: Buffer;
  /** Its line in an export. */
  line: string;
  /** What the device's clock said, or would have said had it been set as it later was. */
  time: number;
  hasTime: boolean;
  /** When it was truly written. */
  at: number;
  /** The time of the block that a clock leaf names. */
  named?: number;
  refused?: number;
  followsErase?: boolean;
  anchoredAt: number;
}

export interface Said {
  type: string;
  id: string;
  block: number;
  from?: string;
  until?: string;
  since?: string;
  corrects?: string[];
}

export class Story {
  readonly chain = new Chain();
  readonly facts: Fact[] = [];
  readonly batches: FinalBatch[] = [];
  readonly records: Said[] = [];
  readonly rounds: Round[] = [];
  readonly terms: { type: string; aggregator: string; block: number }[] = [];
  /** Where the device committed two versions of a batch. */
  readonly conflicts: [Place, Place][] = [];
  /** Whose rounds take its batches, or nobody's. */
  aggregator?: string;
  readonly deployedIn: number;
  /** How far the device's clock is from the truth. Change it only before a boot, or by `step`. */
  clockError = 0;
  firmware = "1.0";
  salted = true;
  stream = "";
  private streams = 0;
  private next = 0;
  private pending: Fact[] = [];
  private bootedAt = 0;
  private hasTime = false;

  constructor(
    idleBlocks = 0,
    /** Like a Safe: its calls come in other accounts' transactions. */
    private readonly ownerIsContract = false,
  ) {
    for (let i = 0; i < idleBlocks; i++) this.chain.mine();
    this.deployedIn = this.chain.mine().number;
    this.chain.send(OWNER, [], NOTARY);
    if (ownerIsContract) this.chain.code.set(OWNER, 0);
    this.erase();
  }

  private write(kind: Fact["kind"], payload: Buffer, more: Partial<Fact> = {}): void {
    const { stream, hasTime, chain } = this;
    const [index, time] = [this.next++, chain.now + this.clockError];
    const salt = this.salted ? fromHex(hashOf(`${stream} ${index}`, 15)) : undefined;
    const timeMs = hasTime ? time : chain.now - this.bootedAt;
    const bytes = encodeLeaf({ kind: LeafKind[kind], unixTime: hasTime, timeMs, payload, salt });
    const line = JSON.stringify(entryOf(DEVICE, stream, index, bytes));
    this.pending.push({
      kind,
      stream,
      index,
      bytes,
      line,
      time,
      hasTime,
      at: chain.now,
      block: 0,
      anchoredAt: 0,
      ...more,
    });
  }

  private get name() {
    return [Buffer.from(this.firmware), hashOf(this.firmware)];
  }

  /** Loses whatever was not committed, and keeps the key. */
  erase(): this {
    [this.stream, this.next, this.pending] = [hashOf(`stream ${this.streams++}`, 8), 0, []];
    return this.boot();
  }

  boot(): this {
    [this.bootedAt, this.hasTime] = [this.chain.now, false];
    const followsErase = this.next === 0 && this.streams > 1;
    this.write("boot", encodeRlp([followsErase ? 2 : 0, ...this.name]), { followsErase });
    return this;
  }

  /** Sets the clock, and names the newest block. */
  clock(): this {
    const { now, head } = this.chain;
    this.hasTime = true;
    const payload = encodeRlp([now - this.bootedAt, head.number, head.hash, 1, ...this.name]);
    this.write("clock", payload, { named: head.time });
    return this;
  }

  /** Moves a clock that is set, and leaves no note of it. */
  step(clockError: number): this {
    if (this.hasTime) this.clockError = clockError;
    return this;
  }

  /** One a minute. */
  read(count = 1): this {
    for (let i = 0; i < count; i++) {
      this.chain.now += MINUTE;
      this.write("reading", Buffer.from(`${this.next % 9} °C`));
    }
    return this;
  }

  refuse(refused: number, atLeast = false): this {
    this.write("refused", encodeRlp(atLeast ? [refused, 1] : [refused]), { refused });
    return this;
  }

  private send(from: string, header: string, root: string): string {
    this.chain.mine();
    const topics = [COMMITTED, topicOf(from)];
    return this.chain.send(from, [{ address: NOTARY, topics, data: header + root.slice(2) }]);
  }

  /** A round with a few other devices in it, and this one's entry if it is given. */
  round(
    aggregator: string,
    entry?: Buffer,
    number = this.rounds.filter((each) => each.aggregator === aggregator).length,
  ): Round {
    const others = Array.from({ length: 1 + (this.rounds.length % 4) }, (_, i) =>
      hashOf(`${number} ${i}`, 20),
    );
    const entries = new Map(
      others.map((device): [string, Buffer] => [device, Buffer.alloc(129, device)]),
    );
    const tree = roundTree(entry ? entries.set(DEVICE, entry) : entries);
    const transaction = this.send(aggregator, toHex(encodeRoundHeader(number)), toHex(tree.hash));
    const round = {
      aggregator,
      number,
      transaction,
      block: this.chain.head.number,
      path: pathIn(tree, DEVICE),
    };
    this.rounds.push({ ...round, tree, line: roundLine({ ...round, device: DEVICE }).trimEnd() });
    return this.rounds.at(-1)!;
  }

  /** Returns what a batch's line says of where it lies. */
  anchor(
    header: string,
    root: string,
    aggregator = this.aggregator,
    entry = aggregator && signed({ header, root }, aggregator),
  ) {
    const named = { chain: "31337", contract: NOTARY, device: DEVICE, header, root };
    if (!entry) {
      return {
        ...named,
        transaction: this.send(DEVICE, header, root),
        block: this.chain.head.number,
      };
    }
    const { number, transaction, block } = this.round(aggregator!, entry);
    const round = { aggregator: aggregator!, number, signature: toHex(entry.subarray(64)) };
    return { ...named, transaction, block, round };
  }

  private placeOf(block: number): Place {
    return { block, round: this.rounds.find((round) => round.block === block) };
  }

  commit(): this {
    const facts = this.pending.splice(0);
    if (facts.length === 0) return this;
    const leaves = facts.map(({ bytes }) => bytes);
    const { stream, salted } = this;
    const fields = {
      hashId: 1,
      stream,
      first: facts[0]!.index,
      count: facts.length,
      salted,
    } as const;
    const [header, root] = [toHex(encodeHeader(fields)), toHex(merkleRoot(1, leaves))];
    const anchor = this.anchor(header, root);
    const anchoredAt = this.chain.head.time;
    this.batches.push({ ...fields, anchor, leaves });
    for (const fact of facts)
      this.facts.push({ ...fact, ...this.placeOf(anchor.block), anchoredAt });
    return this;
  }

  /** Commits a batch's header again: with its own root, which is harmless, or with another. */
  recommit({ anchor }: FinalBatch, differently: boolean, aggregator = this.aggregator): void {
    const { block } = this.anchor(
      anchor.header,
      differently ? hashOf("another root") : anchor.root,
      aggregator,
    );
    if (differently) this.conflicts.push([this.placeOf(anchor.block), this.placeOf(block)]);
  }

  term(end: "opened" | "closed", aggregator: string): this {
    const record = { version: 2, type: `aggregator-${end}`, aggregator };
    this.attest(record, ZERO_ADDRESS);
    this.terms.push({ ...record, block: this.chain.head.number });
    return this;
  }

  /** Returns the record's id. */
  attest(record: object, device = DEVICE): string {
    const text = JSON.stringify({ version: "corrects" in record ? 2 : 1, ...record });
    const topics = [ATTESTED, topicOf(OWNER), topicOf(device)];
    const data = AbiCoder.defaultAbiCoder().encode(["string"], [text]);
    const block = this.chain.mine().number;
    this.chain.send(this.ownerIsContract ? hashOf("signer", 20) : OWNER, [
      { address: NOTARY, topics, data },
    ]);
    const said = { ...record, id: id(text).slice(0, 18), block } as Said;
    if (device === DEVICE) this.records.push(said);
    return said.id;
  }

  /** The lines of an honest export, made when this block was the last final one. */
  exported(range: Range = {}, toBlock = this.chain.head.number): string[] {
    const { stream, from = 0, to = Infinity } = range;
    const batches = this.batches
      .filter((batch) => batch.anchor.block <= toBlock && (stream ?? batch.stream) === batch.stream)
      .filter(({ first, count }) => first <= to && first + count > from);
    const body = batches.map((batch) => exportLines(batch, range));
    const rounds = this.rounds
      .filter(({ block }) => block <= toBlock)
      .map(({ line }) => `${line}\n`);
    return [openingLine(DEVICE, toBlock), ...body, ...rounds, closingLine(batches.length)]
      .join("")
      .trimEnd()
      .split("\n");
  }

  proofOf({ stream, index, bytes, block, round }: Fact): string {
    const batch = this.batches.find(
      (each) => each.stream === stream && each.anchor.block === block,
    )!;
    return formatProof(makeProof(batch.anchor, hashesOf(batch), index, bytes, round?.path));
  }
}
