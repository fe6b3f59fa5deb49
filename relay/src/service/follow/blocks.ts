import { type MinedCommitment, unanchorAfter } from "../../domain/batch/batch.js";
import { type Context, contractOf } from "../../domain/context.js";
import type { Device } from "../../domain/device/device.js";
import { addAttempt, intentOf, isCall } from "../../domain/sender/attempts.js";
import { observeMined, rewind } from "../../domain/sender/observe.js";
import type { Attempt } from "../../domain/sender/sender.js";
import type { CommittedEvent, Receipt, SeenTransaction } from "../../eth/answers.js";
import type { Hex } from "../../protocol/bytes.js";
import { encodeCommitCall } from "../../protocol/commitment.js";
import { accountsMinedAfter, allAccounts } from "../../store/accounts.js";
import { dropBlocksAfter } from "../../store/chain-state.js";
import { recordAnchors } from "../anchor/anchors.js";
import type { Update } from "../update.js";

/* Applies blocks, and the loss of blocks, to the accounts that they touch. */

/**
 * Any contract can log what looks like a commitment. One from a contract that is not ours counts
 * only if the device committed it there, since the operator may yet name that contract as ours.
 */
function wasCommitted(
  event: CommittedEvent,
  receipt: Receipt,
  held?: Attempt,
  seen?: SeenTransaction,
): boolean {
  if (receipt.from !== event.device || receipt.to !== event.contract) return false;
  return held ? !isCall(held) : seen?.data.equals(encodeCommitCall(event.commitment)) === true;
}

export interface Applied {
  /** Transactions from our accounts that the relay never held. If any, nothing was changed. */
  unknown: Hex[];
  commitFailed: boolean;
}

export async function applyReceipts(
  update: Update,
  receipts: readonly Receipt[],
  lookedUp: ReadonlyMap<Hex, SeenTransaction>,
  context: Context,
): Promise<Applied> {
  const applied: Applied = { unknown: [], commitFailed: false };
  if (receipts.length === 0) return applied;
  const addresses = new Set<Hex>();
  for (const { from, to, events } of receipts) {
    addresses.add(from);
    if (to) addresses.add(to);
    for (const { device } of events) addresses.add(device);
  }
  const accounts = await update.lockAndWatch(addresses);

  const held = new Map<Hex, Attempt>();
  for (const { sender } of accounts.values()) {
    for (const attempt of sender.attempts)
      if (attempt.blockNumber === null) held.set(attempt.hash, attempt);
  }
  const mined = new Map<Device, MinedCommitment[]>();
  for (const receipt of receipts) {
    const { from, hash } = receipt;
    if (accounts.has(from) && !held.has(hash) && !lookedUp.has(hash)) applied.unknown.push(hash);
    for (const event of receipt.events) {
      const { contract, commitment } = event;
      const device = accounts.get(event.device)?.device;
      if (!device) continue;
      const isGenuine =
        contractOf(context.chain, contract) ||
        wasCommitted(event, receipt, held.get(hash), lookedUp.get(hash));
      if (!isGenuine) continue;
      if (!mined.has(device)) mined.set(device, []);
      mined.get(device)?.push({ contract, commitment, source: receipt });
    }
  }
  if (applied.unknown.length > 0) return applied;

  for (const receipt of receipts) {
    // A payment in: ask for the balance again.
    const payee = receipt.to && accounts.get(receipt.to)?.sender;
    if (payee && payee.probedAt !== null) payee.probedAt = 0;

    const sender = accounts.get(receipt.from)?.sender;
    if (!sender) continue;
    let attempt = held.get(receipt.hash);
    if (!attempt) {
      const seen = lookedUp.get(receipt.hash) as SeenTransaction;
      attempt = addAttempt(sender, seen.nonce, receipt.hash, context.now);
      attempt.intent = intentOf(seen);
      attempt.value = seen.value;
    }
    observeMined(sender, attempt, receipt, context.now);
    update.counters.spentGwei += Number(receipt.paid) / 1e9;
    if (attempt.payload && receipt.events.length === 0) applied.commitFailed = true;
  }
  await recordAnchors(update.work, mined, context);
  return applied;
}

export async function applyRewind(
  update: Update,
  ancestor: number,
  everyone: boolean,
): Promise<void> {
  const { session } = update.work;
  const touched = await (everyone ? allAccounts(session) : accountsMinedAfter(session, ancestor));
  for (const { sender, device } of (await update.lockAndWatch(touched)).values()) {
    rewind(sender, ancestor);
    if (device) unanchorAfter(device.batches, ancestor);
  }
  await dropBlocksAfter(session, ancestor);
}
