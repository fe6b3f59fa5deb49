import assert from "node:assert/strict";
import { generate, type Packet } from "mqtt-packet";
import { downTopic, upTopic } from "../../../relay/src/protocol/topics.js";
import { Chain } from "../../faults/simulation/chain.js";
import { core, shell } from "../../faults/simulation/core.js";
import { Provider } from "../../faults/simulation/provider.js";
import { Random } from "../../faults/simulation/random.js";
import { Relays } from "../../faults/simulation/relays.js";
import { AGGREGATORS, policyOf } from "../../faults/simulation/terms.js";

export const READING_SIZE = 32;
export const SECTOR_SIZE = 4096;
const BLOCK_MS = 12_000;
/** Ethereum's two epochs. */
const FINALITY_BLOCKS = 64;
const EPOCH_MS = 1_800_000_000_000;

export interface Habits {
  aggregated?: boolean;
  /** It loses its RAM between readings, and has an RTC. */
  sleeps?: boolean;
}

/** The real core on NOR flash and the real relay, on simulated time, with the link metered. */
export class Logger {
  readonly meter = {
    ...{ readings: 0, bytes: 0, packets: 0 },
    ...{ connections: 0, timerWakeUps: 0, connectedMs: 0 },
  };
  private nowMs = 0;
  private wokeAtMs = 0;
  private readonly random = new Random(1);
  private readonly chain = new Chain(this.random, () => EPOCH_MS + this.nowMs);
  private readonly provider = new Provider(this.chain, this.random);
  private readonly down: Buffer[] = [];
  private readonly relays: Relays;
  private readonly address: string;
  private minedAtMs = 0;
  private wakeMs = Infinity;

  constructor(
    sectors: number,
    batchAgeMs: number,
    private readonly habits: Habits = {},
  ) {
    const aggregator = habits.aggregated ? AGGREGATORS[1] : undefined;
    core.reset(1, 1, 256, 8);
    core.enlarge(sectors, batchAgeMs);
    core.boot();
    core.setLink(0);
    this.address = shell(
      "provision",
      policyOf(1, aggregator).toString("hex"),
    )!.address!.toLowerCase();
    if (habits.sleeps) core.setTime(EPOCH_MS);
    const readTerms = async () => ({
      block: this.chain.finalNumber,
      terms: AGGREGATORS.map((aggregator) => ({ aggregator, opened: 0, closed: Infinity })),
      closing: [],
    });
    this.relays = new Relays(
      {
        now: () => EPOCH_MS + this.nowMs,
        ask: async (calls) => this.provider.batch(calls),
        publish: (payload) => this.down.push(payload),
        rounds: aggregator ? { intervalMs: 1, maxFeeWei: 10n ** 12n, readTerms } : undefined,
      },
      1,
    );
  }

  async start() {
    await this.relays.start(this.address);
    return this;
  }

  private count(packet: Packet) {
    this.meter.bytes += generate(packet).length;
    this.meter.packets++;
  }

  private countMessage(topic: string, payload: Buffer) {
    this.count({ cmd: "publish", topic, payload, qos: 0, dup: false, retain: false });
  }

  elapse(ms: number) {
    this.nowMs += ms;
    core.setClock(this.nowMs - this.wokeAtMs);
    this.meter.timerWakeUps += Number(this.wakeMs <= this.nowMs);
  }

  /** Passes the time between readings. */
  rest(ms: number) {
    if (!this.habits.sleeps) return this.elapse(ms);
    this.wokeAtMs = this.nowMs += ms;
    assert.equal(core.boot(1), 0);
    core.setTime(EPOCH_MS + this.nowMs);
  }

  endWake() {
    if (this.habits.sleeps) assert.equal(core.suspend(), 0);
  }

  private step() {
    const messages: Buffer[] = [];
    for (let result = core.step(); ; result = core.step()) {
      if (typeof result !== "number") messages.push(result);
      else if (this.wokeAtMs + result > this.nowMs) {
        this.wakeMs = this.wokeAtMs + result;
        return messages;
      }
    }
  }

  /** False if the journal is full. */
  record() {
    const accepted = shell("record", "-x", this.random.bytes(READING_SIZE).toString("hex"));
    this.meter.readings += Number(accepted !== undefined);
    assert.equal(this.step().length, 0);
    return accepted !== undefined;
  }

  /** A round takes a tick for each of its steps. */
  private async tick() {
    let left = this.habits.aggregated ? 6 : 1;
    while ((await this.relays.use(0, (engine) => engine.tick())) && --left > 0);
  }

  /** Blocks that would be empty are left out, past those that finality needs. */
  private async runChain() {
    const blocks = Math.floor((this.nowMs - this.minedAtMs) / BLOCK_MS);
    this.minedAtMs += blocks * BLOCK_MS;
    await this.tick();
    for (let i = 0; i < Math.min(blocks, FINALITY_BLOCKS + 1); i++) this.chain.mine();
    this.chain.finalise(FINALITY_BLOCKS);
    await this.tick();
  }

  private async converse() {
    for (let up = this.step(); up.length + this.down.length > 0; up = this.step()) {
      for (const payload of up) this.countMessage(upTopic(this.address), payload);
      const inbound = up.map((payload) => ({ device: this.address, payload }));
      await this.relays.use(0, (engine) => engine.handle(inbound));
      for (const payload of this.down.splice(0)) {
        this.countMessage(downTopic(this.address), payload);
        core.receive(payload, () => {});
      }
    }
  }

  /** Connects, and leaves once the relay holds all that is due. */
  async visit({ flush = false } = {}) {
    await this.runChain();
    this.down.length = 0;
    this.meter.connections++;
    this.count({ cmd: "connect", clientId: this.address, protocolVersion: 4 });
    this.count({ cmd: "connack", returnCode: 0, sessionPresent: false });
    const subscriptions = [{ topic: downTopic(this.address), qos: 0 as const }];
    this.count({ cmd: "subscribe", messageId: 1, subscriptions });
    this.count({ cmd: "suback", messageId: 1, granted: [0] });
    if (flush) shell("flush");
    core.setLink(1);
    for (await this.converse(); shell("status")!.settled !== "1"; await this.converse()) {
      this.meter.connectedMs += BLOCK_MS;
      assert(this.meter.connectedMs < 1e8, "the device never settles");
      this.elapse(BLOCK_MS);
      await this.runChain();
    }
    this.count({ cmd: "disconnect" });
    core.setLink(0);
    this.step();
  }
}
