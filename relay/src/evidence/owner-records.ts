// What an owner says of a device, in `Attested` events. docs/operators/lifecycle.md describes them.

import { z } from "zod";
import { formatTime, printable } from "../common/units.js";
import type { MinedLog } from "../eth/answers.js";
import { Buffer, fromHex, type Hex } from "../protocol/bytes.js";
import { ZERO_ADDRESS } from "../protocol/eip712.js";
import { keccak256Hex } from "../protocol/hashes.js";
import type { ChainView } from "./chain-view.js";
import { CannotCheckError } from "./verdict.js";

const ATTESTED_TOPIC = keccak256Hex(Buffer.from("Attested(address,address,string)"));

const text = z.string().min(1).max(200);
const time = z.iso.datetime();
const address = z.string().regex(/^0x[0-9a-f]{40}$/);
const replacedBy = address.optional();
const ids = z.array(z.string().regex(/^0x[0-9a-f]{16}$/)).min(1);
const common = { version: z.literal([1, 2]), corrects: ids.optional() };

export const recordSchema = z
  .discriminatedUnion("type", [
    z.strictObject({
      ...common,
      type: z.literal("instrument"),
      serial: text,
      calibration: text.optional(),
      from: time.optional(),
      until: time.optional(),
    }),
    z.strictObject({
      ...common,
      type: z.literal("revoked"),
      since: time,
      reason: text.optional(),
      replacedBy,
    }),
    z.strictObject({ ...common, type: z.literal("retired"), replacedBy }),
    z.strictObject({
      version: z.literal(2),
      type: z.literal("withdrawn"),
      corrects: ids,
      reason: text.optional(),
    }),
    // The two ends of an aggregator's term. They count only if attested for the zero address.
    z.strictObject({
      version: z.literal(2),
      type: z.literal(["aggregator-opened", "aggregator-closed"]),
      aggregator: address,
      corrects: z.never().optional(),
    }),
  ])
  .refine(({ version, corrects }) => version === 2 || !corrects, {
    path: ["corrects"],
    message: "needs version 2",
  });

export type OwnerRecord = z.infer<typeof recordSchema>;

export type AnchoredRecord = OwnerRecord & {
  id: Hex;
  block: number;
  /** Its block's time, as Unix time in milliseconds. */
  madeAt: number;
  /** The id of the later record that voids it. */
  correctedBy?: Hex;
  /** It was made after a checked reading that it bears on was committed. */
  late?: boolean;
};

/** Of a record's text, exactly as it is anchored. */
export const recordId = (json: string | Uint8Array): Hex =>
  keccak256Hex(Buffer.from(typeof json === "string" ? new TextEncoder().encode(json) : json)).slice(
    0,
    18,
  );

/** The one string in an event's data: its offset, its length, its bytes. */
const stringIn = (data: Buffer): Buffer => data.subarray(64, 64 + data.readUInt32BE(60));

function parseRecord(json: Buffer): OwnerRecord | undefined {
  try {
    return recordSchema.safeParse(JSON.parse(json.toString())).data;
  } catch {
    return undefined;
  }
}

/** One device's records, from its dated logs. A repeat of a record that stands adds nothing. */
function recordsIn(logs: MinedLog[]): AnchoredRecord[] {
  const records: AnchoredRecord[] = [];
  const standing = new Map<Hex, AnchoredRecord>();
  const unreadable = new Map<Hex, Hex>();
  for (const log of logs) {
    const json = stringIn(fromHex(log.data));
    const [id, record] = [recordId(json), parseRecord(json)];
    if (!record) unreadable.set(id, log.transactionHash);
    for (const corrected of record?.corrects ?? []) {
      const earlier = standing.get(corrected);
      if (earlier) earlier.correctedBy = id;
      standing.delete(corrected);
      unreadable.delete(corrected);
    }
    if (!record || standing.has(id)) continue;
    const anchored = { ...record, id, block: log.blockNumber, madeAt: log.time };
    standing.set(id, anchored);
    records.push(anchored);
  }
  // It may be a revocation, so passing over it is not safe.
  for (const [id, transaction] of unreadable) {
    throw new CannotCheckError(`cannot read the owner's record ${id}, in ${transaction}`);
  }
  return records;
}

/** Each device's records in final blocks, oldest first, with those that were corrected. */
export async function readRecords(
  chain: Pick<ChainView, "logs" | "dated">,
  owner: Hex,
  devices?: Hex[],
): Promise<Map<Hex, AnchoredRecord[]>> {
  // Those of every device, as only all of them can be counted against the owner's transactions.
  const all = await chain.logs("owner's records", ATTESTED_TOPIC, owner);
  const deviceOf = ({ topics }: MinedLog): Hex => `0x${topics[2]?.slice(-40)}`;
  // Records for the zero address are about the fleet.
  devices ??= all.map(deviceOf).filter((device) => device !== ZERO_ADDRESS);
  const logs = new Map(devices.map((device): [Hex, MinedLog[]] => [device, []]));
  for (const log of all) logs.get(deviceOf(log))?.push(log);
  await chain.dated([...logs.values()].flat());
  return new Map([...logs].map(([device, own]) => [device, recordsIn(own)]));
}

/** An aggregator's rounds count from the block that opened its term until the one that closed it. */
export interface Term {
  aggregator: Hex;
  opened: number;
  /** The first block in which they no longer count. */
  closed: number;
}

/** From the records of the zero address. No correction changes a term, and none opens twice. */
export function termsIn(records: AnchoredRecord[]): Term[] {
  const terms = new Map<Hex, Term>();
  for (const record of records) {
    if (!("aggregator" in record)) continue;
    const { aggregator, type, block } = record;
    const term = terms.get(aggregator) ?? { aggregator, opened: block, closed: Infinity };
    if (type === "aggregator-closed") term.closed = Math.min(term.closed, block);
    terms.set(aggregator, term);
  }
  return [...terms.values()];
}

export const readTerms = async (chain: ChainView, owner: Hex): Promise<Term[]> =>
  termsIn((await readRecords(chain, owner, [ZERO_ADDRESS])).get(ZERO_ADDRESS) ?? []);

export const holdsIn = (terms: Term[], aggregator: Hex, block: number): boolean =>
  terms.some(
    (term) => term.aggregator === aggregator && block >= term.opened && block < term.closed,
  );

export function describeRecord(record: OwnerRecord & Partial<AnchoredRecord>): string {
  const { version: _, type, id, block, madeAt, correctedBy, late, ...fields } = record;
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  const said = [type, ...given.map(([name, value]) => `${name} ${value}`)].join(", ");
  const notes = [
    madeAt !== undefined && `record ${id}, made ${formatTime(madeAt)} in block ${block}`,
    late && "AFTER readings that it bears on",
    correctedBy && `VOID, corrected by ${correctedBy}`,
  ].filter(Boolean);
  return printable(notes.length > 0 ? `${said} (${notes.join("; ")})` : said);
}
