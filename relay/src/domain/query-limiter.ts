import type { Hex } from "../protocol/bytes.js";

const MINUTE_MS = 60_000;
/** A query that would wait longer for its turn is refused. */
const MAX_WAIT_MS = 5000;

export const DEFAULT_QUERIES = {
  /** For each device, which may use a minute's worth at once. 0 refuses every query. */
  devicePerMinute: 30,
  /** For all devices together. */
  perSecond: 10,
  gas: 1_000_000,
};

export type QuerySettings = typeof DEFAULT_QUERIES;

/** Keeps queries from using up the node's allowance. Its clock must never go back. */
export class QueryLimiter {
  /** The time up to which each device's rate is spent. */
  private readonly spent = new Map<Hex, number>();
  private sweptAt = 0;
  private nextTurn = 0;

  constructor(private readonly settings: QuerySettings) {}

  admits(device: Hex, now: number): boolean {
    if (now - this.sweptAt > MINUTE_MS) {
      for (const [other, until] of this.spent) if (until <= now) this.spent.delete(other);
      this.sweptAt = now;
    }
    const costMs = MINUTE_MS / this.settings.devicePerMinute;
    const until = Math.max(this.spent.get(device) ?? 0, now) + costMs;
    // The margin is for rounding.
    if (until - now > MINUTE_MS + 0.5) return false;
    this.spent.set(device, until);
    return true;
  }

  /** How long to wait, so that the node sees an even rate. Undefined if too many wait already. */
  takeTurn(now: number): number | undefined {
    const waitMs = Math.max(0, this.nextTurn - now);
    if (waitMs > MAX_WAIT_MS) return undefined;
    this.nextTurn = now + waitMs + 1000 / this.settings.perSecond;
    return waitMs;
  }
}
