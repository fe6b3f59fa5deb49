import { asBuffer, Buffer, type Hex, MalformedError, toHex } from "./bytes.js";

export type RlpItem = Buffer | RlpItem[];
/** Numbers become integers, and strings are taken as hex. */
export type RlpInput = Uint8Array | Hex | number | bigint | readonly RlpInput[];

const STRING = 0x80;
const LIST = 0xc0;
const SHORT_LIMIT = 56;
const MAX_DEPTH = 16;

function numberSize(value: number): number {
  let size = 0;
  for (let rest = value; rest > 0; rest = Math.floor(rest / 256)) size++;
  return size;
}

/** Fills a buffer from its end, so that each length is known by the time its prefix is written. */
class Writer {
  buffer = Buffer.allocUnsafeSlow(4096);
  size = 0;

  /** Makes room at the front, and says where it starts. */
  private claim(size: number): number {
    if (this.size + size > this.buffer.length) {
      const larger = Buffer.allocUnsafeSlow(2 * (this.size + size));
      this.buffer.copy(larger, larger.length - this.size, this.buffer.length - this.size);
      this.buffer = larger;
    }
    this.size += size;
    return this.buffer.length - this.size;
  }

  private byte(value: number): void {
    const at = this.claim(1);
    this.buffer[at] = value;
  }

  private number(value: number): void {
    for (let rest = value; rest > 0; rest = Math.floor(rest / 256)) this.byte(rest % 256);
  }

  private digits(hex: string): void {
    const at = this.claim(hex.length / 2);
    this.buffer.write(hex, at, hex.length / 2, "hex");
  }

  private prefix(base: number, length: number): void {
    if (length < SHORT_LIMIT) {
      this.byte(base + length);
    } else {
      this.number(length);
      this.byte(base + SHORT_LIMIT - 1 + numberSize(length));
    }
  }

  private content(item: Exclude<RlpInput, readonly RlpInput[]>): void {
    if (typeof item === "string") {
      this.digits(item.slice(2));
    } else if (typeof item === "object") {
      const at = this.claim(item.length);
      this.buffer.set(item, at);
    } else if (item < 0) {
      throw new RangeError("RLP has no negative numbers");
    } else if (item <= Number.MAX_SAFE_INTEGER) {
      this.number(Number(item));
    } else {
      const hex = item.toString(16);
      this.digits(hex.length % 2 ? `0${hex}` : hex);
    }
  }

  item(item: RlpInput): void {
    const before = this.size;
    if (Array.isArray(item)) {
      for (let i = item.length - 1; i >= 0; i--) this.item(item[i]);
      this.prefix(LIST, this.size - before);
      return;
    }
    this.content(item as Exclude<RlpInput, readonly RlpInput[]>);
    const length = this.size - before;
    const first = this.buffer[this.buffer.length - this.size] as number;
    if (length !== 1 || first >= STRING) this.prefix(STRING, length);
  }
}

const writer = new Writer();

export function encodeRlp(item: RlpInput): Buffer {
  writer.size = 0;
  writer.item(item);
  const encoded = Buffer.allocUnsafe(writer.size);
  writer.buffer.copy(encoded, 0, writer.buffer.length - writer.size);
  return encoded;
}

function decodeItems(bytes: Buffer, from: number, to: number, depth: number): RlpItem[] {
  if (depth > MAX_DEPTH) throw new MalformedError("lists are nested too deeply");
  const items: RlpItem[] = [];
  for (let at = from; at < to; ) {
    const lead = bytes[at] as number;
    if (lead < STRING) {
      items.push(bytes.subarray(at, ++at));
      continue;
    }
    let length = lead - (lead < LIST ? STRING : LIST);
    at++;
    if (length >= SHORT_LIMIT) {
      const lengthSize = length - SHORT_LIMIT + 1;
      if (lengthSize > 4 || at + lengthSize > to) throw new MalformedError("an item is cut short");
      length = bytes.readUIntBE(at, lengthSize);
      if (bytes[at] === 0 || length < SHORT_LIMIT) {
        throw new MalformedError("a length is not in its shortest form");
      }
      at += lengthSize;
    }
    if (at + length > to) throw new MalformedError("an item is cut short");
    if (lead === STRING + 1 && (bytes[at] as number) < STRING) {
      throw new MalformedError("a byte is not in its shortest form");
    }
    const end = at + length;
    items.push(lead < LIST ? bytes.subarray(at, end) : decodeItems(bytes, at, end, depth + 1));
    at = end;
  }
  return items;
}

/** Takes exactly one canonical item. Strings share memory with the input. */
export function decodeRlp(bytes: Uint8Array): RlpItem {
  const [item, extra] = decodeItems(asBuffer(bytes), 0, bytes.length, 0);
  if (!item || extra) throw new MalformedError("expected exactly one RLP item");
  return item;
}

/** Reads a list's items in order, naming the one that is wrong. */
export class RlpReader {
  readonly items: RlpItem[];
  private position = 0;

  constructor(list: RlpItem | undefined, name: string) {
    if (!Array.isArray(list)) throw new MalformedError(`${name} must be a list`);
    this.items = list;
  }

  get done(): boolean {
    return this.position >= this.items.length;
  }

  list(name: string): RlpReader {
    return new RlpReader(this.items[this.position++], name);
  }

  /** Reads a list whose items are all alike. */
  each<T>(name: string, read: (items: RlpReader) => T): T[] {
    const items = this.list(name);
    const values: T[] = [];
    while (!items.done) values.push(read(items));
    return values;
  }

  bytes(name: string, size?: number): Buffer {
    const item = this.items[this.position++];
    if (!item) throw new MalformedError(`${name} is missing`);
    if (Array.isArray(item)) throw new MalformedError(`${name} must be a string`);
    if (size !== undefined && item.length !== size) {
      throw new MalformedError(`${name} must be ${size} bytes`);
    }
    return item;
  }

  hex(name: string, size: number): Hex {
    return toHex(this.bytes(name, size));
  }

  /** An address, or undefined for the empty string. */
  optionalAddress(name: string): Hex | undefined {
    const item = this.bytes(name);
    if (item.length === 0) return undefined;
    if (item.length !== 20) throw new MalformedError(`${name} must be 20 bytes, or empty`);
    return toHex(item);
  }

  /** An integer's bytes. */
  digits(name: string, maxSize: number): Buffer {
    const item = this.bytes(name);
    if (item.length > maxSize) throw new MalformedError(`${name} is too large`);
    if (item[0] === 0) throw new MalformedError(`${name} has a leading zero`);
    return item;
  }

  /** At most 48 bits, so that sums of these stay exact. */
  number(name: string, maxSize = 6): number {
    const item = this.digits(name, maxSize);
    return item.length ? item.readUIntBE(0, item.length) : 0;
  }

  bigint(name: string, maxSize = 32): bigint {
    const item = this.digits(name, maxSize);
    if (item.length > 6) return BigInt(toHex(item));
    return item.length ? BigInt(item.readUIntBE(0, item.length)) : 0n;
  }

  end(name: string): void {
    if (!this.done) throw new MalformedError(`${name} has too many items`);
  }
}
