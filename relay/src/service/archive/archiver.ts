import type { Account } from "../../domain/account.js";
import {
  anchor,
  type Batch,
  findBatch,
  type MinedCommitment,
  placeOf,
  variantsAt,
} from "../../domain/batch/batch.js";
import type { ChainState } from "../../domain/context.js";
import { DAY_MS } from "../../domain/settings.js";
import type { Hex } from "../../protocol/bytes.js";
import type { Archive, Written } from "../../store/archive/archive.js";
import {
  markEnrolments,
  markKnown,
  missingFiles,
  unarchivedEnrolments,
} from "../../store/archived.js";
import {
  dropLeaves,
  prunableBatches,
  pruneBatches,
  unanchoredBatches,
  unarchivedBatches,
  unpackBatch,
} from "../../store/final-batches.js";
import type { Store } from "../../store/store.js";
import type { UnitOfWork } from "../../store/unit-of-work.js";
import type { Lease } from "../lease.js";

/** For one write. The largest batch is about half of these bytes. */
const MAX_RECORDS = 2048;
const MAX_BYTES = 8 << 20;

/** Says if more wait. */
async function archiveEnrolments(store: Store, archive: Archive, lease: Lease): Promise<boolean> {
  const records = await unarchivedEnrolments(store, MAX_RECORDS);
  if (records.length === 0) return false;
  const written = await archive.write(records);
  await lease.fenced(async ({ work }) => {
    await markEnrolments(work.session, records);
    await markKnown(work.session, written);
  });
  return records.length === MAX_RECORDS;
}

/** Batches that the archive has, and that the database has yet to mark. */
interface Copied {
  batches: Batch[];
  written: Written;
}

/** After a crash, a record may be written a second time. */
async function copy(archive: Archive, batches: Batch[], { chainId }: ChainState): Promise<Copied> {
  const records = batches.map((batch) =>
    Object.assign(unpackBatch(chainId, batch), {
      type: "batch" as const,
      storedAt: batch.storedAt ?? 0,
    }),
  );
  return { batches, written: await archive.write(records) };
}

/** This is what lets `final` name them. `accounts` are those of their devices. */
export async function markArchived(
  work: UnitOfWork,
  accounts: ReadonlyMap<Hex, Account>,
  { batches, written }: Copied,
): Promise<void> {
  const places = batches.flatMap((batch) => {
    const device = accounts.get(batch.device)?.device;
    return device ? [[device, batch] as const] : [];
  });
  await work.loadBatches(places);
  for (const [device, place] of places) {
    for (const batch of variantsAt(device.batches, place)) {
      if (batch.variant === place.variant) batch.archived = 1;
    }
  }
  await markKnown(work.session, written);
}

/** Copies final batches to the archive. Says if more wait. */
export async function archiveBatches(
  store: Store,
  archive: Archive,
  lease: Lease,
  chain: ChainState,
): Promise<boolean> {
  // First, so that the archive knows each device whose readings it holds.
  if (await archiveEnrolments(store, archive, lease)) return true;
  const { batches, more } = await unarchivedBatches(
    store,
    chain.finalBlock,
    MAX_RECORDS,
    MAX_BYTES,
  );
  if (batches.length === 0) return false;
  const copied = await copy(archive, batches, chain);
  await lease.fenced(async (update, context) => {
    const accounts = await update.lockAndWatch(new Set(batches.map((batch) => batch.device)));
    await markArchived(update.work, accounts, copied);
    update.finish(context);
  });
  return more;
}

/**
 * Copies the batches that these final commitments are about to anchor, so that one write of each
 * batch and account can record both. It leaves large ones, and any past its limit, for later.
 */
export async function archiveAhead(
  store: Store,
  archive: Archive,
  lease: Lease,
  chain: ChainState,
  mined: ReadonlyMap<Hex, MinedCommitment[]>,
): Promise<Copied | undefined> {
  if (await archiveEnrolments(store, archive, lease)) return undefined;
  const places = [...mined].flatMap(([device, own]) =>
    own.map(({ commitment }) => [device, commitment.stream, commitment.first] as const),
  );
  const waiting = await unanchoredBatches(store, places, MAX_RECORDS, MAX_BYTES / MAX_RECORDS);
  const batches = waiting.filter((batch) => {
    const own = mined
      .get(batch.device)
      ?.find(({ commitment }) => findBatch(variantsAt([batch], placeOf(commitment)), commitment));
    return own && anchor(batch, own, chain);
  });
  return batches.length > 0 ? copy(archive, batches, chain) : undefined;
}

/** Drops the database's copy of old batches. Any that may be in a missing file is archived again first. */
export async function prune(
  store: Store,
  archive: Archive,
  chain: ChainState,
  storedBefore: number,
): Promise<void> {
  const newest = (await missingFiles(store, archive)).at(-1);
  if (!newest) return pruneBatches(store, storedBefore);
  // A file is written only on the day that starts its name.
  const missingUntil = Date.parse(newest.slice(0, 10)) + DAY_MS;
  const batches = await prunableBatches(store, storedBefore, MAX_BYTES);
  const doubtful = batches.filter(({ storedAt }) => (storedAt ?? 0) < missingUntil);
  if (doubtful.length > 0) await markKnown(store, (await copy(archive, doubtful, chain)).written);
  await dropLeaves(store, batches);
}
