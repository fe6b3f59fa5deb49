import type { Attempt } from "../../domain/sender/sender.js";
import type { Hex } from "../../protocol/bytes.js";

/**
 * The transactions that a node took lately, and that the follower looks for in each block. It only
 * saves time and calls: one that is mined unseen is found when its account is next probed.
 */
export class InFlight {
  /** Oldest first. */
  private readonly sent = new Map<Hex, { sender: Hex; at: number }>();
  /** When the latest was taken. */
  lastAt = -Infinity;

  get size(): number {
    return this.sent.size;
  }

  add({ hash, sender }: Attempt, now: number): void {
    this.sent.delete(hash);
    this.sent.set(hash, { sender, at: now });
    this.lastAt = now;
  }

  has(hash: Hex): boolean {
    return this.sent.has(hash);
  }

  /** Stops looking for these, or for all, and gives their senders. */
  take(hashes: readonly Hex[] = [...this.sent.keys()]): Hex[] {
    return hashes.flatMap((hash) => {
      const sender = this.sent.get(hash)?.sender;
      this.sent.delete(hash);
      return sender ?? [];
    });
  }

  /** As `take`, for those that were sent more than `lifeMs` from now. */
  expire(now: number, lifeMs: number): Hex[] {
    const old: Hex[] = [];
    for (const [hash, { at }] of this.sent) {
      if (Math.abs(now - at) <= lifeMs) break;
      old.push(hash);
    }
    return this.take(old);
  }
}
