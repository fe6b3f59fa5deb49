// Final batches, as the relay's database holds them.

import {
  type FinalBatch,
  hashesOf,
  NotFoundError,
  onlyStream,
  type Range,
} from "../evidence/final-batch.js";
import { makeProof, type Proof } from "../evidence/proof/proof.js";
import { type Hex, toHex } from "../protocol/bytes.js";
import { encodeHeader } from "../protocol/commitment.js";
import type { HashId } from "../protocol/hashes.js";
import { unpackLeaves } from "../protocol/leaves.js";
import type { Schema } from "./schema.js";
import type { Session } from "./session.js";
import { dbOf } from "./session.js";

const BATCHES_PER_QUERY = 32;

/** From a row that has its leaves and its event. */
export function batchOf(chainId: bigint | string, row: Schema["batches"]): FinalBatch {
  const { stream, first_index: first, leaf_count: count } = row;
  const header = { hashId: row.hash_id as HashId, stream, first, count };
  const anchor = {
    chain: `${chainId}`,
    contract: row.contract as Hex,
    device: row.device,
    transaction: row.tx_hash as Hex,
    block: row.block_number as number,
    header: toHex(encodeHeader(header)),
    root: row.root,
  };
  return { ...header, anchor, leaves: unpackLeaves(row.leaves as Buffer) };
}

/** The streams for which a device has reached the chain, oldest first. */
export async function streamsOf(session: Session, device: Hex): Promise<Hex[]> {
  const rows = await dbOf(session)
    .selectFrom("batches")
    .select("stream")
    .where("device", "=", device)
    .where("block_number", "is not", null)
    .groupBy("stream")
    .orderBy(({ fn }) => fn.min("block_number"))
    .execute();
  return rows.map(({ stream }) => stream);
}

/** The final batches that touch a range and whose leaves are here, in order. */
export async function* finalBatches(
  session: Session,
  device: Hex,
  { stream, from = 0, to = Number.MAX_SAFE_INTEGER }: Range = {},
): AsyncGenerator<FinalBatch> {
  const chain = await dbOf(session).selectFrom("chain").selectAll().executeTakeFirst();
  if (!chain) return;
  for (const each of stream ? [stream] : await streamsOf(session, device)) {
    const final = dbOf(session)
      .selectFrom("batches")
      .where("device", "=", device)
      .where("stream", "=", each)
      .where("block_number", "<=", chain.final_block)
      .where("leaves", "is not", null);
    const before = final.select("first_index").where("first_index", "<=", from);
    const start = await before.orderBy("first_index", "desc").limit(1).executeTakeFirst();
    for (let next = start?.first_index ?? from; ; ) {
      const rows = await final
        .selectAll()
        .where("first_index", ">=", next)
        .where("first_index", "<=", to)
        .orderBy("first_index")
        .limit(BATCHES_PER_QUERY)
        .execute();
      for (const row of rows) {
        if (row.first_index + row.leaf_count > from) yield batchOf(chain.chain_id, row);
        next = row.first_index + 1;
      }
      if (rows.length < BATCHES_PER_QUERY) break;
    }
  }
}

export async function proofFromStore(
  session: Session,
  device: Hex,
  index: number,
  named?: Hex,
): Promise<Proof> {
  const stream = named ?? onlyStream(device, await streamsOf(session, device));
  for await (const batch of finalBatches(session, device, { stream, from: index, to: index })) {
    const leaf = batch.leaves[index - batch.first] as Buffer;
    return makeProof(batch.anchor, hashesOf(batch), index, leaf);
  }
  const row = await dbOf(session)
    .selectFrom("batches")
    .select(["stored_at", "archived"])
    .where("device", "=", device)
    .where("stream", "=", stream)
    .where("first_index", "<=", index)
    .where((eb) => eb(eb("first_index", "+", eb.ref("leaf_count")), ">", index))
    .executeTakeFirst();
  const why = !row?.stored_at
    ? "has not reached the relay"
    : row.archived
      ? "is now only in the archive; use etch proof --export"
      : "is not final yet";
  throw new NotFoundError(`index ${index} of stream ${stream} ${why}`);
}

/** The index after a stream's last final leaf. */
export async function finalEnd(session: Session, device: Hex, stream: Hex): Promise<number> {
  const db = dbOf(session);
  const last = await db
    .selectFrom("batches")
    .select(["first_index", "leaf_count"])
    .where("device", "=", device)
    .where("stream", "=", stream)
    .where("block_number", "<=", db.selectFrom("chain").select("final_block"))
    .orderBy("first_index", "desc")
    .limit(1)
    .executeTakeFirst();
  return last ? last.first_index + last.leaf_count : 0;
}

/** How many of a device's final batches have no leaves in the database. */
export async function countAbsentBatches(session: Session, device: Hex): Promise<number> {
  const db = dbOf(session);
  const { absent } = await db
    .selectFrom("batches")
    .select(({ fn }) => fn.countAll<number>().as("absent"))
    .where("device", "=", device)
    .where("block_number", "<=", db.selectFrom("chain").select("final_block"))
    .where("leaves", "is", null)
    .executeTakeFirstOrThrow();
  return absent;
}
