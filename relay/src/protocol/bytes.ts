// Node resolves this to its own module, and a bundler to the package of that name.
import { Buffer } from "buffer";

export { Buffer };

/** Lower-case hex that starts with `0x`. Addresses, hashes and stream ids are all kept this way. */
export type Hex = string;

export const NO_BYTES: Buffer = Buffer.alloc(0);
export const ZERO_HASH: Hex = `0x${"00".repeat(32)}`;

export const toHex = (bytes: Buffer): Hex => `0x${bytes.toString("hex")}`;
export const fromHex = (hex: Hex): Buffer => Buffer.from(hex.slice(2), "hex");

/** The same memory, with Buffer's methods. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.isBuffer(bytes)
    ? bytes
    : Buffer.from(bytes.buffer as ArrayBuffer, bytes.byteOffset, bytes.length);
}

/** Bytes that do not follow their format. Decoders throw nothing else. */
export class MalformedError extends Error {
  override readonly name = "MalformedError";
}
