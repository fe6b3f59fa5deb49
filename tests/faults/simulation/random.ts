/** Mulberry32: all that a schedule does follows from its seed. */
export class Random {
  constructor(private state: number) {}

  private fraction() {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 15), this.state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }

  /** From `least` to `most`, both included. */
  between(least: number, most: number) {
    return least + Math.floor(this.fraction() * (most - least + 1));
  }

  chance(probability: number) {
    return this.fraction() < probability;
  }

  pick<T>(choices: readonly T[]) {
    return choices[this.between(0, choices.length - 1)] as T;
  }

  bytes(size: number) {
    const bytes = Buffer.allocUnsafe(size);
    for (let i = 0; i < size; i++) bytes[i] = this.between(0, 255);
    return bytes;
  }
}
