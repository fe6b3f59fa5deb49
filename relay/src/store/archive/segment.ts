// A segment is a file that one process appends to: a gzip member of JSON Lines for each write. Its
// index says which member holds each batch, and whatever it lacks is found by reading on.

import { constants } from "node:fs";
import { open, readFile, rm, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { crc32, gzip, inflateRawSync } from "node:zlib";
import { sync } from "../../common/output.js";
import { fromHex, type Hex, toHex } from "../../protocol/bytes.js";
import { ZERO_ADDRESS } from "../../protocol/eip712.js";
import { type ArchiveRecord, type BatchRecord, formatRecord, parseRecord } from "./records.js";

export const SEGMENT_SUFFIX = ".jsonl.gz";

/** Magic, deflate, no flags and no time: how zlib starts each member's ten bytes of header. */
const MEMBER_START = Buffer.from("1f8b080000000000", "hex");
const HEADER_SIZE = 10;
const TRAILER_SIZE = 8;
/** Several times what the relay writes at once. */
const MAX_MEMBER_TEXT = 128 << 20;

/** An index entry: device, stream, first index, count, and its member's offset and length. */
const [STREAM, FIRST, COUNT, OFFSET, LENGTH, ENTRY_SIZE] = [20, 28, 34, 36, 42, 46];

export interface Member {
  offset: number;
  end: number;
}

export interface IndexEntry extends Member {
  device: Hex;
  stream: Hex;
  first: number;
  count: number;
}

/** Names a batch's place. */
export const keyOf = (device: Hex, stream: Hex, first: number): string => device + stream + first;

const indexOf = (path: string): string => `${path.slice(0, -SEGMENT_SUFFIX.length)}.index`;

/** A round is indexed for the zero address, with its number as `first`, and this as `count`. */
export const ROUND_RECORDS = { round: 0, "round-final": 1 } as const;

/** What stands for a round's aggregator in the index. */
export const streamOfRounds = (aggregator: Hex): Hex => aggregator.slice(0, 18);

function placesOf(record: ArchiveRecord | undefined): Omit<IndexEntry, keyof Member>[] {
  if (!record || record.type === "enrolment") return [];
  if (record.type === "batch") {
    const { anchor, stream, first, count } = record;
    return [{ device: anchor.device, stream, first, count }];
  }
  const { type, aggregator, number: first } = record;
  return [
    { device: ZERO_ADDRESS, stream: streamOfRounds(aggregator), first, count: ROUND_RECORDS[type] },
  ];
}

function encodeEntries(records: readonly (ArchiveRecord | undefined)[], member: Member): Buffer {
  const places = records.flatMap(placesOf);
  const index = Buffer.alloc(places.length * ENTRY_SIZE);
  for (const [i, { device, stream, first, count }] of places.entries()) {
    const entry = index.subarray(i * ENTRY_SIZE);
    entry.set(fromHex(device));
    entry.set(fromHex(stream), STREAM);
    entry.writeUIntBE(first, FIRST, 6);
    entry.writeUInt16BE(count, COUNT);
    entry.writeUIntBE(member.offset, OFFSET, 6);
    entry.writeUInt32BE(member.end - member.offset, LENGTH);
  }
  return index;
}

function decodeEntry(index: Buffer, at: number): IndexEntry {
  const offset = index.readUIntBE(at + OFFSET, 6);
  return {
    device: toHex(index.subarray(at, at + STREAM)),
    stream: toHex(index.subarray(at + STREAM, at + FIRST)),
    first: index.readUIntBE(at + FIRST, 6),
    count: index.readUInt16BE(at + COUNT),
    offset,
    end: offset + index.readUInt32BE(at + LENGTH),
  };
}

async function appendDurably(path: string, bytes: Buffer, isNew: boolean): Promise<void> {
  const file = await open(path, isNew ? "ax" : constants.O_WRONLY | constants.O_APPEND);
  try {
    if (isNew && process.getuid?.() === 0) {
      // The relay must be able to read what a command wrote as root. Some mounts have no owners.
      const { uid, gid } = await stat(dirname(path));
      await file.chown(uid, gid).catch(() => {});
    }
    await file.writeFile(bytes);
    await file.datasync();
  } catch (error) {
    // Or a full disk would gain an empty file with each try.
    if (isNew && (await file.stat()).size === 0) await rm(path);
    throw error;
  } finally {
    await file.close();
  }
}

/** Makes records durable at the end of a segment of this size, and gives its new size. */
export async function appendMember(path: string, size: number, records: readonly ArchiveRecord[]) {
  const bytes = await promisify(gzip)(records.map(formatRecord).join(""), {
    level: 3,
    chunkSize: 1 << 17,
  });
  const member = { offset: size, end: size + bytes.length };
  await appendDurably(path, bytes, size === 0);
  await appendDurably(indexOf(path), encodeEntries(records, member), size === 0);
  if (size === 0) await sync(dirname(path));
  return member.end;
}

async function readPart(path: string, offset: number, end: number): Promise<Buffer> {
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(end - offset), {
      position: offset,
    });
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}

/** The member at the start of some bytes. */
function inflateMember(bytes: Buffer): { lines: string[]; size: number } | "cut short" | "damaged" {
  try {
    const options = { info: true, maxOutputLength: MAX_MEMBER_TEXT };
    const { buffer, engine } = inflateRawSync(bytes.subarray(HEADER_SIZE), options) as unknown as {
      buffer: Buffer;
      engine: { bytesWritten: number };
    };
    const size = HEADER_SIZE + engine.bytesWritten + TRAILER_SIZE;
    if (size > bytes.length) return "cut short";
    if (bytes.readUInt32LE(size - TRAILER_SIZE) !== crc32(buffer)) return "damaged";
    return { lines: buffer.toString().split("\n").slice(0, -1), size };
  } catch (error) {
    return (error as { code?: string }).code === "Z_BUF_ERROR" ? "cut short" : "damaged";
  }
}

/**
 * The members between two offsets. Undefined stands for what cannot be read. A last member that is
 * cut short is left out: it is still being written, or its writer died and acknowledged nothing.
 */
export async function* readMembers(path: string, from: number, to: number) {
  if (from >= to) return;
  const bytes = await readPart(path, from, to);
  for (let at = 0; at < bytes.length; ) {
    const offset = from + at;
    const member = inflateMember(bytes.subarray(at));
    if (typeof member === "object") {
      at += member.size;
      yield { offset, end: from + at, records: member.lines.map(parseRecord) };
      continue;
    }
    const next = bytes.indexOf(MEMBER_START, at + 1);
    if (next < 0 && member === "cut short") return;
    at = next < 0 ? bytes.length : next;
    yield { offset, end: from + at, records: [undefined] };
  }
}

async function readIndex(path: string): Promise<Buffer> {
  const stored = await readFile(indexOf(path)).catch((error) =>
    error.code === "ENOENT" ? Buffer.alloc(0) : Promise.reject(error),
  );
  const { size } = await stat(path);
  let length = stored.length - (stored.length % ENTRY_SIZE);
  // A copy of a growing archive may have more of the index than of the segment.
  while (length > 0 && decodeEntry(stored, length - ENTRY_SIZE).end > size) length -= ENTRY_SIZE;
  const parts: Buffer[] = [stored.subarray(0, length)];
  const indexed = length > 0 ? decodeEntry(stored, length - ENTRY_SIZE).end : 0;
  for await (const member of readMembers(path, indexed, size)) {
    parts.push(encodeEntries(member.records, member));
  }
  return Buffer.concat(parts);
}

/** Where a segment has the batches of these devices, or of all. */
export async function findBatches(path: string, devices?: ReadonlySet<Hex>): Promise<IndexEntry[]> {
  const index = await readIndex(path);
  // Addresses are random, so their first bytes rule out nearly every entry undecoded.
  const leads = devices && new Set(Array.from(devices, (device) => fromHex(device).readInt32BE()));
  const entries: IndexEntry[] = [];
  for (let at = 0; at < index.length; at += ENTRY_SIZE) {
    if (leads && !leads.has(index.readInt32BE(at))) continue;
    const entry = decodeEntry(index, at);
    if (devices ? devices.has(entry.device) : entry.device !== ZERO_ADDRESS) entries.push(entry);
  }
  return entries;
}

export const findRounds = (path: string) => findBatches(path, new Set([ZERO_ADDRESS]));

/** The batches that these entries name, in order. Undefined stands for a damaged member. */
export async function* readBatches(path: string, entries: readonly IndexEntry[]) {
  const members = new Map<number, IndexEntry[]>();
  for (const entry of entries)
    members.get(entry.offset)?.push(entry) ?? members.set(entry.offset, [entry]);
  for (const [offset, wanted] of members) {
    const member = inflateMember(await readPart(path, offset, (wanted[0] as IndexEntry).end));
    if (typeof member !== "object") {
      yield undefined;
      continue;
    }
    const devices = new Set(wanted.map(({ device }) => device));
    const places = new Set(wanted.map(({ device, stream, first }) => keyOf(device, stream, first)));
    for (const line of member.lines) {
      if (!devices.has(/"device":"(\w+)"/.exec(line)?.[1] as Hex)) continue;
      const record = parseRecord(line);
      if (!record) yield undefined;
      if (record?.type !== "batch") continue;
      if (places.has(keyOf(record.anchor.device, record.stream, record.first)))
        yield record satisfies BatchRecord;
    }
  }
}
