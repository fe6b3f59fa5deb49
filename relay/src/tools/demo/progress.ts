const BAR_WIDTH = 30;

/** One line that is redrawn on a terminal, and a line now and then in a log. */
export class Progress {
  recorded = 0;
  /** For each device. */
  readonly final: number[] = [];
  private readonly timer: NodeJS.Timeout;

  constructor(private readonly total: number) {
    this.timer = setInterval(() => this.draw(), process.stdout.isTTY ? 100 : 5000).unref();
  }

  stop(): void {
    clearInterval(this.timer);
    this.draw();
    if (process.stdout.isTTY) process.stdout.write("\n");
  }

  private draw(): void {
    const final = this.final.reduce((sum, count) => sum + count, 0);
    const cells = (count: number) => Math.floor((BAR_WIDTH * count) / this.total);
    const bar = "#".repeat(cells(final)).padEnd(cells(this.recorded), "-").padEnd(BAR_WIDTH);
    const line = `[${bar}] ${this.recorded} of ${this.total} recorded, ${final} final`;
    process.stdout.write(process.stdout.isTTY ? `\r${line}` : `${line}\n`);
  }
}
