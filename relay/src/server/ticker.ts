import { setTimeout as sleep } from "node:timers/promises";

/** Transactions that arrive within this share one tick, and so one request to the node. */
const MIN_GAP_MS = 50;

/** Runs one tick after another: every so often, and sooner when woken or when there is more. */
export class Ticker {
  private stopped = false;
  private woken = false;
  private alarm: (() => void) | undefined;
  private readonly done: Promise<void>;

  constructor(tick: () => Promise<boolean>, intervalMs: number) {
    this.done = this.run(tick, intervalMs);
  }

  private async run(tick: () => Promise<boolean>, intervalMs: number): Promise<void> {
    const gap = Math.min(MIN_GAP_MS, intervalMs);
    while (!this.stopped) {
      this.woken = false;
      const more = await tick();
      await sleep(more ? 0 : gap);
      if (more || this.woken || this.stopped) continue;
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, intervalMs - gap);
        this.alarm = () => resolve(clearTimeout(timer));
      });
    }
  }

  wake(): void {
    this.woken = true;
    this.alarm?.();
  }

  /** Waits for the tick in hand. */
  stop(): Promise<void> {
    this.stopped = true;
    this.wake();
    return this.done;
  }
}
