// What the database and the archive know of each other. A batch or an enrolment is marked once the
// archive has it. `archive_files` says how much of each file the database has, so a database that
// was put back to an earlier state shows it, however that was done.

import { randomInt } from "node:crypto";
import {
  anchor,
  type Batch,
  findBatch,
  type MinedCommitment,
  newBatch,
  placeKey,
  placeOf,
  Queued,
  setAnchor,
  storeLeaves,
} from "../domain/batch/batch.js";
import type { ChainState } from "../domain/context.js";
import { commitmentsOf } from "../domain/round/parts.js";
import { Round, RoundState } from "../domain/round/round.js";
import { fromHex, type Hex } from "../protocol/bytes.js";
import type { Commitment } from "../protocol/commitment.js";
import { encodeSigned, type RoundTree } from "../protocol/round.js";
import type { Archive, Written } from "./archive/archive.js";
import {
  type BatchRecord,
  type EnrolmentRecord,
  openRound,
  type RoundFinalRecord,
  type RoundRecord,
} from "./archive/records.js";
import { markEnded } from "./ended.js";
import { addRound, dropQueued, dropRound, findRound, requeue, saveRound } from "./rounds.js";
import { column, insert, query, type Session } from "./session.js";
import { eachItem } from "./table.js";
import { BATCHES } from "./unit-of-work.js";

const ROWS_PER_STATEMENT = 500;

const ENROLMENTS = `select 'enrolment' as type, address, label, owner, tls_key as "tlsKey",
  enrolled_at as "enrolledAt", revoked_at as "revokedAt", changed_at as "changedAt" from devices`;

/** The order keeps PostgreSQL to the index, whatever its statistics say. */
export function unarchivedEnrolments(session: Session, limit: number) {
  return query<EnrolmentRecord>(
    session,
    `${ENROLMENTS} where archived = 0 order by address limit ${limit}`,
  );
}

export function enrolmentRecords(session: Session, address: string) {
  return query<EnrolmentRecord>(session, `${ENROLMENTS} where address = ?`, [address]);
}

/** One that has changed since it was read stays unmarked. */
export async function markEnrolments(session: Session, records: readonly EnrolmentRecord[]) {
  const sql = `update devices set archived = 1 where (address, changed_at) in
    (select k.value->>0, cast(k.value->>1 as bigint) from ${eachItem(session, "tuple")})`;
  await query(session, sql, [JSON.stringify(records.map((r) => [r.address, r.changedAt]))]);
}

/** Final batches that devices may not free yet, because the archive lacks them. */
export async function countUnarchived(session: Session): Promise<number> {
  const sql = `select count(*) from batches where archived = 0 and stored_at is not null
    and block_number <= (select final_block from chain)`;
  return (await column<number>(session, sql))[0] ?? 0;
}

export async function knownBytes(session: Session): Promise<Map<string, number>> {
  const sql = "select name, known_bytes as bytes from archive_files";
  const rows = await query<{ name: string; bytes: number }>(session, sql);
  return new Map(rows.map(({ name, bytes }) => [name, bytes]));
}

/** The files of which this archive has less than the database knows, oldest first. */
export async function missingFiles(session: Session, archive: Archive): Promise<string[]> {
  // Read first, since bytes are written before they are known.
  const known = await knownBytes(session);
  const missing: string[] = [];
  for (const [name, bytes] of known) if (!(await archive.has(name, bytes))) missing.push(name);
  return missing.sort();
}

export async function unmarkEnrolments(session: Session): Promise<void> {
  await query(session, "update devices set archived = 0");
}

/** Notes that the database has this part of a file, if it has all that comes before. */
export async function markKnown(session: Session, { name, offset, end }: Written): Promise<void> {
  if (offset === 0)
    await insert(session, "archive_files", [{ name, knownBytes: 0 }], "on conflict do nothing");
  const sql = `update archive_files set known_bytes = ?
    where name = ? and known_bytes between ? and ?`;
  await query(session, sql, [end, name, offset, end]);
}

/** The database lacks nothing that was archived before this time. */
export async function completeUntil(session: Session): Promise<number> {
  const lost = await column(session, "select 1 from holes where kind = 'bytes_lost' limit 1");
  if (lost.length > 0) return 0;
  return (await column<number>(session, "select max(stored_at) from batches"))[0] ?? 0;
}

/** The later change wins, but no record undoes a revocation. Says how many it changed. */
export async function refillEnrolments(session: Session, records: readonly EnrolmentRecord[]) {
  const later = "excluded.changed_at > devices.changed_at";
  const take = (name: string) =>
    `${name} = case when ${later} then excluded.${name} else devices.${name} end`;
  const merge = `on conflict (address) do update
    set ${["label", "owner", "tls_key", "changed_at"].map(take)},
      revoked_at = case when excluded.revoked_at > coalesce(devices.revoked_at, 0)
        then excluded.revoked_at else devices.revoked_at end
    where ${later} or devices.revoked_at is null and excluded.revoked_at is not null returning 1`;
  let changed = 0;
  for (let at = 0; at < records.length; at += ROWS_PER_STATEMENT) {
    const chunk = records.slice(at, at + ROWS_PER_STATEMENT);
    const rows = chunk.map(({ type, ...fields }) => ({ ...fields, archived: 1 }));
    changed += (await insert(session, "devices", rows, merge)).length;
    const keys = chunk.map(({ address }) => ({ address }));
    await insert(session, "accounts", keys, "on conflict do nothing");
  }
  return changed;
}

/** Locks these accounts, has every relay read them afresh, and has their holes worked out again. */
async function reloadAccounts(session: Session, addresses: string[]): Promise<void> {
  const values = [JSON.stringify(addresses)];
  const named = `address in (select k.value from ${eachItem(session, "text")})`;
  if (session.dialect === "postgres") {
    await query(
      session,
      `select 1 from accounts where ${named} order by address for update`,
      values,
    );
  }
  await query(session, `update accounts set revision = ? where ${named}`, [
    randomInt(2 ** 48 - 1),
    ...values,
  ]);
  const scan = `update accounts set survey_at = 0, due_at = 0
    where ${named} and exists (select 1 from holes where device = address)`;
  await query(session, scan, values);
}

/** Locks the devices, and gives a function that finds or makes the batch of each commitment. */
async function openBatches(session: Session, wanted: { device: Hex; commitment: Commitment }[]) {
  await reloadAccounts(session, [...new Set(wanted.map(({ device }) => device))]);
  const places = new Map<string, Batch[]>();
  const variantsOf = (key: string) => places.get(key) ?? (places.set(key, []).get(key) as Batch[]);
  const keys = wanted.map(({ device, commitment: { stream, first } }) => [device, stream, first]);
  for (const batch of await BATCHES.read(session, keys))
    variantsOf(batch.device + placeKey(batch)).push(batch);
  return (device: Hex, commitment: Commitment): Batch => {
    const variants = variantsOf(device + placeKey(placeOf(commitment)));
    const batch = findBatch(variants, commitment) ?? newBatch(device, commitment, variants);
    if (!variants.includes(batch)) variants.push(batch);
    return batch;
  };
}

const writeBatches = (session: Session, batches: Iterable<Batch>) =>
  BATCHES.write(
    session,
    Array.from(batches, (batch) => BATCHES.values(batch)),
  );

/**
 * Call it in a transaction. Its batches get rows even if their leaves are still on the devices, so
 * that nothing that contradicts them is anchored. Says whether the database lacked the round.
 */
export async function refillRound(
  session: Session,
  record: RoundRecord,
  { entries, tree }: { entries: Map<Hex, Buffer>; tree: RoundTree },
): Promise<boolean> {
  const { aggregator, number, contract, root, closedAt } = record;
  if (await findRound(session, record)) return false;
  const signed = commitmentsOf(entries);
  const batchOf = await openBatches(session, signed);
  const changed = new Set<Batch>();
  for (const { device, commitment, signature } of signed) {
    await dropQueued(session, {
      aggregator,
      contract,
      device,
      signed: encodeSigned(commitment, signature),
    });
    const batch = batchOf(device, commitment);
    if (batch.round !== null) continue;
    changed.add(
      Object.assign(batch, { aggregator, signedFor: contract, signature, queued: Queued.yes }),
    );
  }
  await writeBatches(session, changed);
  const fields = { aggregator, number, contract, root, closedAt, commitments: signed.length };
  await addRound(session, { ...new Round(), ...fields, archived: 1 }, tree);
  return true;
}

/**
 * For devices that a refilled round names, and whose enrolments were lost. They may be enrolled
 * again, and a round is settled only once.
 */
export async function anchorUnenrolled(
  session: Session,
  mined: (MinedCommitment & { device: Hex })[],
  chain: ChainState,
): Promise<void> {
  if (mined.length === 0) return;
  const batchOf = await openBatches(session, mined);
  const changed = mined.flatMap((each) => {
    const batch = batchOf(each.device, each.commitment);
    return anchor(batch, each, chain) ? batch : [];
  });
  await writeBatches(session, changed);
}

/**
 * Call it in a transaction. A relay that lacked a pending round gives its number to another. This
 * puts one in the other's place, unless that is final, and says whether it did.
 */
export async function replaceRound(session: Session, record: RoundRecord): Promise<boolean> {
  const round = await findRound(session, record);
  if (!round || round.root === record.root || round.blockNumber !== null) return false;
  const opened = openRound(record);
  if (!opened) return false;
  if (round.state === RoundState.pending) await requeue(session, round);
  await dropRound(session, round);
  return refillRound(session, record, opened);
}

export async function refillRoundFinal(session: Session, record: RoundFinalRecord): Promise<void> {
  const round = await findRound(session, record);
  if (round?.state !== RoundState.pending || round.root !== record.root) return;
  const { block: blockNumber, transaction: txHash } = record;
  await saveRound(session, { ...round, archived: 1, state: RoundState.final, blockNumber, txHash });
}

/** Call it in a transaction, with batches that match their roots. Says how many had no leaves. */
export async function refillBatches(session: Session, records: readonly BatchRecord[]) {
  if (records.length === 0) return 0;
  const wanted = records.map((record) => {
    return { device: record.anchor.device, commitment: { ...record, root: record.anchor.root } };
  });
  const batchOf = await openBatches(session, wanted);
  const changed: Batch[] = [];
  let refilled = 0;
  for (const { device, commitment: record } of wanted) {
    const batch = batchOf(device, record);
    if (batch.archived) continue;
    if (batch.storedAt === null) {
      storeLeaves(batch, record.leaves, record.storedAt);
      refilled++;
    }
    const { block, contract, transaction, round } = record.anchor;
    const { gasUsed, paid } = batch;
    setAnchor(batch, {
      contract,
      source: { blockNumber: block, hash: transaction },
      round: round && { ...round, signature: fromHex(round.signature) },
    });
    changed.push(Object.assign(batch, { gasUsed, paid, archived: 1 }));
  }
  await writeBatches(session, changed);
  await markEnded(session, records);
  return refilled;
}
