// What an owner says of a device, in `Attested` events. docs/operators/lifecycle.md describes them.

import { z } from "zod";
import { UserError } from "../common/errors.js";
import { printable } from "../common/units.js";
import { addressTopic } from "../eth/node.js";
import { Buffer, fromHex, type Hex } from "../protocol/bytes.js";
import { keccak256Hex } from "../protocol/hashes.js";
import type { Scan } from "./audit/commitments.js";

const ATTESTED_TOPIC = keccak256Hex(Buffer.from("Attested(address,address,string)"));

const text = z.string().min(1).max(200);
const time = z.iso.datetime();
const version = z.literal(1);
const address = z.string().regex(/^0x[0-9a-f]{40}$/);
const replacedBy = address.optional();

export const recordSchema = z.discriminatedUnion("type", [
  z.strictObject({
    version,
    type: z.literal("instrument"),
    serial: text,
    calibration: text.optional(),
    from: time.optional(),
    until: time.optional(),
  }),
  z.strictObject({
    version,
    type: z.literal("revoked"),
    since: time,
    reason: text.optional(),
    replacedBy,
  }),
  z.strictObject({ version, type: z.literal("retired"), replacedBy }),
]);

export type OwnerRecord = z.infer<typeof recordSchema>;

/** The one string in an event's data: its offset, its length, its bytes. */
function stringIn(data: Buffer): string {
  return data.toString("utf8", 64, 64 + data.readUInt32BE(60));
}

/** Oldest first. */
export async function readRecords(scan: Scan, owner: Hex): Promise<OwnerRecord[]> {
  const { node, contracts, device, fromBlock, toBlock } = scan;
  const topics = [ATTESTED_TOPIC, addressTopic(owner), addressTopic(device)];
  const records = new Map<Hex, OwnerRecord>();
  for await (const log of node.scanLogs({ address: contracts, topics }, fromBlock, toBlock)) {
    try {
      records.set(log.data, recordSchema.parse(JSON.parse(stringIn(fromHex(log.data)))));
    } catch (cause) {
      // It may be a revocation, so passing over it is not safe.
      throw new UserError(`cannot read the owner's record in ${log.transactionHash}`, { cause });
    }
  }
  return [...records.values()];
}

/**
 * Why the owner does not stand behind a reading, if so. Revocation goes by the block's time,
 * since a stolen key can claim any other; calibration by the device's time, if it had one.
 */
export function whyDisowned(
  records: OwnerRecord[],
  committedAt: number,
  takenAt = committedAt,
): string | undefined {
  const instruments = records.filter((record) => record.type === "instrument");
  if (instruments.length === 0) return "this owner has no final record of the device";
  for (const record of records) {
    if (record.type === "revoked" && committedAt >= Date.parse(record.since)) {
      return `it was committed after ${record.since}, from when the owner revoked the device`;
    }
  }
  const dated = instruments.filter(({ from, until }) => from || until);
  const isCovered = dated.some(
    ({ from, until }) =>
      !(from && takenAt < Date.parse(from)) && !(until && takenAt >= Date.parse(until)),
  );
  if (dated.length > 0 && !isCovered)
    return "it was taken outside the dates of the owner's records";
  return undefined;
}

export function describeRecord({ version: _, type, ...fields }: OwnerRecord): string {
  const parts = Object.entries(fields).map(([name, value]) => `${name} ${value}`);
  return printable([type, ...parts].join(", "));
}
