import { endOf } from "../../domain/batch/batch.js";
import { contradictsClock } from "../../domain/clock.js";
import { type Context, lacksNode } from "../../domain/context.js";
import { storedNonce } from "../../domain/device/commits.js";
import type { Device } from "../../domain/device/device.js";
import { finalOf, outcomesOf, progressOf, sweepOf } from "../../domain/device/replies.js";
import { storedIndex } from "../../domain/device/signed.js";
import { resignsOf } from "../../domain/sender/resign.js";
import type { Hex } from "../../protocol/bytes.js";
import {
  type Clock,
  clockDigest,
  type Downlink,
  encodeDownlink,
  type FinalBody,
  finalDigest,
} from "../../protocol/downlink.js";
import type { SigningKey } from "../../protocol/keys.js";
import type { Poll } from "../../protocol/uplink.js";
import type { EngineOptions } from "../options.js";

/**
 * A device that waits for a round polls at least every five minutes while it is connected. After
 * twice that, a `final` would be signed for nobody, and it gets one when it next polls.
 */
const ASLEEP_MS = 600_000;

/**
 * Whether it has been silent since a poll and the upload that followed, as a device is that has gone
 * back to sleep. One that is still connected polls again within 40 seconds.
 */
function seemsGone({ aggregator, transacts, batches, journalEnd, provenEnd, lastContact }: Device) {
  if (!aggregator || transacts || journalEnd < provenEnd) return false;
  return batches.some((batch) => batch.storedAt === lastContact && endOf(batch) <= provenEnd);
}

/** These two are signed only after the commit, so that no lock waits for the signature. */
type Reply =
  | Downlink
  | { type: "unsigned"; body: FinalBody; key: SigningKey }
  | { type: "unsigned clock"; clock: Clock; challenge: Hex; key: SigningKey };

/** What a device is told of without asking, should it change. */
export interface Snapshot {
  stored: number;
  storedIndex: number;
  included: number;
  hold: number;
  probed: boolean;
  provenEnd: number;
  finalNonce: number;
  outcomes: number;
  sweepGas: number | null;
}

/** Undefined unless there is a device that the relay talks to. */
export function snapshotOf(device: Device | undefined): Snapshot | undefined {
  if (!device?.enrolled || device.stream === null) return undefined;
  const { included, hold, finalNonce, probedAt } = device.sender;
  const [stored, outcomes] = [storedNonce(device), outcomesOf(device).length];
  const { provenEnd, sweepGas } = device;
  return {
    stored,
    storedIndex: device.aggregator ? storedIndex(device) : 0,
    included,
    hold,
    probed: probedAt !== null,
    provenEnd,
    finalNonce,
    outcomes,
    sweepGas,
  };
}

/**
 * The relay key that a device's poll names. The first firmware names none, so while the key is
 * being changed it hears from both, and ignores the one that is not its own.
 */
export function keysFor(
  { relayPrefix }: Pick<Device, "relayPrefix">,
  { key, formerKey }: Pick<EngineOptions, "key" | "formerKey">,
): SigningKey[] {
  if (!formerKey) return [key];
  const named = [key, formerKey].filter(({ address }) => address.startsWith(relayPrefix ?? ""));
  return named.length > 0 ? named : [key];
}

function signed(to: Hex, reply: Reply): Downlink {
  if (reply.type === "unsigned") {
    const { body, key } = reply;
    return { type: "final", body, signature: key.sign(finalDigest(to, body)) };
  }
  if (reply.type !== "unsigned clock") return reply;
  const { clock, challenge, key } = reply;
  return { ...clock, signature: key.sign(clockDigest(to, challenge, clock.timeMs)) };
}

export function publishReply({ observer, publish }: EngineOptions, to: Hex, reply: Reply) {
  if (reply.type === "refused") observer?.refused?.(reply.reason);
  publish(to, encodeDownlink(signed(to, reply)));
}

/** Messages for devices, held back until what they say is durable. */
export class Replies {
  private readonly queue: [Hex, Reply][] = [];

  constructor(private readonly options: EngineOptions) {}

  add(to: Hex, reply: Reply | undefined): void {
    if (reply) this.queue.push([to, reply]);
  }

  private addFinal(device: Device, context: Context): void {
    const body = finalOf(device, context);
    if (!body) return;
    for (const key of keysFor(device, this.options)) {
      this.add(device.sender.address, { type: "unsigned", body, key });
    }
  }

  private addClock(device: Device, { tag, challenge }: Poll, { chain, now }: Context): void {
    if (!chain.finalHash || contradictsClock(chain, now)) return;
    const block = { blockNumber: chain.finalBlock, blockHash: chain.finalHash };
    const clock: Clock = { type: "clock", tag, timeMs: now, ...block };
    const [key] = keysFor(device, this.options) as [SigningKey];
    const { address } = device.sender;
    this.add(address, challenge ? { type: "unsigned clock", clock, challenge, key } : clock);
  }

  private addResigns({ sender }: Device, context: Context): void {
    for (const resign of resignsOf(sender, context)) this.add(sender.address, resign);
  }

  /** All that a device needs to hear in answer to its poll. `progress` comes last, and ends it. */
  addAnswer(device: Device, poll: Poll, context: Context): void {
    const { address } = device.sender;
    const { chain } = context;
    if (poll.wantsClock) this.addClock(device, poll, context);
    this.addFinal(device, context);
    this.addResigns(device, context);
    if (!lacksNode(context)) this.add(address, sweepOf(device, chain));
    this.add(address, progressOf(device, context, poll.tag));
  }

  /** `isCrowd` says that there are too many to sign for those who have probably left. */
  addChanges(
    device: Device,
    before: Snapshot,
    context: Context,
    { withResigns, isCrowd }: { withResigns: boolean; isCrowd: boolean },
  ): void {
    const after = snapshotOf(device) as Snapshot;
    const moreIsFinal =
      after.provenEnd > before.provenEnd ||
      after.finalNonce > before.finalNonce ||
      after.outcomes > before.outcomes;
    const isAsleep = device.aggregator && context.now - (device.lastContact ?? 0) > ASLEEP_MS;
    if (moreIsFinal && !isAsleep && !(isCrowd && seemsGone(device))) this.addFinal(device, context);
    if (withResigns) this.addResigns(device, context);
    // A retired device polls seldom, and with the first firmware only once.
    const maySweep = (moreIsFinal || after.sweepGas !== before.sweepGas) && !lacksNode(context);
    const sweep = maySweep ? sweepOf(device, context.chain) : undefined;
    this.add(device.sender.address, sweep);
    const moved =
      sweep ||
      after.stored !== before.stored ||
      after.storedIndex !== before.storedIndex ||
      after.included > before.included ||
      after.hold !== before.hold ||
      (after.probed && !before.probed);
    if (moved) this.add(device.sender.address, progressOf(device, context, 0));
  }

  publish(): void {
    for (const [to, reply] of this.queue) publishReply(this.options, to, reply);
  }
}
