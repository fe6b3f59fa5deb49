// A round's end: its batches are anchored, or its commitments go back to the queue.

import type { Account } from "../../domain/account.js";
import { type MinedCommitment, placeOf } from "../../domain/batch/batch.js";
import type { ChainState } from "../../domain/context.js";
import { type Device, requestHoleScan } from "../../domain/device/device.js";
import { unqueue } from "../../domain/device/signed.js";
import { commitmentsOf } from "../../domain/round/parts.js";
import { type Round, RoundState } from "../../domain/round/round.js";
import { attemptsAt, forget } from "../../domain/sender/attempts.js";
import type { Hex } from "../../protocol/bytes.js";
import { decodeCommitment } from "../../protocol/commitment.js";
import { splitEntry } from "../../protocol/round.js";
import { anchorUnenrolled, markKnown, replaceRound } from "../../store/archived.js";
import {
  type Destination,
  dequeue,
  readEntries,
  requeue,
  saveRound,
  unsettledRounds,
} from "../../store/rounds.js";
import { recordAnchors } from "../anchor/anchors.js";
import { archiveAhead, markArchived } from "../archive/archiver.js";
import { archivedRounds } from "../archive/round-lines.js";
import type { Lease } from "../lease.js";
import type { EngineOptions } from "../options.js";
import type { Update } from "../update.js";
import { intentOfRound } from "./plan.js";

/** For one transaction: about a thousand devices. */
const PARTS_PER_STEP = 96;
const COMMITMENTS_PER_STEP = 1000;

/** Saves a round that is no longer pending, and lets its sender drop what is finished. */
async function endPending(update: Update, round: Round) {
  const { session } = update.work;
  const { aggregator, number } = round;
  const { sender } = (await update.lockAndWatch([aggregator])).get(aggregator) as Account;
  await saveRound(session, round);
  const oldest = (await unsettledRounds(session)).find(
    (other) => other.aggregator === aggregator && other.state === RoundState.pending,
  );
  sender.oldestNonce = oldest?.number ?? number + 1;
  return sender;
}

/** For a round that succeeded in a final block of its term. */
export async function finaliseRound(
  { archive }: EngineOptions,
  lease: Lease,
  round: Round,
  { block, transaction }: { block: number; transaction: Hex },
  { chainId }: ChainState,
): Promise<void> {
  const { aggregator, number, root } = round;
  const written = await archive?.write([
    { type: "round-final", chain: `${chainId}`, aggregator, number, root, block, transaction },
  ]);
  await lease.fenced(async (update, context) => {
    const anchor = { blockNumber: block, txHash: transaction };
    await endPending(update, { ...round, ...anchor, state: RoundState.final });
    if (written) await markKnown(update.work.session, written);
    update.finish(context);
  });
}

/** The transaction that took a round's nonce may carry another that the archive has. Says if it did. */
export async function adoptWinner(
  { archive }: EngineOptions,
  lease: Lease,
  round: Round,
  winner?: Hex,
): Promise<boolean> {
  if (!archive || !winner) return false;
  for await (const record of archivedRounds(archive, round)) {
    if (intentOfRound(record) === winner)
      return lease.fenced(({ work }) => replaceRound(work.session, record));
  }
  return false;
}

/** For a round that failed, lost its nonce to another transaction, or missed its term. */
export function voidRound(lease: Lease, round: Round): Promise<void> {
  return lease.fenced(async (update, context) => {
    const sender = await endPending(update, { ...round, state: RoundState.void });
    for (const attempt of attemptsAt(sender, round.number)) forget(sender, attempt);
    await requeue(update.work.session, round);
    update.finish(context);
  });
}

/**
 * Anchors the batches in some of a final round's parts, after the one that starts at `after`. Gives
 * where to go on from, or undefined once the round is settled. To repeat it does no harm.
 */
export async function anchorRound(
  { store, archive, settings }: EngineOptions,
  lease: Lease,
  round: Round,
  chain: ChainState,
  after?: Hex,
): Promise<Hex | undefined> {
  const { aggregator, number, contract } = round;
  const source = { blockNumber: round.blockNumber as number, hash: round.txHash as Hex };
  const { entries, last } = await readEntries(store, round, after, PARTS_PER_STEP);
  const mined = new Map<Hex, MinedCommitment[]>();
  for (const [device, entry] of entries) {
    const own = splitEntry(entry).map(({ words, signature }) => {
      const commitment = decodeCommitment(words);
      return { commitment, contract, source, round: { aggregator, number, signature } };
    });
    mined.set(device, own);
  }
  // If this fails, the archiver will try them in its turn, and say what is wrong.
  const copied =
    archive && settings.archiveMs === 0
      ? await archiveAhead(store, archive, lease, chain, mined).catch(() => undefined)
      : undefined;

  return lease.fenced(async (update, context) => {
    const { session } = update.work;
    const accounts = await update.lockAndWatch(mined.keys());
    const byDevice = new Map<Device, MinedCommitment[]>();
    const unenrolled: (MinedCommitment & { device: Hex })[] = [];
    for (const [address, own] of mined) {
      const device = accounts.get(address)?.device;
      if (device) byDevice.set(device, own);
      else unenrolled.push(...own.map((each) => ({ ...each, device: address })));
    }
    await anchorUnenrolled(session, unenrolled, context.chain);
    await recordAnchors(update.work, byDevice, context);
    if (copied) await markArchived(update.work, accounts, copied);
    if (last === undefined) await saveRound(session, { ...round, state: RoundState.settled });
    update.finish(context);
    return last;
  });
}

/** Empties some of the queue of an aggregator whose term is over. The devices still have those batches. */
export function releaseQueue(lease: Lease, queue: Destination): Promise<void> {
  return lease.fenced(async (update, context) => {
    const rows = await dequeue(update.work.session, queue, COMMITMENTS_PER_STEP);
    const accounts = await update.lockAndWatch(new Set(rows.map(({ device }) => device)));
    const released = commitmentsOf(rows.map(({ device, signed }) => [device, signed])).flatMap(
      ({ device: address, commitment }) => {
        const device = accounts.get(address)?.device;
        return device ? [{ device, commitment }] : [];
      },
    );
    await update.work.loadBatches(
      released.map(({ device, commitment }) => [device, placeOf(commitment)]),
    );
    for (const { device, commitment } of released) {
      unqueue(device, queue.aggregator, commitment);
      if (commitment.stream !== device.stream) requestHoleScan(device, context);
    }
    update.finish(context);
  });
}
