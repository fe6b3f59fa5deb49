import { encodeDownlink } from "../../../relay/src/protocol/downlink.js";
import { policyDigest } from "../../../relay/src/protocol/policy.js";
import type { Terms } from "../../../relay/src/service/rounds/terms.js";
import type { Chain } from "./chain.js";
import type { Device } from "./device.js";
import { AGGREGATORS, OWNER_KEY, policyOf } from "./terms.js";

/** Chooses the device's aggregator, and keeps the terms. */
export class Owner {
  /** The block that closed the first aggregator's term. */
  private closed = Infinity;
  /** The aggregator of each version of the policy. */
  private readonly chosen: (string | undefined)[];

  constructor(
    private readonly chain: Chain,
    private readonly device: Device,
    first: string | undefined,
  ) {
    this.chosen = [undefined, first];
  }

  isInTerm(aggregator: string | undefined, block: number) {
    return aggregator !== AGGREGATORS[0] || block < this.closed;
  }

  get deviceIsStranded() {
    return this.closed < Infinity && this.chosen[this.device.policyVersion] === AGGREGATORS[0];
  }

  closeTerm() {
    this.closed = Math.min(this.closed, this.chain.head.number + 1);
  }

  /** The message that gives the device this aggregator, or none. */
  update(aggregator: string | undefined) {
    const version = this.device.policyVersion + 1;
    this.chosen[version] = aggregator;
    const policy = policyOf(version, aggregator);
    const signature = OWNER_KEY.sign(policyDigest(this.device.address, policy));
    return encodeDownlink({ type: "policy", policy, signature });
  }

  terms(): Terms {
    const { finalNumber: block, head } = this.chain;
    return {
      block,
      terms: AGGREGATORS.map((aggregator) => {
        return {
          aggregator,
          opened: 0,
          closed: this.isInTerm(aggregator, block) ? Infinity : this.closed,
        };
      }),
      closing: AGGREGATORS.filter((aggregator) => !this.isInTerm(aggregator, head.number)),
    };
  }
}
