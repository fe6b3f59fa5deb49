import { randomBytes } from "node:crypto";
import { refusal } from "../../domain/device/inspect.js";
import {
  addFragment,
  findExchange,
  replyFragments,
  statusOf,
  useExchange,
} from "../../domain/packets/exchange.js";
import { admit, offerChallenge } from "../../domain/packets/session.js";
import { type Hex, NO_BYTES, toHex } from "../../protocol/bytes.js";
import { Reason } from "../../protocol/codes.js";
import { encodeDownlink } from "../../protocol/downlink.js";
import type { SigningKey } from "../../protocol/keys.js";
import {
  type Binding,
  CHALLENGE_SIZE,
  decodePacket,
  encodeChallenge,
  encodeReply,
  mayBePacket,
} from "../../protocol/packets.js";
import { changeLinks, type DeviceLink, type LinkState } from "../../store/links.js";
import { keysFor } from "../deliver/replies.js";
import type { Inbound } from "../ingest/messages.js";
import type { EngineOptions } from "../options.js";
import { HeldReplies } from "./held-replies.js";

/** The one route that says which device spoke. Any other is a carrier's name, and never empty. */
const BROKER = "";

/** Each fits the smallest packet. */
const NOT_ENROLLED = encodeDownlink(refusal(0, Reason.notEnrolled, "not enrolled, or revoked"));
const UNSIGNED = encodeDownlink(refusal(0, Reason.badSignature, "a carrier needs signed messages"));

export interface PacketOptions extends Pick<EngineOptions, "store" | "now" | "key" | "formerKey"> {
  /** Takes messages that are known to be their devices'. It must offer `hold` all that it says. */
  deliver(messages: Inbound[]): Promise<unknown>;
  newChallenge?(): Hex;
}

/** A packet to send back, and the one that called for it. */
export type Outbound = [cause: Inbound, packet: Buffer];

/** A message that is whole and known to be its device's, and how to reply to it. */
interface Accepted {
  cause: Inbound;
  message: Uint8Array;
  /** If it came in fragments. */
  id?: number;
  /** If it was signed. */
  binding?: Binding;
}

const isPacket = ({ payload }: Inbound) => mayBePacket(payload) && !!decodePacket(payload);

/** One route's group of packets. */
class Group {
  readonly outbound: Outbound[] = [];
  readonly accepted: Accepted[] = [];

  constructor(
    private readonly route: string,
    private readonly options: PacketOptions,
  ) {}

  send(cause: Inbound, packets: Buffer[]): void {
    for (const packet of packets) this.outbound.push([cause, packet]);
  }

  reply(state: LinkState, { cause, id }: Pick<Accepted, "cause" | "id">, reply: Buffer): void {
    if (id === undefined) {
      this.send(cause, reply.length > 0 ? [reply] : []);
      return;
    }
    const exchange = findExchange(state.exchanges, this.route, id);
    if (!exchange?.joined) return;
    exchange.reply = toHex(reply);
    this.send(cause, replyFragments(exchange, 0, this.options.now()));
  }

  take(state: LinkState, cause: Inbound): void {
    const packet = decodePacket(cause.payload);
    const now = this.options.now();
    if (packet?.type === "status") {
      const exchange = findExchange(state.exchanges, this.route, packet.id);
      if (exchange) this.send(cause, replyFragments(exchange, packet.held, now));
    } else if (packet?.type === "fragment") {
      const exchange = useExchange(state.exchanges, this.route, packet.id);
      const whole = addFragment(exchange, packet, now);
      if (whole) this.takeWhole(state, cause, whole, packet.id);
      else if (packet.asks && exchange.joined) this.send(cause, replyFragments(exchange, 0, now));
      else if (packet.asks) this.send(cause, [statusOf(exchange)]);
    } else {
      this.takeWhole(state, cause, cause.payload);
    }
  }

  private takeWhole(state: LinkState, cause: Inbound, whole: Uint8Array, id?: number): void {
    const packet = decodePacket(whole);
    if (packet?.type !== "envelope" && packet?.type !== "hello") {
      if (this.route === BROKER) this.accepted.push({ cause, id, message: whole });
      else this.reply(state, { cause, id }, UNSIGNED);
      return;
    }
    const verdict = packet.type === "hello" ? "unknown" : admit(state, cause.device, packet);
    if (typeof verdict === "object" && packet.type === "envelope") {
      this.accepted.push({ cause, id, message: packet.message, binding: verdict });
    } else if (verdict === "stale") {
      this.reply(state, { cause, id }, NO_BYTES);
    } else {
      const { newChallenge = () => toHex(randomBytes(CHALLENGE_SIZE)) } = this.options;
      const challenge = offerChallenge(state, newChallenge);
      this.reply(state, { cause, id }, encodeChallenge(packet.session, challenge));
    }
  }
}

/**
 * Stands between every transport and the rest of the relay. It joins fragments and checks
 * signatures, and keeps its state in the database, since each packet may reach another relay.
 */
export class PacketHandler {
  private readonly held = new HeldReplies();
  private running: Promise<unknown> = Promise.resolve();

  constructor(private readonly options: PacketOptions) {}

  /** Takes a message for a device that sends packets. If it returns false, publish the message. */
  hold(device: Hex, message: Buffer): boolean {
    return !this.held.isEmpty && this.held.add(device, message);
  }

  /** What its next reply will bring. */
  heldFor(device: Hex): readonly Buffer[] {
    return this.held.of(device);
  }

  /** Plain messages go straight on. Throws only if the database fails. */
  async fromBroker(group: Inbound[]): Promise<Outbound[]> {
    const packets = group.filter(isPacket);
    const messages = packets.length > 0 ? group.filter((each) => !isPacket(each)) : group;
    if (!this.held.isEmpty) for (const { device } of messages) this.held.forget(device);
    if (messages.length > 0) await this.options.deliver(messages);
    return packets.length > 0 ? this.inTurn(BROKER, packets) : [];
  }

  /** Nothing goes on unless its device has signed it. Throws only if the database fails. */
  fromCarrier(name: string, packets: Inbound[]): Promise<Outbound[]> {
    return this.inTurn(`carrier ${name}`, packets);
  }

  /** One group at a time, so that no route is given the replies to another's messages. */
  private inTurn(route: string, packets: Inbound[]): Promise<Outbound[]> {
    const result = this.running.then(() => this.handle(new Group(route, this.options), packets));
    this.running = result.catch(() => {});
    return result;
  }

  private async handle(group: Group, packets: Inbound[]): Promise<Outbound[]> {
    const { store, deliver } = this.options;
    const strangers = new Map<Hex, Inbound>();
    await changeLinks(
      store,
      packets.map(({ device }) => device),
      (links) => {
        for (const packet of packets) {
          const link = links.get(packet.device);
          if (link) group.take(link.state, packet);
          else strangers.set(packet.device, packet);
        }
      },
    );
    for (const packet of strangers.values()) group.send(packet, [NOT_ENROLLED]);
    if (group.accepted.length === 0) return group.outbound;

    // If a device has several messages here, the reply to its last has all that there is to say.
    const last = new Map(group.accepted.map((each) => [each.cause.device, each]));
    for (const device of last.keys()) this.held.open(device);
    const replies = new Map<Accepted, Buffer>();
    try {
      await deliver(group.accepted.map(({ cause, message }) => ({ ...cause, payload: message })));
    } finally {
      for (const [device, each] of last) {
        replies.set(each, this.held.close(device, each.binding?.sequence ?? each.id ?? 0));
      }
    }
    await changeLinks(store, last.keys(), (links) => {
      for (const each of group.accepted) {
        const link = links.get(each.cause.device);
        if (link) group.reply(link.state, each, this.wrap(link, each, replies.get(each)));
      }
    });
    return group.outbound;
  }

  private wrap(link: DeviceLink, { binding }: Accepted, messages = NO_BYTES): Buffer {
    if (!binding || messages.length === 0) return messages;
    return encodeReply(keysFor(link, this.options)[0] as SigningKey, binding, messages);
  }
}
