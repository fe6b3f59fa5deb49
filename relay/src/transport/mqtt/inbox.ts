import { setTimeout as sleep } from "node:timers/promises";
import type { Hex } from "../../protocol/bytes.js";
import { MAX_PACKET_SIZE } from "../../protocol/codes.js";
import type { Inbound } from "../../service/ingest/messages.js";

/** A device may send this many seconds' worth at once. */
const BURST_MS = 10_000;
const GROUP_SIZE = 1000;
/** Of one device's messages, so that its backlog delays the others' by one group at most. */
const GROUP_SHARE = 64;
const MAX_WAITING = 50_000;
/** The least time from one commit to the next: messages that wait for it share its cost. */
const GATHER_MS = 20;
/** It grows under load, by a millisecond for each device that waited for the last. */
const MAX_GATHER_MS = 100;

export type Dropped = "rate" | "overload";

export interface InboxOptions {
  messagesPerSecond: number;
  handle(group: Inbound[]): Promise<void>;
  /** `first` is set once for each run of messages that a device loses to its rate. */
  onDrop(device: Hex, why: Dropped, first: boolean): void;
}

/** Gathers messages into groups, taking from each device in turn. */
export class Inbox {
  private readonly queues = new Map<Hex, Inbound[]>();
  /** The time up to which each device's rate is spent. */
  private readonly spent = new Map<Hex, { until: number; toldAt: number }>();
  private sweptAt = 0;
  private nextAt = 0;
  private running: Promise<void> | undefined;
  private closed = false;
  waiting = 0;

  constructor(private readonly options: InboxOptions) {}

  private withinRate(device: Hex, now: number): boolean {
    if (Math.abs(now - this.sweptAt) > BURST_MS || this.spent.size > 4 * MAX_WAITING) {
      for (const [other, { until }] of this.spent) {
        if (until < now + BURST_MS / 2 || until > now + 2 * BURST_MS) this.spent.delete(other);
      }
      this.sweptAt = now;
    }
    const rate = this.spent.get(device) ?? { until: now, toldAt: 0 };
    if (rate.until - now >= BURST_MS) {
      const first = now - rate.toldAt >= 1000;
      if (first) rate.toldAt = now;
      this.options.onDrop(device, "rate", first);
      return false;
    }
    rate.until = Math.max(rate.until, now) + 1000 / this.options.messagesPerSecond;
    this.spent.set(device, rate);
    return true;
  }

  readonly receive = (device: Hex, whole: Buffer): void => {
    const at = Date.now();
    if (this.closed || !this.withinRate(device, at)) return;
    const queue = this.queues.get(device);
    // Devices that already have messages waiting lose theirs first.
    if (this.waiting >= (queue ? MAX_WAITING : 2 * MAX_WAITING)) {
      this.options.onDrop(device, "overload", false);
      return;
    }
    // One byte too many is enough to refuse it for.
    const tooLong = whole.length > MAX_PACKET_SIZE;
    const payload = tooLong ? Buffer.from(whole.subarray(0, MAX_PACKET_SIZE + 1)) : whole;
    if (queue) queue.push({ device, payload, at });
    else this.queues.set(device, [{ device, payload, at }]);
    this.waiting++;
    this.running ??= this.run();
  };

  private nextGroup(): Inbound[] {
    const group: Inbound[] = [];
    const unfinished: [Hex, Inbound[]][] = [];
    for (const [device, queue] of this.queues) {
      if (group.length >= GROUP_SIZE) break;
      group.push(...queue.splice(0, GROUP_SHARE));
      this.queues.delete(device);
      if (queue.length > 0) unfinished.push([device, queue]);
    }
    for (const [device, queue] of unfinished) this.queues.set(device, queue);
    this.waiting -= group.length;
    return group;
  }

  private async run(): Promise<void> {
    while (this.waiting > 0 && !this.closed) {
      const early = this.waiting < GROUP_SIZE ? this.nextAt - performance.now() : 0;
      // Even with no wait, this lets the sockets be served between groups.
      await sleep(Math.max(0, early));
      this.nextAt = performance.now() + Math.min(GATHER_MS + this.queues.size, MAX_GATHER_MS);
      await this.options.handle(this.nextGroup());
    }
    this.running = undefined;
  }

  /** Finishes the group in hand. The rest were never acknowledged, so they will come again. */
  async close(): Promise<void> {
    this.closed = true;
    await this.running;
  }
}
