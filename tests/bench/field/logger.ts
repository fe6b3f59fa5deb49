import assert from "node:assert/strict";
import { generate, type Packet } from "mqtt-packet";
import { downTopic, upTopic } from "../../../relay/src/protocol/topics.js";
import { Chain } from "../../faults/simulation/chain.js";
import { core, shell } from "../../faults/simulation/core.js";
import { Provider } from "../../faults/simulation/provider.js";
import { Random } from "../../faults/simulation/random.js";
import { Relays } from "../../faults/simulation/relays.js";
import { POLICY } from "../../faults/simulation/terms.js";

export const READING_SIZE = 32;
export const SECTOR_SIZE = 4096;
const BLOCK_MS = 12_000;
/** Ethereum's two epochs. */
const FINALITY_BLOCKS = 64;
const EPOCH_MS = 1_800_000_000_000;

/** The real core on NOR flash and the real relay, on simulated time, with the link metered. */
export class Logger {
  readonly meter = { readings: 0, bytes: 0, connections: 0, timerWakeUps: 0, connectedMs: 0 };
  private nowMs = 0;
  private readonly random = new Random(1);
  private readonly chain = new Chain(this.random, () => EPOCH_MS + this.nowMs);
  private readonly provider = new Provider(this.chain, this.random);
  private readonly down: Buffer[] = [];
  private readonly relays: Relays;
  private readonly address: string;
  private minedAtMs = 0;
  private wakeMs = Infinity;

  constructor(sectors: number, batchAgeMs: number) {
    core.reset(1, 1, 256, 8);
    core.enlarge(sectors, batchAgeMs);
    core.boot();
    core.setLink(0);
    this.address = shell("provision", POLICY)!.address!.toLowerCase();
    this.relays = new Relays(
      {
        now: () => EPOCH_MS + this.nowMs,
        ask: async (calls) => this.provider.batch(calls),
        publish: (payload) => this.down.push(payload),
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
  }

  private countMessage(topic: string, payload: Buffer) {
    this.count({ cmd: "publish", topic, payload, qos: 0, dup: false, retain: false });
  }

  elapse(ms: number) {
    this.nowMs += ms;
    core.setClock(this.nowMs);
    this.meter.timerWakeUps += Number(this.wakeMs <= this.nowMs);
  }

  private step() {
    const messages: Buffer[] = [];
    for (let result = core.step(); ; result = core.step()) {
      if (typeof result !== "number") messages.push(result);
      else if (result > this.nowMs) {
        this.wakeMs = result;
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

  /** Blocks that would be empty are left out, past those that finality needs. */
  private async runChain() {
    const blocks = Math.floor((this.nowMs - this.minedAtMs) / BLOCK_MS);
    this.minedAtMs += blocks * BLOCK_MS;
    await this.relays.use(0, (engine) => engine.tick());
    for (let i = 0; i < Math.min(blocks, FINALITY_BLOCKS + 1); i++) this.chain.mine();
    this.chain.finalise(FINALITY_BLOCKS);
    await this.relays.use(0, (engine) => engine.tick());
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
