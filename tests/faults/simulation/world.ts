import assert from "node:assert/strict";
import type { RpcCall } from "../../../relay/src/eth/rpc.js";
import { fromHex } from "../../../relay/src/protocol/bytes.js";
import { decodeUplink } from "../../../relay/src/protocol/uplink.js";
import { decodeDownlink } from "../../relay/support/codec.js";
import { Chain } from "./chain.js";
import { Device } from "./device.js";
import { Oracle } from "./oracle.js";
import { Owner } from "./owner.js";
import type { PacketLink } from "./packets.js";
import { Provider } from "./provider.js";
import type { Random } from "./random.js";
import { Relays } from "./relays.js";
import { AGGREGATORS, type Mode, policyOf, RICH, USUAL_BASE_FEE } from "./terms.js";

const EXCHANGES_AT_ONCE = 6;
const HEALING_ROUNDS = 400;
/** A message in fragments takes several exchanges, and only one is under way at a time. */
const PACKET_FACTOR = 5;

/** One direction of the link. */
class Wire {
  /** The chance that a message is lost; and, apart from that, delayed; and repeated. */
  trouble = 0;
  readonly history: Buffer[] = [];
  private queue: Buffer[] = [];
  private readonly delayed: Buffer[] = [];

  constructor(private readonly random: Random) {}

  put(message: Buffer) {
    this.history.push(message);
    if (this.random.chance(this.trouble)) this.delayed.push(message);
    if (this.random.chance(this.trouble)) return;
    const overtakes = this.random.chance(this.trouble);
    this.queue.splice(overtakes ? this.random.between(0, this.queue.length) : Infinity, 0, message);
  }

  take() {
    const { queue, delayed, random } = this;
    while (delayed.length > 0 && random.chance(this.trouble ? 0.3 : 1)) {
      queue.push(...delayed.splice(random.between(0, delayed.length - 1), 1));
    }
    this.queue = [];
    return queue;
  }
}

/** A device, the relays, the link between them and a chain, on one clock. */
export class World {
  readonly device: Device;
  readonly chain: Chain;
  readonly provider: Provider;
  readonly relays: Relays;
  readonly oracle: Oracle;
  readonly owner: Owner;
  readonly up: Wire;
  readonly down: Wire;
  /** Set if the wires carry packets, and not messages. */
  packets: PacketLink | undefined;
  nodeDownUntil = 0;
  /** Run between a relay's requests to the node, so that the chain can change under it. */
  interference: (() => void) | undefined;
  backup: Buffer | undefined;
  now = 1_800_000_000_000;
  /** How far the relays' wall clock is from the true time. */
  clockError = 0;
  private sleepMs = 0;

  constructor(
    readonly random: Random,
    relayCount: number,
    readonly trace?: (what: string, detail?: unknown) => void,
    readonly mode: Mode = "direct",
  ) {
    const aggregator =
      mode === "aggregated" || (mode === "switching" && random.chance(0.5))
        ? AGGREGATORS[0]
        : undefined;
    this.device = new Device(random, policyOf(1, aggregator).toString("hex"));
    this.chain = new Chain(random, () => this.now);
    this.owner = new Owner(this.chain, this.device, aggregator);
    this.provider = new Provider(this.chain, random);
    this.up = new Wire(random);
    this.down = new Wire(random);
    const publish = (payload: Buffer, isHeld: boolean) => {
      this.oracle.checkSaid(payload);
      if (!isHeld) this.sendDown(payload);
    };
    const now = () => this.now + this.clockError;
    const rounds =
      mode === "direct"
        ? undefined
        : {
            intervalMs: random.pick([1, 20_000, 60_000]),
            maxFeeWei: random.pick([10n ** 8n, 10n ** 12n]),
            readTerms: async () => this.owner.terms(),
          };
    const surroundings = { now, ask: this.ask.bind(this), publish, rounds, log: trace };
    this.relays = new Relays(surroundings, relayCount, random.pick([2, 256]));
    this.oracle = new Oracle(this.chain, this.device, this.relays, this.owner, mode);
  }

  private async ask(calls: readonly RpcCall[]) {
    if (this.interference && this.random.chance(0.3)) {
      this.interference();
      this.interference = undefined;
    }
    if (this.now < this.nodeDownUntil) throw new Error("connection refused");
    for (const { method, params } of calls) {
      if (method === "eth_sendRawTransaction")
        this.oracle.checkSent(this.chain.overhear(fromHex(params[0] as string)));
    }
    const answers = this.provider.batch(calls);
    if (calls[0]?.method === "eth_sendRawTransaction") this.trace?.("submitted", answers);
    return answers;
  }

  private sendDown(payload: Buffer) {
    if (payload.length <= (this.packets?.size ?? Infinity)) this.down.put(payload);
  }

  elapse(ms: number) {
    this.now += ms;
    this.device.elapse(ms);
  }

  deliver(message: Buffer, isPacket = false) {
    this.trace?.("down", isPacket ? message.toString("hex", 0, 7) : decodeDownlink(message));
    this.device.receive(message, isPacket);
    this.oracle.checkFreed();
  }

  private listen() {
    const { messages, sleepMs } = this.device.talk();
    this.sleepMs = sleepMs;
    for (const payload of messages) {
      const message = this.packets ? undefined : decodeUplink(payload);
      const tx = message?.type === "commit" ? this.chain.overhear(message.raw) : undefined;
      assert(payload.length <= (this.packets?.size ?? Infinity), "too long for the link");
      const packet = this.packets && payload.toString("hex", 0, 7);
      this.trace?.("up", packet ?? { ...message, nonce: tx?.nonce, fee: tx?.fee, gas: tx?.gas });
      this.up.put(payload);
    }
  }

  /** Passes messages both ways, and says whether there were any. */
  async exchange() {
    this.listen();
    const { address: device } = this.device;
    const inbound = this.up.take().map((payload) => ({ device, payload }));
    const busy = inbound.length > 0;
    while (inbound.length > 0) {
      const group = inbound.splice(0, this.random.between(1, 2 * inbound.length));
      const which = this.random.between(0, this.relays.count - 1);
      await this.relays.use(which, async (engine) => {
        if (!this.packets) return engine.handle(group);
        const handler = this.relays.packetHandlers.get(engine)!;
        for (const packet of await this.packets.carry(handler, group)) this.sendDown(packet);
      });
    }
    const outbound = this.down.take();
    for (const message of outbound) this.deliver(message, this.packets !== undefined);
    return busy || outbound.length > 0;
  }

  async drive() {
    for (let which = 0; which < this.relays.count; which++) {
      // A round takes a tick for each of its steps.
      let left = this.mode === "direct" ? 1 : this.random.between(1, 6);
      while ((await this.relays.use(which, (engine) => engine.tick())) && --left > 0);
    }
  }

  private async converse() {
    const most = EXCHANGES_AT_ONCE * (this.packets ? PACKET_FACTOR : 1);
    for (let i = 0; i < most && (await this.exchange()); i++);
  }

  /** What happens when nothing else does. */
  async turn() {
    await this.drive();
    await this.converse();
    await this.drive();
    this.chain.mine();
    this.chain.finalise(this.random.between(0, 3));
    this.elapse(12_000);
  }

  private isAtRest() {
    const { pending, settled, next_index } = this.device.status;
    return pending === "0" && settled === "1" && this.device.freed === Number(next_index);
  }

  /** Ends every passing fault, and gives the system time. */
  async heal() {
    this.up.trouble = this.down.trouble = this.nodeDownUntil = this.chain.reverts = 0;
    this.interference = undefined;
    this.provider.calm();
    this.chain.baseFee = USUAL_BASE_FEE;
    this.chain.nextBalance = RICH;
    this.relays.crashIn(Infinity);
    this.device.cutPowerIn(0);
    if (!this.device.online) this.device.setOnline(true);
    if (this.owner.deviceIsStranded) this.deliver(this.owner.update(AGGREGATORS[1]));
    for (let round = 0; ; round++) {
      this.device.flush();
      await this.drive();
      await this.converse();
      this.oracle.checkSafety();
      if (this.isAtRest()) break;
      const most = HEALING_ROUNDS * (this.packets ? PACKET_FACTOR : 1);
      assert(round < most, `stuck: ${JSON.stringify(this.device.status)}`);
      await this.drive();
      this.chain.mine();
      this.chain.finalise(0);
      this.elapse(Math.min(Math.ceil(this.sleepMs), 300_000));
    }
  }

  /** Lets the relay finish with what the device has forgotten, and survey the holes. */
  async windDown() {
    for (let round = 0; round < 4; round++) {
      this.elapse(300_000);
      this.device.setOnline(true);
      await this.turn();
      this.chain.finalise(0);
    }
  }
}
