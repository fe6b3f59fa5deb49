// What the archive holds. docs/operators/archive.md describes each record.

import { z } from "zod";
import { unpackEntries } from "../../domain/round/parts.js";
import type { FinalBatch } from "../../evidence/final-batch.js";
import { anchorSchema } from "../../evidence/proof/proof.js";
import { fromHex, toHex } from "../../protocol/bytes.js";
import { decodeHeader } from "../../protocol/commitment.js";
import { roundTree } from "../../protocol/round.js";

const FORMAT = "etch-archive/2";

const address = z.string().regex(/^0x[0-9a-f]{40}$/);
const time = z.int().nonnegative();

const batchSchema = z.object({
  type: z.literal("batch"),
  anchor: anchorSchema,
  storedAt: time,
  leaves: z.array(z.string()),
});

const enrolmentSchema = z.object({
  type: z.literal("enrolment"),
  address,
  label: z.string(),
  owner: address.nullable(),
  tlsKey: z.string().nullable(),
  enrolledAt: time,
  revokedAt: time.nullable(),
  changedAt: time,
});

const roundKey = {
  chain: anchorSchema.shape.chain,
  aggregator: address,
  number: z.int().nonnegative(),
};

/** It is written before its transaction leaves. `entries` are packed, in base64. */
const roundSchema = z.object({
  type: z.literal("round"),
  ...roundKey,
  contract: address,
  root: anchorSchema.shape.root,
  closedAt: time,
  entries: z.string(),
});

const roundFinalSchema = z.object({
  type: z.literal("round-final"),
  ...roundKey,
  root: anchorSchema.shape.root,
  block: anchorSchema.shape.block,
  transaction: anchorSchema.shape.transaction,
});

const recordSchema = z.discriminatedUnion("type", [
  batchSchema,
  enrolmentSchema,
  roundSchema,
  roundFinalSchema,
]);

export interface BatchRecord extends FinalBatch {
  type: "batch";
  storedAt: number;
}
export type EnrolmentRecord = z.infer<typeof enrolmentSchema>;
export type RoundRecord = z.infer<typeof roundSchema>;
export type RoundFinalRecord = z.infer<typeof roundFinalSchema>;
export type ArchiveRecord = BatchRecord | EnrolmentRecord | RoundRecord | RoundFinalRecord;

/** A round's entries and their tree. Undefined if they do not match its root. */
export function openRound({ entries: packed, root }: RoundRecord) {
  try {
    const entries = unpackEntries(Buffer.from(packed, "base64"));
    const tree = roundTree(entries);
    return toHex(tree.hash) === root ? { entries, tree } : undefined;
  } catch {
    return undefined;
  }
}

export function formatRecord(record: ArchiveRecord): string {
  if (record.type !== "batch") return `${JSON.stringify({ format: FORMAT, ...record })}\n`;
  const { type, anchor, storedAt } = record;
  const leaves = record.leaves.map((leaf) => leaf.toString("hex"));
  return `${JSON.stringify({ format: FORMAT, type, anchor, storedAt, leaves })}\n`;
}

/** Undefined if the line is not a record. A batch is not yet checked against its root. */
export function parseRecord(line: string): ArchiveRecord | undefined {
  try {
    const record = recordSchema.parse(JSON.parse(line));
    if (record.type !== "batch") return record;
    const leaves = record.leaves.map((leaf) => Buffer.from(leaf, "hex"));
    return { ...record, ...decodeHeader(fromHex(record.anchor.header)), leaves };
  } catch {
    return undefined;
  }
}
