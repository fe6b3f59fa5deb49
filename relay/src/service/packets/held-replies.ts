import type { Hex } from "../../protocol/bytes.js";
import { MAX_MESSAGE_SIZE } from "../../protocol/codes.js";
import { openMessage } from "../../protocol/uplink.js";

/** With two late messages each, that is 20 MB at most. */
const MAX_DEVICES = 10_000;
const MAX_LATE = 2;
/** The answer to a poll brings each type up to this one again, so none of those need wait. */
const LAST_POLLED_TYPE = 22;

const isPolled = (message: Buffer) => openMessage(message).number("type") <= LAST_POLLED_TYPE;

/**
 * A device that sends packets hears only one reply to each message. This gathers what the relay
 * says to it meanwhile, and keeps what comes late, such as a query's answer, for the next reply.
 */
export class HeldReplies {
  private readonly devices = new Map<Hex, { isOpen: boolean; messages: Buffer[] }>();

  get isEmpty(): boolean {
    return this.devices.size === 0;
  }

  /** Call it before handling a device's message. */
  open(device: Hex): void {
    const messages = this.devices.get(device)?.messages ?? [];
    this.devices.delete(device);
    this.devices.set(device, { isOpen: true, messages });
    if (this.devices.size > MAX_DEVICES) this.forget(this.devices.keys().next().value as Hex);
  }

  forget(device: Hex): void {
    this.devices.delete(device);
  }

  of(device: Hex): readonly Buffer[] {
    return this.devices.get(device)?.messages ?? [];
  }

  /** False if the device is not known to send packets. */
  add(device: Hex, message: Buffer): boolean {
    const held = this.devices.get(device);
    if (!held) return false;
    if (held.messages.some((other) => other.equals(message))) return true;
    if (held.isOpen) held.messages.push(message);
    else if (!isPolled(message)) held.messages = [...held.messages, message].slice(-MAX_LATE);
    return true;
  }

  /**
   * As many messages as fit one reply, joined in their order. The last, which ends the answer to a
   * poll, always goes. The others are tried from either end by turns, so that none waits for ever.
   */
  close(device: Hex, turn: number): Buffer {
    const held = this.devices.get(device) ?? { isOpen: false, messages: [] };
    const { messages } = held;
    const earlier = messages.slice(0, -1);
    const chosen = new Set<Buffer>();
    let room = MAX_MESSAGE_SIZE;
    for (const message of [...messages.slice(-1), ...(turn % 2 ? earlier.reverse() : earlier)]) {
      if (message.length > room) continue;
      chosen.add(message);
      room -= message.length;
    }
    held.isOpen = false;
    held.messages = messages
      .filter((each) => !chosen.has(each) && !isPolled(each))
      .slice(-MAX_LATE);
    return Buffer.concat(messages.filter((message) => chosen.has(message)));
  }
}
