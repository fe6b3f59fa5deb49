import assert from "node:assert/strict";
import { toHex } from "../../../relay/src/protocol/bytes.js";
import type { Transaction } from "../../../relay/src/protocol/transaction.js";
import { decodeDownlink } from "../../relay/support/codec.js";
import {
  contradictions,
  notarisedLeaves,
  readCommitment,
  readRound,
  repeats,
} from "../commitments.js";
import { type Chain, gasNeeded, isRound } from "./chain.js";
import type { Device, Reading } from "./device.js";
import type { Owner } from "./owner.js";
import type { Relays } from "./relays.js";
import { BUDGET, MAX_FEE, type Mode, REFILL_PER_DAY } from "./terms.js";

/* The promise, checked from the chain and the database rather than from what either side says. */

export class Broken extends Error {
  constructor(
    readonly kind: "lost" | "duplicated" | "false_outcomes",
    message: string,
  ) {
    super(`${kind}: ${message}`);
  }
}

const DAMAGED_LEAF = Buffer.from([4, 0, 0, 0, 0, 0, 0]);
const DAY_MS = 86_400_000n;

export class Oracle {
  /** How far each clock has falsely run ahead, in all. Only both together can hurry the budget. */
  readonly gainedMs = { rtc: 0, relay: 0 };
  /** For each stream, how far `final` had gone when the relay's database was last replaced. */
  private readonly forgotten = new Map<string, number>();
  private readonly declaredFinal = new Map<string, number>();
  /** For each erased stream, how far the device had freed it. */
  private readonly erased = new Map<string, number>();
  private checked = { stream: "", freed: 0 };
  /** What each round that was ever sent holds, by its root. */
  private readonly rounds = new Map<string, { data: string }[]>();

  constructor(
    private readonly chain: Chain,
    private readonly device: Device,
    private readonly relays: Relays,
    private readonly owner: Owner,
    private readonly mode: Mode,
  ) {}

  noteRestore() {
    if (this.relays.archive) return;
    for (const [stream, end] of this.declaredFinal) this.forgotten.set(stream, end);
  }

  noteErasure() {
    this.erased.set(this.device.stream, this.device.freed);
  }

  private mined(lastBlock: number) {
    return this.chain.blocks.slice(0, lastBlock + 1).flatMap((block) => block.mined);
  }

  private commitments(lastBlock: number) {
    const events = this.chain.blocks.slice(0, lastBlock + 1).flatMap(({ number, mined }) =>
      mined.flatMap(({ tx, logs }): { data: string }[] => {
        if (!isRound(tx) || logs.length === 0) return logs;
        return this.owner.isInTerm(tx.from, number)
          ? this.rounds.get(toHex(tx.data.subarray(36)))!
          : [];
      }),
    );
    return events.map(readCommitment);
  }

  /** Call as the relay offers a transaction to the node. */
  checkSent(tx: Transaction) {
    if (!isRound(tx)) return;
    const where = `where aggregator = '${tx.from}' and number = ${tx.nonce}`;
    const parts = this.relays.select<{ entries: Buffer }>(
      `select entries from round_parts ${where}`,
    );
    const { root, events } = readRound(parts.map(({ entries }) => entries));
    const header = `8101${tx.nonce.toString(16).padStart(16, "0")}`.padEnd(64, "0");
    assert.equal(
      toHex(tx.data.subarray(4)),
      `0x${header}${root.slice(2)}`,
      "a round is sent, and not stored",
    );
    const isArchived =
      this.relays.select(`select 1 from rounds ${where} and archived = 1`).length > 0;
    assert(isArchived || !this.relays.archive, "a round is sent, and not archived");
    assert(events.length > 0, "an empty round");
    this.rounds.set(root, events);
  }

  private notarised() {
    return notarisedLeaves(this.commitments(this.chain.finalNumber), this.relays.store.sqlite!);
  }

  /** Call as the relay publishes. */
  checkSaid(payload: Buffer) {
    assert(!this.relays.store.sqlite!.inTransaction, "the relay spoke before its commit");
    const message = decodeDownlink(payload);
    if (message?.type === "clock") {
      const block = this.chain.blocks[message.blockNumber];
      const isFinal = block?.hash === message.blockHash && block.number <= this.chain.finalNumber;
      assert(isFinal, "clock names a block that is not final");
      assert(message.timeMs >= block.time - 300_000, "clock gives a time before its block's");
    }
    if (message?.type !== "final") return;
    const { stream, end } = message.body;
    this.declaredFinal.set(stream, Math.max(end, this.declaredFinal.get(stream) ?? 0));
  }

  /** Call whenever the device has heard something. */
  checkFreed() {
    const { stream, freed } = this.device;
    const from = this.checked.stream === stream ? this.checked.freed : 0;
    if (freed <= from) return;
    const leaves = this.notarised();
    for (let index = Math.max(from, this.forgotten.get(stream) ?? 0); index < freed; index++) {
      if (!leaves.has(`${stream}/${index}`))
        throw new Broken("lost", `leaf ${index} freed too soon`);
    }
    this.checked = { stream, freed };
  }

  /** Call after each step. */
  checkSafety() {
    // Across a switch, the very same commitment may be anchored both ways.
    const [repeat] = (this.mode === "switching" ? contradictions : repeats)(
      this.commitments(this.chain.head.number),
    );
    if (repeat) throw new Broken("duplicated", `leaf ${repeat.first}`);
    const dearest = new Map<bigint, bigint>();
    for (const { nonce, gas, fee, from } of this.chain.overheard.values()) {
      if (from !== this.device.address) continue;
      assert(gas * fee <= MAX_FEE, "a transaction is over the ceiling");
      if (gas * fee > (dearest.get(nonce) ?? 0n)) dearest.set(nonce, gas * fee);
    }
    const atRisk = [...dearest.values()].reduce((sum, cost) => sum + cost, 0n);
    const passed = this.device.runningMs + Math.min(this.gainedMs.rtc, this.gainedMs.relay);
    const allowed = BUDGET + (REFILL_PER_DAY * BigInt(passed)) / DAY_MS;
    assert(atRisk <= allowed, "the device signed past its budget");
  }

  /** Whether nothing could have saved the reading. If so, the operator must be able to see it. */
  private isPastSaving({ stream, index }: Reading) {
    const freedBeforeErasure = this.erased.get(stream);
    if (index === undefined) return freedBeforeErasure !== undefined || this.forgotten.has(stream);
    const wasErased = freedBeforeErasure !== undefined && index >= freedBeforeErasure;
    if (!wasErased && index >= (this.forgotten.get(stream) ?? 0)) return false;

    const where = `where stream = '${stream}'`;
    const holes = this.relays.select(
      `select 1 from holes ${where} and first_index <= ${index} and end_index > ${index}`,
    );
    // Of an erased stream, the relay can show only as much as it had heard of.
    const heard = this.relays.select(
      `select 1 from streams ${where} and journal_end > ${index}
       union select 1 from batches ${where} and first_index + leaf_count > ${index}`,
    );
    // Or it may still be queued behind a nonce that the new stream has yet to use.
    const queued = this.relays.select(
      `select 1 from transactions ${where} union select 1 from round_queue union select 1 from rounds where state < 2`,
    );
    const due = freedBeforeErasure === undefined || (heard.length > 0 && queued.length === 0);
    assert(holes.length > 0 || !due, `leaf ${index} is gone, and the relay does not show it`);
    return true;
  }

  private checkCalls() {
    const mined = this.mined(this.chain.finalNumber);
    for (const { stream, id, data, outcome } of this.device.calls) {
      const runs = mined.filter(({ tx }) => toHex(tx.data) === data);
      if (runs.length > 1) throw new Broken("duplicated", `call ${id}`);
      if (outcome === undefined && (id === undefined || this.erased.has(stream))) continue;
      const truth = runs[0] ? (runs[0].succeeded ? 1 : 2) : 3;
      assert(outcome !== undefined, `call ${id} has no outcome`);
      if (outcome !== truth) {
        throw new Broken("false_outcomes", `call ${id} was told outcome ${outcome}, not ${truth}`);
      }
    }
  }

  /** Holds where no ceiling keeps a call from the gas that it needs. */
  checkGas() {
    const starved = this.mined(this.chain.finalNumber).find(({ tx }) => tx.gas < gasNeeded(tx.to));
    if (starved) throw new Broken("false_outcomes", `nonce ${starved.tx.nonce} had too little gas`);
  }

  /** Call once all has come to rest. Gives the number of readings that were past saving. */
  checkEnd() {
    const leaves = this.notarised();
    const payloads = [...leaves.values()].map((leaf) => leaf.subarray(7).toString("hex"));
    let pastSaving = 0;
    for (const reading of this.device.readings) {
      const { stream, index, bytes, damaged } = reading;
      const leaf = leaves.get(`${stream}/${index}`);
      const wanted = bytes.toString("hex");
      const copies = payloads.filter((payload) => payload === wanted).length;
      if (copies > 1) throw new Broken("duplicated", `reading ${index}`);
      if (copies === 1 && (index === undefined || leaf?.subarray(7).equals(bytes))) continue;
      if (damaged && (index === undefined || leaf?.equals(DAMAGED_LEAF))) continue;
      if (!this.isPastSaving(reading)) throw new Broken("lost", `reading ${index}`);
      pastSaving++;
    }
    this.checkCalls();
    return pastSaving;
  }
}
