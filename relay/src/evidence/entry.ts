// A leaf as people read it, in proofs, exports and the API. No byte is lost on the way.
import { Buffer, fromHex, type Hex, MalformedError, toHex } from "../protocol/bytes.js";
import { nameOf } from "../protocol/codes.js";
import { HashId } from "../protocol/hashes.js";
import {
  BootFlag,
  decodeLeaf,
  encodeLeaf,
  type Leaf,
  LeafKind,
  TimeSource,
} from "../protocol/leaves.js";
import { decodeRlp, RlpReader } from "../protocol/rlp.js";
import { repeatsKey } from "./json.js";
import { decodeSenml, type Measurement } from "./senml.js";

/** What the payload of a leaf other than a plain reading says. */
export interface Details {
  /** Boot: the journal ended in a torn or damaged record. */
  torn?: boolean;
  /** Boot, at index 0: the key was made before this stream, so an earlier journal was lost. */
  keyIsOlder?: boolean;
  /** Clock. The block is absent if the device knew none. `source` is a name from TimeSource. */
  uptimeMs?: number;
  block?: number;
  blockHash?: Hex;
  source?: string;
  /** Boot and clock, where the firmware gave them. */
  firmwareVersion?: string;
  firmwareHash?: Hex;
  /** Refused: how many readings, and whether there may have been more. */
  count?: number;
  atLeast?: boolean;
  /** Digest. */
  hash?: string;
  size?: number;
  digest?: Hex;
  label?: string;
}

export interface Entry {
  device: Hex;
  stream: Hex;
  index: number;
  kind: string;
  /** One of these two, by the device's clock. */
  time?: string;
  uptimeMs?: number;
  /** The payload, as one of these two. */
  text?: string;
  hex?: Hex;
  senml?: Measurement[];
  details?: Details;
  salt?: Hex;
}

const CONTROL_CHARACTER = /[^\P{Cc}\t\r\n]/u;
const KIND_NAMES = Array.from({ length: 16 }, (_, kind) => nameOf(LeafKind, kind));

function firmwareOf(items: RlpReader): Details {
  const [version, hash] = [items.bytes("firmware version"), items.bytes("firmware hash")];
  const firmware: Details = {};
  if (version.length > 0) firmware.firmwareVersion = `${version}`;
  if (hash.length > 0) firmware.firmwareHash = toHex(hash);
  return firmware;
}

function bootOf(items: RlpReader): Details {
  const flags = items.number("flags");
  const boot: Details = { torn: (flags & BootFlag.torn) !== 0 };
  if (flags & BootFlag.keyIsOlder) boot.keyIsOlder = true;
  return { ...boot, ...firmwareOf(items) };
}

function clockOf(items: RlpReader): Details {
  const [uptimeMs, block] = [items.number("uptime"), items.number("block")];
  const hash = items.bytes("block hash");
  if (hash.length !== 32 && (hash.length > 0 || block > 0)) {
    throw new MalformedError("a block hash must be 32 bytes");
  }
  const clock = hash.length > 0 ? { uptimeMs, block, blockHash: toHex(hash) } : { uptimeMs };
  if (items.done) return clock;
  return { ...clock, source: nameOf(TimeSource, items.number("source")), ...firmwareOf(items) };
}

function refusedOf(items: RlpReader): Details {
  const count = items.number("count");
  return !items.done && items.number("lower bound") === 1 ? { count, atLeast: true } : { count };
}

/** A field that a leaf does not state is absent, so that files from earlier releases still match. */
export function detailsOf({ kind, payload }: Leaf): Details | undefined {
  if (kind === LeafKind.reading) return undefined;
  if (kind === LeafKind.boot && payload.length <= 1) return { torn: payload[0] === 1 };
  try {
    const items = new RlpReader(decodeRlp(payload), "a payload");
    if (kind === LeafKind.boot) return bootOf(items);
    if (kind === LeafKind.clock) return clockOf(items);
    if (kind === LeafKind.refused) return refusedOf(items);
    if (kind === LeafKind.digest) {
      const [hash, size] = [nameOf(HashId, items.number("hash")), items.number("size")];
      return { hash, size, digest: items.hex("digest", 32), label: `${items.bytes("label")}` };
    }
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
  }
  return undefined;
}

/** Undefined unless the bytes are UTF-8. Decoding puts U+FFFD in place of any that are not. */
function textOf(bytes: Buffer): string | undefined {
  // No character starts with such a byte, and every SenML pack does.
  if ((bytes[0] ?? 0) >> 6 === 0b10) return undefined;
  const text = bytes.toString();
  return !text.includes("\ufffd") || Buffer.from(text).equals(bytes) ? text : undefined;
}

/** Whatever the order of their keys. */
function isSameJson(a: unknown, b: unknown): boolean {
  if (!a || !b || typeof a !== "object" || typeof b !== "object") return Object.is(a, b);
  const [ours, theirs] = [Object.entries(a), new Map(Object.entries(b))];
  if (Array.isArray(a) !== Array.isArray(b) || ours.length !== theirs.size) return false;
  return ours.every(([key, value]) => isSameJson(value, theirs.get(key)));
}

export function entryOf(device: Hex, stream: Hex, index: number, bytes: Buffer): Entry {
  const leaf = decodeLeaf(bytes);
  const entry: Entry = { device, stream, index, kind: KIND_NAMES[leaf.kind] as string };
  if (leaf.unixTime) entry.time = new Date(leaf.timeMs).toISOString();
  else entry.uptimeMs = leaf.timeMs;

  const isPlain = leaf.kind === LeafKind.reading;
  const text = isPlain ? textOf(leaf.payload) : undefined;
  if (text !== undefined && !CONTROL_CHARACTER.test(text)) {
    entry.text = text;
  } else {
    entry.hex = toHex(leaf.payload);
    if (isPlain) entry.senml = decodeSenml(leaf.payload);
    else entry.details = detailsOf(leaf);
  }
  if (leaf.salt) entry.salt = toHex(leaf.salt);
  return entry;
}

const ZONED_TIME =
  /^([12]\d{3}-\d\d-\d\d)[T ]([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,3}0*)?(Z|[+-][01]\d:?[0-5]\d)$/;

/** PowerShell and others respell times. `Date.parse` alone would also take comments, and 30 February. */
function isZonedTime(text: unknown): boolean {
  const day = typeof text === "string" && ZONED_TIME.exec(text)?.[1];
  return !!day && new Date(day).toISOString().startsWith(day);
}

/** `ours` was made from their time, so the two are one instant if theirs can be read only one way. */
function agrees(ours: Entry, theirs: Entry, json: string): boolean {
  const expected = JSON.stringify(ours);
  if (expected === json) return true;
  const respelt = isZonedTime(theirs.time) ? { ...theirs, time: ours.time } : theirs;
  return isSameJson(JSON.parse(expected), respelt) && !repeatsKey(json, theirs);
}

/** The leaf that an entry stands for, or undefined unless each of its fields agrees with that. */
export function leafOf(entry: Entry, json = JSON.stringify(entry)): Buffer | undefined {
  try {
    const leaf = encodeLeaf({
      kind: KIND_NAMES.indexOf(entry.kind),
      unixTime: entry.time !== undefined,
      timeMs: entry.uptimeMs ?? Date.parse(entry.time as string),
      payload: entry.text === undefined ? fromHex(entry.hex as Hex) : Buffer.from(entry.text),
      salt: entry.salt === undefined ? undefined : fromHex(entry.salt),
    });
    const ours = entryOf(entry.device, entry.stream, entry.index, leaf);
    if (agrees(ours, entry, json)) return leaf;
    if (ours.kind !== "reading" || !ours.hex) return undefined;
    // Files of version 1 hold SenML as it was decoded then.
    const senml = decodeSenml(fromHex(ours.hex), 1);
    return agrees({ ...ours, senml }, entry, json) ? leaf : undefined;
  } catch {
    return undefined;
  }
}

export { summarise } from "./summary.js";
