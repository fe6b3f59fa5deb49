/** An answer that waited longer than this would be of little use: its device has asked again. */
const MAX_WAIT_S = 5;
/** Timers run late, so this much lost time may be made up at once. */
const CATCH_UP_MS = 20;

/** Spaces messages evenly, so that no second holds more than its limit. */
export class Pacer {
  private readonly queue: (() => void)[] = [];
  private readonly gapMs: number;
  private nextAt = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly perSecond: number) {
    this.gapMs = (1000 + 2 * CATCH_UP_MS) / perSecond;
  }

  /** False if too many wait, and this one is dropped. */
  add(send: () => void): boolean {
    if (this.queue.length >= this.perSecond * MAX_WAIT_S) return false;
    this.queue.push(send);
    if (!this.timer) this.run();
    return true;
  }

  private run(): void {
    const now = performance.now();
    this.nextAt = Math.max(this.nextAt, now - CATCH_UP_MS);
    for (; this.queue.length > 0 && this.nextAt <= now; this.nextAt += this.gapMs) {
      this.queue.shift()?.();
    }
    const isDone = this.queue.length === 0;
    this.timer = isDone ? undefined : setTimeout(() => this.run(), this.nextAt - now);
  }

  clear(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.queue.length = 0;
  }
}
