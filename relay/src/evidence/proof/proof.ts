// The proof file. docs/auditors/proofs.md describes each field.

import { z } from "zod";
import { UserError } from "../../common/errors.js";
import { decodeText } from "../../common/text.js";
import { type Buffer, fromHex, toHex } from "../../protocol/bytes.js";
import { decodeHeader } from "../../protocol/commitment.js";
import { auditPath, levelsOf } from "../../protocol/merkle.js";
import { ADDRESS_BITS, type RoundPath } from "../../protocol/round.js";
import { type Entry, entryOf } from "../entry.js";
import { NotFoundError } from "../final-batch.js";
import { repeatsKey } from "../json.js";
import { CannotCheckError } from "../verdict.js";

const FORMAT = "etch-proof/2";
const FORMATS = ["etch-proof/1", FORMAT] as const;
/** Twice as deep as any entry. */
const MAX_ENTRY_DEPTH = 8;

/** Far above the largest receipt that a block can hold. */
export const MAX_PROOF_SIZE = 16 << 20;

export const hex = (size?: number) =>
  z
    .string()
    .regex(/^0x[0-9a-f]*$/, "must be 0x and lower-case hex")
    .refine(
      ({ length }) => (size ? length === 2 + 2 * size : length % 2 === 0),
      `must be ${size ?? "whole"} bytes`,
    );

/** Where a batch was committed. */
export const anchorSchema = z.strictObject({
  chain: z.string().regex(/^[1-9]\d{0,19}$/, "must be a chain id"),
  contract: hex(20),
  device: hex(20),
  transaction: hex(32),
  block: z.int().nonnegative(),
  header: hex(32),
  root: hex(32),
  /** If it lies in a round. The transaction is then the aggregator's. */
  round: z
    .strictObject({
      aggregator: hex(20),
      number: z
        .int()
        .min(0)
        .lt(2 ** 48),
      signature: hex(65),
    })
    .optional(),
});

const offlineSchema = z.strictObject({
  signedTransaction: hex(),
  blockHeader: hex(),
  receiptIndex: z.int().nonnegative(),
  receiptPath: z.array(hex()).max(16),
});

const isShallow = (value: unknown, depth: number): boolean =>
  typeof value !== "object" ||
  (depth > 0 && Object.values(value ?? {}).every((inner) => isShallow(inner, depth - 1)));

const proofSchema = z.strictObject({
  format: z.literal(FORMATS),
  entry: z.custom<Entry>(
    (value) => typeof value === "object" && value !== null && isShallow(value, MAX_ENTRY_DEPTH),
    "must be an entry",
  ),
  ...anchorSchema.shape,
  index: z.int().nonnegative(),
  leaf: hex(),
  path: z.array(hex(32)).max(12),
  roundEntry: hex().optional(),
  roundPath: z.array(hex(32)).max(ADDRESS_BITS).optional(),
  offline: offlineSchema.optional(),
});

export type Anchor = z.infer<typeof anchorSchema>;
export type OfflineEvidence = z.infer<typeof offlineSchema>;
export type Proof = z.infer<typeof proofSchema>;

/** The proof does not show what it claims. */
export class ProofError extends UserError {}

/** A batch in a round needs the device's path in that round. */
export function makeProof(
  anchor: Anchor,
  leafHashes: Buffer[],
  index: number,
  leaf: Buffer,
  inRound?: RoundPath,
): Proof {
  const { hashId, stream, first } = decodeHeader(fromHex(anchor.header));
  const path = auditPath(levelsOf(hashId, leafHashes), index - first);
  const entry = entryOf(anchor.device, stream, index, leaf);
  const proof: Proof = {
    format: FORMAT,
    entry,
    ...anchor,
    index,
    leaf: toHex(leaf),
    path: path.map(toHex),
  };
  if (!anchor.round) return proof;
  if (!inRound?.entry) {
    const { number, aggregator } = anchor.round;
    throw new NotFoundError(
      `round ${number} of ${aggregator}, which holds index ${index}, is missing`,
    );
  }
  return { ...proof, roundEntry: toHex(inRound.entry), roundPath: inRound.siblings.map(toHex) };
}

export const formatProof = (proof: Proof): string => `${JSON.stringify(proof, null, 2)}\n`;

export function parseProof(bytes: Uint8Array): Proof {
  const text = decodeText(bytes);
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (cause) {
    throw new CannotCheckError(`the file is not JSON: ${(cause as Error).message}`, { cause });
  }
  if (!FORMATS.includes(Object(json).format)) {
    throw new CannotCheckError(`the file is not a proof in format ${FORMATS.join(" or ")}`);
  }
  const { data, error } = proofSchema.safeParse(json);
  if (data && repeatsKey(text, data)) throw new ProofError("it gives one field twice");
  if (data) return data;
  const [issue] = error.issues;
  throw new ProofError(`${issue?.path.join(".") || "the file"}: ${issue?.message}`);
}
