import { CLOCK_TOLERANCE_MS } from "../../domain/clock.js";
import type { ChainState } from "../../domain/context.js";
import { IDLE_FACTOR, type Settings } from "../../domain/settings.js";
import type { BlockHeader } from "../../eth/answers.js";

/** A head that stands still this long may be one node's fault, so another is asked. */
const STILL_HEAD_MS = 60_000;

/** Watches how the chain moves against the relay's clock, and so knows when to look again. */
export class Pace {
  lookedAt = -Infinity;
  private movedAt = -Infinity;
  private blockMs = 0;
  /** Set while an old head may mean an idle chain, or a clock that is fast. */
  private isInDoubt = true;

  constructor(private readonly settings: Settings) {}

  get idleMs(): number {
    return IDLE_FACTOR * this.settings.pollMs;
  }

  /** How long what one look shows may be acted on. */
  get lifeMs(): number {
    return 3 * this.settings.leaseMs + this.idleMs;
  }

  /**
   * `blocks` is how many must come before anything can change. A chain that mines on demand keeps no
   * block time, so the wait is also at most a quarter of the time since the last send.
   */
  isDue(now: number, blocks: number, sentAt: number): boolean {
    const expected = Math.min((blocks * this.blockMs) / 2, Math.abs(now - sentAt) / 4);
    const wait = blocks === Infinity ? this.idleMs : Math.min(expected, this.idleMs);
    return Math.abs(now - this.lookedAt) >= Math.max(wait, this.settings.pollMs);
  }

  /** Whether the head has stood still for long. It says so once each time that much has passed. */
  hasStood(now: number): boolean {
    if (Math.abs(now - this.movedAt) < STILL_HEAD_MS) return false;
    this.movedAt = now;
    return true;
  }

  /** Takes in a look at the head, and gives the chain's new `clockLead`. */
  observe(chain: ChainState, head: BlockHeader, now: number): number {
    const age = Math.max(0, now - head.time);
    const isBreak = this.movedAt === -Infinity || Math.abs(now - chain.seenAt) > this.lifeMs;
    const hasMoved = head.number > chain.headBlock;
    if (hasMoved && !isBreak)
      this.blockMs = Math.abs(now - this.movedAt) / (head.number - chain.headBlock);
    if (hasMoved || isBreak) this.movedAt = now;

    this.isInDoubt = age > CLOCK_TOLERANCE_MS && (isBreak || (this.isInDoubt && !hasMoved));
    // A block that is new since the last look was made since then.
    if (hasMoved || isBreak) return age;
    if (this.isInDoubt && now - this.movedAt >= STILL_HEAD_MS) return 0;
    return Math.min(chain.clockLead, age);
  }
}
