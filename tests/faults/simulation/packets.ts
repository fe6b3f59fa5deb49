import type { Inbound } from "../../../relay/src/service/ingest/messages.js";
import type { PacketHandler } from "../../../relay/src/service/packets/packet-handler.js";
import { core } from "./core.js";
import type { Random } from "./random.js";

/** A link of the application's own: small packets, slow replies, or a carrier that nobody trusts. */
export class PacketLink {
  readonly size: number;
  private readonly followsUplinks: boolean;
  private readonly isAuthenticated: boolean;
  /** As a LoRaWAN network server, when the relay's reply misses the device's receive window. */
  private readonly lags: boolean;
  private readonly waiting: Buffer[] = [];

  constructor(random: Random) {
    this.size = random.pick([51, 51, 222, 1102]);
    this.followsUplinks = random.chance(0.3);
    this.isAuthenticated = random.chance(0.5);
    this.lags = this.followsUplinks && random.chance(0.5);
    const replyMs = random.pick([0, 0, 240_000]);
    core.setProfile(this.size, replyMs, Number(this.followsUplinks), Number(this.isAuthenticated));
  }

  /** Gives the packets that then reach the device's side of the link. */
  async carry(handler: PacketHandler, group: Inbound[]): Promise<Buffer[]> {
    const outbound = await (this.isAuthenticated
      ? handler.fromBroker(group)
      : handler.fromCarrier("phone", group));
    const replies = outbound.map(([, packet]) => packet);
    if (!this.followsUplinks) return replies;
    const inTime = this.waiting.length + (this.lags ? 0 : replies.length);
    this.waiting.push(...replies);
    return this.waiting.splice(0, Math.min(inTime, group.length));
  }
}
