import { asBuffer, Buffer, MalformedError } from "./bytes.js";
import { decodeRlp, encodeRlp, RlpReader } from "./rlp.js";

export const LeafKind = {
  reading: 0,
  boot: 1,
  clock: 2,
  refused: 3,
  damaged: 4,
  end: 5,
  digest: 6,
} as const;

/** The flags of a `boot` leaf. */
export const BootFlag = { torn: 1, keyIsOlder: 2 } as const;

/** Where a device got its time, as a `clock` leaf says. */
export const TimeSource = { none: 0, relay: 1, application: 2, network: 3, gnss: 4 } as const;

export const SALT_SIZE = 15;
export const SALTED_BIT = 0x10;
export const MAX_PAYLOAD_SIZE = 960;
export const MAX_BATCH_LEAVES = 4096;

const TIME_SIZE = 6;
const HEAD_SIZE = 1 + TIME_SIZE;
const KIND_BITS = 0x0f;
const SHARED_BITS = 0x70;
const RESERVED_BITS = 0x60;
const UNIX_TIME_BIT = 0x80;

export interface Leaf {
  kind: number;
  /** Whether `timeMs` is Unix time, rather than time since boot. */
  unixTime: boolean;
  timeMs: number;
  payload: Buffer;
  /** Keeps the leaf's hash from confirming a guess. Leaves of version 1 batches have none. */
  salt?: Buffer;
}

function checkSize(size: number): void {
  if (size < HEAD_SIZE || size > HEAD_SIZE + MAX_PAYLOAD_SIZE) {
    throw new MalformedError(`a leaf cannot be ${size} bytes`);
  }
}

export function encodeLeaf({ kind, unixTime, timeMs, payload, salt }: Leaf): Buffer {
  if (salt && salt.length !== SALT_SIZE) throw new MalformedError(`a salt is ${SALT_SIZE} bytes`);
  const leaf = Buffer.allocUnsafe(HEAD_SIZE + payload.length + (salt ? SALT_SIZE : 0));
  leaf[0] = kind | (unixTime ? UNIX_TIME_BIT : 0) | (salt ? SALTED_BIT : 0);
  leaf.writeUIntBE(timeMs, 1, TIME_SIZE);
  leaf.set(payload, HEAD_SIZE);
  if (salt) leaf.set(salt, HEAD_SIZE + payload.length);
  return leaf;
}

export function decodeLeaf(bytes: Uint8Array): Leaf {
  const leaf = asBuffer(bytes);
  const lead = leaf[0] ?? 0;
  const end = leaf.length - (lead & SALTED_BIT ? SALT_SIZE : 0);
  checkSize(end);
  if (lead & RESERVED_BITS) throw new MalformedError("a leaf has reserved bits set");
  const decoded: Leaf = {
    kind: lead & KIND_BITS,
    unixTime: (lead & UNIX_TIME_BIT) !== 0,
    timeMs: leaf.readUIntBE(1, TIME_SIZE),
    payload: leaf.subarray(HEAD_SIZE, end),
  };
  if (lead & SALTED_BIT) decoded.salt = leaf.subarray(end);
  return decoded;
}

/** It needs only the first byte, so a malformed leaf cannot make it throw. */
export const isEnd = (leaf: Uint8Array): boolean => ((leaf[0] ?? 0) & KIND_BITS) === LeafKind.end;

/** Whether a leaf is the user's own, rather than a note by the device. */
export function isReading(leaf: Uint8Array): boolean {
  const kind = (leaf[0] as number) & KIND_BITS;
  return kind === LeafKind.reading || kind === LeafKind.digest;
}

/** A message carries each leaf without the time bytes that it shares with the one before. */
export function restoreLeaves(shortened: readonly Buffer[]): Buffer[] {
  let previous: Buffer | undefined;
  return shortened.map((short) => {
    const lead = short[0] ?? 0;
    const shared = (lead & SHARED_BITS) >> 4;
    if (shared > TIME_SIZE) throw new MalformedError("a leaf shares more time than there is");
    checkSize(short.length + shared);
    const leaf = Buffer.allocUnsafe(short.length + shared);
    leaf.set(short, shared);
    leaf[0] = lead & ~SHARED_BITS;
    for (let i = 1; i <= shared; i++) leaf[i] = previous?.[i] ?? 0;
    previous = leaf;
    return leaf;
  });
}

/** Whole leaves as the database keeps them: one RLP list. */
export const packLeaves = (leaves: readonly Uint8Array[]): Buffer => encodeRlp(leaves);

export function unpackLeaves(packed: Uint8Array): Buffer[] {
  const list = new RlpReader(decodeRlp(packed), "leaves");
  return list.items.map(() => list.bytes("a leaf"));
}
