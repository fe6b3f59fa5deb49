// A device's packets as docs/reviewers/protocol.md describes them, made with ethers and zlib alone.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { crc32 } from "node:zlib";
import {
  type BytesLike,
  computeAddress,
  concat,
  getBytes,
  hexlify,
  keccak256,
  recoverAddress,
  SigningKey,
  sha256,
  toBeHex,
  toUtf8Bytes,
} from "ethers";

const join = (...parts: BytesLike[]) => Buffer.from(getBytes(concat(parts)));

/** The last of them asks. */
export function fragmentsOf(id: number, payload: Buffer, size = 51, followsUplinks = false) {
  const start = join(payload, toBeHex(size + (followsUplinks ? 0x8000 : 0), 2));
  const whole = join(start, toBeHex(crc32(start), 4));
  const length = Math.ceil(whole.length / (size - 3));
  return Array.from({ length }, (_, index) => {
    const data = whole.subarray(index * (size - 3), (index + 1) * (size - 3));
    return join(toBeHex(index + (index === length - 1 ? 0x60 : 0), 1), toBeHex(id, 2), data);
  });
}

export const status = (id: number, held: number) => join("0x80", toBeHex(id, 2), toBeHex(held, 4));
export const indexOf = (fragment: Buffer) => fragment[0]! & 0x1f;

export function joinReply(fragments: Buffer[]): Buffer {
  const whole = Buffer.concat(fragments.map((fragment) => fragment.subarray(3)));
  assert.equal(whole.readUInt32BE(whole.length - 4), crc32(whole.subarray(0, -4)));
  return whole.subarray(0, -4);
}

/** One boot of a device. */
export class SignedSession {
  readonly address: string;
  private challenge = toBeHex(0, 8);
  private id = hexlify(randomBytes(8));
  private sequence = 0;

  constructor(readonly secret: Buffer = randomBytes(32)) {
    this.address = computeAddress(hexlify(secret)).toLowerCase();
  }

  hello(): Buffer {
    return join("0x82", this.id);
  }

  open(reply: Buffer): void {
    assert.deepEqual(reply.subarray(0, 9), this.hello());
    this.challenge = hexlify(reply.subarray(9));
    this.id = hexlify(randomBytes(8));
    this.sequence = 0;
  }

  private digest(title: string, numbered: Buffer) {
    const hash = sha256(join(this.challenge, this.id, numbered));
    return keccak256(join("0x19", toUtf8Bytes(title), this.address, hash));
  }

  wrap(message: Buffer, secret = this.secret): Buffer {
    const numbered = join(toBeHex(++this.sequence, 4), message);
    const { r, s, yParity } = new SigningKey(secret).sign(
      this.digest("Etch uplink v1\n", numbered),
    );
    return join("0x81", this.id, numbered, r, s, toBeHex(yParity, 1));
  }

  /** The messages in a reply, which `relay` must have signed. */
  unwrap(reply: Buffer, relay: string): Buffer[] {
    const digest = this.digest("Etch reply v1\n", reply.subarray(1, -65));
    assert.equal(recoverAddress(digest, hexlify(reply.subarray(-65))).toLowerCase(), relay);
    const messages: Buffer[] = [];
    for (let rest = reply.subarray(5, -65); rest.length > 0; ) {
      const long = Math.max(0, rest[0]! - 0xf7);
      const size = 1 + long + (long ? rest.readUIntBE(1, long) : rest[0]! - 0xc0);
      messages.push(rest.subarray(0, size));
      rest = rest.subarray(size);
    }
    return messages;
  }
}
