import assert from "node:assert/strict";
import { core, shell } from "./core.js";
import type { Random } from "./random.js";
import { CALLEE, POLICY, SELECTOR } from "./terms.js";

core.reset(0, 4, 1, 1);
const FLASH: Buffer[] = [0, 1, 2].map((area) => core.flash(area));

export interface Reading {
  stream: string;
  /** Unknown for one whose write was cut, and which turned out to have landed. */
  index?: number;
  bytes: Buffer;
  damaged?: boolean;
}

export interface Call {
  stream: string;
  /** Undefined if its write was cut: it may then be sent or not. */
  id?: number;
  data: string;
  outcome?: number;
}

/** The real C core, with what its application knows. */
export class Device {
  readonly readings: Reading[] = [];
  readonly calls: Call[] = [];
  address = "";
  stream = "";
  online = true;
  /** The true time over all boots and sleeps, which is the most that may refill the budget. */
  runningMs = 0;
  /** What its RTC shows, less that time. It has none until it first sleeps. */
  rtcLeadMs: number | undefined;
  private uptimeMs = 0;
  private uncounted = 0;
  private inDoubt: Reading | undefined;

  constructor(
    private readonly random: Random,
    private readonly policy = POLICY,
  ) {
    const batchSize = random.pick([1, 3, 8, 40]);
    core.reset(
      random.between(1, 2 ** 30),
      random.pick([1, 4, 8, 32]),
      batchSize,
      random.pick([1, 2, 8]),
    );
    this.boot();
  }

  get status() {
    return shell("status")!;
  }

  get policyVersion() {
    return Number(shell("info")!.policy);
  }

  get freed(): number {
    return core.freed();
  }

  /** Deep sleep: RAM is lost, and the RTC runs on. */
  sleep(ms: number) {
    if (this.random.chance(0.85)) core.suspend();
    this.runningMs += ms;
    this.boot(true);
  }

  boot(woke = false) {
    do {
      const error = core.boot(Number(woke));
      assert(error === 0 || core.isOff(), `the journal does not open: ${error}`);
      if (error === 0 && this.rtcLeadMs !== undefined)
        core.setTime(this.rtcLeadMs + this.runningMs);
    } while (core.isOff());
    this.uptimeMs = 0;
    core.setLink(Number(this.online));
    this.address ||= shell("provision", this.policy)!.address!.toLowerCase();

    const info = shell("info")!;
    assert.equal(info.address?.toLowerCase(), this.address, "the key was replaced");
    this.stream = `0x${info.stream}`;

    const accepted = this.readings.filter(({ stream }) => stream === this.stream).length;
    const landed = Number(this.status.recorded) + this.uncounted - accepted;
    assert(landed === 0 || (landed === 1 && this.inDoubt), "the count of readings changed");
    if (landed) this.readings.push(this.inDoubt!);
    this.inDoubt = undefined;
  }

  private restartIfCut() {
    const cut = Boolean(core.isOff());
    if (cut) this.boot();
    return cut;
  }

  elapse(ms: number) {
    this.runningMs += ms;
    this.uptimeMs += ms;
    core.setClock(this.uptimeMs);
  }

  setOnline(online: boolean) {
    this.online = online;
    core.setLink(Number(online));
  }

  /** False if the journal is full. */
  record(size: number) {
    const bytes = this.random.bytes(8 + size);
    const answer = shell("record", "-x", bytes.toString("hex"));
    const reading = { stream: this.stream, bytes };
    if (answer) this.readings.push({ ...reading, index: Number(answer.index) });
    else if (core.isOff()) this.inDoubt = reading;
    return this.restartIfCut() || answer !== undefined;
  }

  send(size: number) {
    const data = SELECTOR + this.random.bytes(8 + size).toString("hex");
    const answer = shell("send", CALLEE, "0", data);
    if (answer || core.isOff()) {
      this.calls.push({ stream: this.stream, data, id: answer && Number(answer.id) });
    }
    this.restartIfCut();
  }

  flush() {
    shell("flush");
  }

  receive(message: Buffer, isPacket = false) {
    if (!this.online) return;
    const outcomes: [number, number][] = [];
    const listener = (id: number, outcome: number) => outcomes.push([id, outcome]);
    core.receive(message, listener, Number(isPacket));
    for (const [id, outcome] of outcomes) {
      const call = this.calls.find((call) => call.id === id && call.stream === this.stream);
      assert(call?.outcome === undefined || call.outcome === outcome, "a call has two outcomes");
      if (call) call.outcome = outcome;
    }
    this.restartIfCut();
  }

  /** All that it has to say now, and how long it would then sleep. */
  talk() {
    const messages: Buffer[] = [];
    for (let steps = 0; ; steps++) {
      assert(steps < 1000, "the device never rests");
      const result: Buffer | number = core.step();
      if (typeof result !== "number") messages.push(result);
      if (this.restartIfCut() || typeof result !== "number") continue;
      if (result > this.uptimeMs) return { messages, sleepMs: result - this.uptimeMs };
    }
  }

  /** At that write or erase from now. 0 calls it off. */
  cutPowerIn(operations: number) {
    core.cutPowerIn(operations);
  }

  eraseJournal() {
    for (const area of FLASH) area.fill(0xff);
    this.boot();
  }

  /** The count of readings is in that area too, and starts again from those in the journal. */
  erasePending() {
    FLASH[1]!.fill(0xff);
    core.boot();
    this.uncounted = this.readings.length - Number(this.status.recorded);
    this.boot();
  }

  /** Flips a bit in a reading that has a later one after it, and so cannot pass for a torn write. */
  damageReading() {
    const reading = this.random.pick(this.readings.slice(-12, -1));
    const at = reading && !reading.damaged ? FLASH[0]!.indexOf(reading.bytes) : -1;
    if (at < 0) return;
    FLASH[0]![at + this.random.between(-19, 7)]! ^= 1 << this.random.between(0, 7);
    reading!.damaged = true;
  }

  /** Flips a bit among the pending transactions. */
  damageLedger() {
    const cells = FLASH[1]!;
    const at = this.random.between(0, cells.length - 1);
    if (cells[at] !== 0xff) cells[at]! ^= 1 << this.random.between(0, 7);
  }
}
