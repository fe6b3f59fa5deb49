/** AESCTR-i and AESCTR-f over OpenSSL, and two cheaper ways to the result of AESCTR-f. */
import { createCipheriv, createHash } from "node:crypto";

export interface Input {
  password: Buffer;
  salt: Buffer;
  rows: number;
  passes: number;
}

const ROW = 32;

/** The key stream in rows: 0 starts the state, then comes the memory, and the next one ends it. */
class Stream {
  rowsMade = 0;
  private readonly seed: Buffer;

  constructor({ password, salt }: Input) {
    this.seed = createHash("sha3-256").update(password).update("\0").update(salt).digest();
  }

  read(first: number, count = 1): Buffer {
    const counter = BigInt(`0x${this.seed.toString("hex", 16)}`) + 2n * BigInt(first);
    const iv = Buffer.from(BigInt.asUintN(128, counter).toString(16).padStart(32, "0"), "hex");
    this.rowsMade += count;
    return createCipheriv("aes-128-ctr", this.seed.subarray(0, 16), iv).update(
      Buffer.alloc(count * ROW),
    );
  }

  finish(state: Buffer, rows: number): string {
    const mask = this.read(1 + rows);
    return Buffer.from(state.map((byte, i) => byte ^ mask[i])).toString("hex");
  }
}

const rowOf = (state: Buffer, rows: number) => Number(state.readBigUInt64LE() % BigInt(rows));

function stepF(state: Buffer, row: Buffer): void {
  for (let at = 0; at < ROW; at += 8) {
    const word = state.readBigUInt64LE(at);
    state.writeBigUInt64LE(BigInt.asUintN(64, word - (row.readBigUInt64LE(at) ^ word)), at);
  }
}

export function aesctrI(input: Input): string {
  const { rows, passes } = input;
  const stream = new Stream(input);
  const [state, memory] = [stream.read(0), stream.read(1, rows)];
  for (let step = 0; step < rows * passes; step++) {
    const row = rowOf(state, rows);
    for (let i = 0; i < ROW; i++) memory[row * ROW + i] -= state[i];
    for (let i = 0; i < ROW; i++) state[i] -= memory[(row ** 2 % rows) * ROW + i] ^ state[i];
  }
  return stream.finish(state, rows);
}

/** With no buffer: each row is made from its counter when it is needed. */
export function aesctrFWithoutMemory(input: Input): string {
  const { rows, passes } = input;
  const stream = new Stream(input);
  const state = stream.read(0);
  for (let step = 0; step < rows * passes; step++) {
    stepF(state, stream.read(1 + rowOf(state, rows)));
  }
  return stream.finish(state, rows);
}

/**
 * With no buffer and no passes. x - (m ^ x) is 2 (x & m) - m, so a step moves all that the state
 * knew up by one bit, and 64 steps forget it. The state is thus a function of the last 64 rows,
 * and with 2^n rows the walk soon repeats. Brent's method finds its period, which is then skipped.
 */
export function aesctrFByShortcut(input: Input): { hash: string; rowsMade: number } {
  const { rows, passes } = input;
  const stream = new Stream(input);
  const state = stream.read(0);
  const mark = Buffer.from(state);
  let [sinceMark, span] = [0, 1];
  for (let left = rows * passes; left > 0; ) {
    stepF(state, stream.read(1 + rowOf(state, rows)));
    left--;
    sinceMark++;
    if (state.equals(mark)) {
      left %= sinceMark;
    } else if (sinceMark === span) {
      state.copy(mark);
      [sinceMark, span] = [0, 2 * span];
    }
  }
  return { hash: stream.finish(state, rows), rowsMade: stream.rowsMade };
}
