// The byte-stream link of docs/reviewers/protocol.md: 00, COBS(address ‖ message ‖ CRC), 00.
import { crc32 } from "node:zlib";
import { fromHex, type Hex } from "./bytes.js";

export interface Frame {
  address: Hex;
  message: Buffer;
}

const ADDRESS_SIZE = 20;
const CRC_SIZE = 4;
const MESSAGE_MAX = 1024;
const BODY_MAX = ADDRESS_SIZE + MESSAGE_MAX + CRC_SIZE;
const RUN_MAX = 254;

const stuffedSize = (size: number): number => size + Math.floor(size / RUN_MAX) + 1;

export function encodeFrame({ address, message }: Frame): Buffer {
  const body = Buffer.concat([fromHex(address), message, Buffer.alloc(CRC_SIZE)]);
  body.writeUInt32LE(crc32(body.subarray(0, -CRC_SIZE)), body.length - CRC_SIZE);

  const frame = Buffer.alloc(stuffedSize(body.length) + 2);
  let codeAt = 1;
  let end = 2;
  for (const byte of body) {
    if (byte !== 0) frame[end++] = byte;
    if (byte === 0 || end - codeAt > RUN_MAX) {
      frame[codeAt] = end - codeAt;
      codeAt = end++;
    }
  }
  frame[codeAt] = end - codeAt;
  return frame.subarray(0, end + 1);
}

function decodeFrame(stuffed: Buffer): Frame | undefined {
  const space = Buffer.alloc(stuffed.length);
  let size = 0;
  for (let at = 0; at < stuffed.length; ) {
    const code = stuffed.readUInt8(at);
    if (at + code > stuffed.length) return undefined;
    size += stuffed.copy(space, size, at + 1, at + code);
    at += code;
    if (code <= RUN_MAX && at < stuffed.length) size++;
  }
  if (size <= ADDRESS_SIZE + CRC_SIZE || size > BODY_MAX) return undefined;
  const end = size - CRC_SIZE;
  if (crc32(space.subarray(0, end)) !== space.readUInt32LE(end)) return undefined;
  const address = `0x${space.toString("hex", 0, ADDRESS_SIZE)}`;
  return { address, message: space.subarray(ADDRESS_SIZE, end) };
}

/** Finds the good frames in a stream, however it is cut and whatever noise lies between them. */
export class FrameReader {
  private partial: Buffer = Buffer.alloc(0);

  read(chunk: Buffer): Frame[] {
    const frames: Frame[] = [];
    let rest = Buffer.concat([this.partial, chunk]);
    for (let end = rest.indexOf(0); end >= 0; end = rest.indexOf(0)) {
      const frame = end > 0 && decodeFrame(rest.subarray(0, end));
      if (frame) frames.push(frame);
      rest = rest.subarray(end + 1);
    }
    // One byte past the longest frame is enough to spoil it.
    this.partial = rest.subarray(0, stuffedSize(BODY_MAX) + 1);
    return frames;
  }
}
