import type { Account, Version } from "../../domain/account.js";
import { contractOf } from "../../domain/fees.js";
import { observeEvents, observeMined, rewind, type Sighting } from "../../domain/observe.js";
import type { Situation } from "../../domain/settings.js";
import { addVersion, intentOf, isCall, placeOf } from "../../domain/versions.js";
import type { CommittedEvent, Receipt, SeenTransaction } from "../../eth/answers.js";
import type { Hex } from "../../protocol/bytes.js";
import { encodeCommitCall } from "../../protocol/commitment.js";
import { query } from "../../store/table.js";
import type { Step } from "../desk.js";

/* Applies blocks, and the loss of blocks, to the accounts that they touch. */

/**
 * Any contract can log what looks like a commitment. One from a contract that is not ours counts
 * only if the device committed it there, since the operator may yet name that contract as ours.
 */
function wasCommitted(
  event: CommittedEvent,
  receipt: Receipt,
  held?: Version,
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
  step: Step,
  receipts: readonly Receipt[],
  lookedUp: ReadonlyMap<Hex, SeenTransaction>,
  situation: Situation,
): Promise<Applied> {
  const applied: Applied = { unknown: [], commitFailed: false };
  if (receipts.length === 0) return applied;
  const addresses = new Set<Hex>();
  for (const { from, to, events } of receipts) {
    addresses.add(from);
    if (to) addresses.add(to);
    for (const { device } of events) addresses.add(device);
  }
  const accounts = await step.lockAndWatch(addresses);

  const held = new Map<Hex, Version>();
  for (const { versions } of accounts.values()) {
    for (const version of versions)
      if (version.blockNumber === null) held.set(version.hash, version);
  }
  const sightings = new Map<Account, Sighting[]>();
  for (const receipt of receipts) {
    const { from, hash } = receipt;
    if (accounts.has(from) && !held.has(hash) && !lookedUp.has(hash)) applied.unknown.push(hash);
    for (const event of receipt.events) {
      const { device, contract, commitment } = event;
      const account = accounts.get(device);
      if (!account) continue;
      const isGenuine =
        contractOf(situation.chain, contract) ||
        wasCommitted(event, receipt, held.get(hash), lookedUp.get(hash));
      if (!isGenuine) continue;
      if (!sightings.has(account)) sightings.set(account, []);
      sightings.get(account)?.push({ device, contract, commitment, source: receipt });
    }
  }
  if (applied.unknown.length > 0) return applied;

  for (const receipt of receipts) {
    // A payment in: ask for the balance again.
    const payee = receipt.to && accounts.get(receipt.to);
    if (payee && payee.probedAt !== null) payee.probedAt = 0;

    const account = accounts.get(receipt.from);
    if (!account) continue;
    let version = held.get(receipt.hash);
    if (!version) {
      const seen = lookedUp.get(receipt.hash) as SeenTransaction;
      version = addVersion(account, seen.nonce, receipt.hash, situation.now);
      version.intent = intentOf(seen);
      version.value = seen.value;
    }
    observeMined(account, version, receipt, situation.now);
    step.tally.spentGwei += Number(receipt.paid) / 1e9;
    if (version.batch && receipt.events.length === 0) applied.commitFailed = true;
  }
  await step.work.recall(
    [...sightings].flatMap(([account, own]) =>
      own.map(({ commitment }) => [account, placeOf(commitment)] as const),
    ),
  );
  for (const [account, own] of sightings) observeEvents(account, own, situation);
  return applied;
}

export async function applyRewind(step: Step, ancestor: number, everyone: boolean): Promise<void> {
  const { session } = step.work;
  const touched = await query<{ device: Hex }>(
    session,
    everyone
      ? "select address as device from accounts"
      : `select device from transactions where block_number > ?
         union select device from batches where archived = 0 and block_number > ?`,
    everyone ? [] : [ancestor, ancestor],
  );
  const accounts = await step.lockAndWatch(touched.map(({ device }) => device));
  for (const account of accounts.values()) rewind(account, ancestor);
  await query(
    session,
    `update batches set block_number = null, contract = null, tx_hash = null, gas_used = null,
       paid = null where archived = 0 and block_number > ?`,
    [ancestor],
  );
  await query(session, "delete from blocks where number > ?", [ancestor]);
}
