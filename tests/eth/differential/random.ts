import { type Cipher, createCipheriv } from "node:crypto";
import { toBeHex } from "ethers";

const CURVE_ORDER = 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141n;

/** Seeded values that lean towards the edges. */
export class Random {
  private readonly stream: Cipher;

  constructor(seed: number) {
    const key = Buffer.alloc(16);
    key.writeUInt32BE(seed);
    this.stream = createCipheriv("aes-128-ctr", key, Buffer.alloc(16));
  }

  hex(size: number): string {
    return `0x${this.stream.update(Buffer.alloc(size)).toString("hex")}`;
  }

  below(limit: number): number {
    return Number(this.hex(4)) % limit;
  }

  oneIn(count: number): boolean {
    return this.below(count) === 0;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)]!;
  }

  list<T>(most: number, make: () => T): T[] {
    return Array.from({ length: this.below(most + 1) }, make);
  }

  /** Of any width up to `bits`, and often zero, all ones or a power of two. */
  integer(bits: number): bigint {
    const width = this.oneIn(4) ? bits : this.below(bits + 1);
    const ones = (1n << BigInt(width)) - 1n;
    const any = BigInt(this.hex(32)) & ones;
    return this.pick([0n, ones, ones - (ones >> 1n), any, any, any, any, any]);
  }

  key(): string {
    const edges = [1n, 2n, CURVE_ORDER - 1n, CURVE_ORDER >> 1n, this.integer(255) + 1n];
    return this.oneIn(20) ? toBeHex(this.pick(edges), 32) : this.hex(32);
  }
}
