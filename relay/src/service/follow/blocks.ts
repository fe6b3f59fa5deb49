import { type MinedCommitment, unanchorAfter } from "../../domain/batch/batch.js";
import { type Context, contractOf } from "../../domain/context.js";
import type { Device } from "../../domain/device/device.js";
import { observeMined, observeProbe, requestProbe, rewind } from "../../domain/sender/observe.js";
import type { Attempt, Sender } from "../../domain/sender/sender.js";
import type { Receipt } from "../../eth/answers.js";
import type { Probe } from "../../eth/node.js";
import { NodeError } from "../../eth/rpc.js";
import type { Hex } from "../../protocol/bytes.js";
import { accountsMinedAfter } from "../../store/accounts.js";
import { dropBlocksAfter, relyOn } from "../../store/chain-state.js";
import type { Session } from "../../store/session.js";
import { recordAnchors } from "../anchor/anchors.js";
import type { Update } from "../update.js";

/* Applies blocks, and the loss of blocks, to the accounts that they touch. */

/** Any contract can log what looks like a commitment, so only ours count. */
export function commitmentsIn(receipt: Receipt, { chain }: Context): MinedCommitment[] {
  return receipt.events
    .filter(({ device, contract }) => device === receipt.from && contractOf(chain, contract))
    .map(({ contract, commitment }) => ({ contract, commitment, source: receipt }));
}

/**
 * For the receipts of attempts that were in flight. `missed` are senders whose attempts may have
 * been mined unseen. Says whether a commit failed.
 */
export async function applyReceipts(
  update: Update,
  receipts: readonly Receipt[],
  missed: readonly Hex[],
  context: Context,
): Promise<boolean> {
  const addresses = new Set(missed);
  for (const { from, to } of receipts) addresses.add(from).add(to ?? from);
  const accounts = await update.lockAndWatch(addresses);

  const held = new Map<Hex, Attempt>();
  for (const { sender } of accounts.values()) {
    for (const attempt of sender.attempts) {
      if (attempt.blockNumber === null) held.set(attempt.hash, attempt);
    }
  }
  let commitFailed = false;
  const mined = new Map<Device, MinedCommitment[]>();
  for (const receipt of receipts) {
    const payee = receipt.to && accounts.get(receipt.to)?.sender;
    if (payee) requestProbe(payee);
    const account = accounts.get(receipt.from);
    const attempt = held.get(receipt.hash);
    if (account && !attempt) requestProbe(account.sender);
    if (!account || !attempt) continue;

    const { sender, device } = account;
    observeMined(sender, attempt, receipt, context.now);
    update.counters.spentGwei += Number(receipt.paid) / 1e9;
    commitFailed ||= attempt.payload !== undefined && receipt.events.length === 0;
    if (!device) continue;
    const own = mined.get(device) ?? [];
    for (const commitment of commitmentsIn(receipt, context)) own.push(commitment);
    mined.set(device, own);
  }
  for (const address of missed) {
    const sender = accounts.get(address)?.sender;
    if (sender?.waiting) requestProbe(sender);
  }
  await recordAnchors(update.work, mined, context);
  return commitFailed;
}

/** For a probe at the chain's head. A count that has risen holds only while that block does. */
export async function applyProbe(session: Session, sender: Sender, probe: Probe, context: Context) {
  const { headBlock: number, headHash, finalBlock } = context.chain;
  const isNews = probe.count > sender.included && number > finalBlock;
  if (isNews && !(await relyOn(session, { number, hash: headHash as Hex }))) {
    throw new NodeError("the node gives two blocks for one number");
  }
  observeProbe(sender, probe, context);
}

export async function applyRewind(update: Update, ancestor: number): Promise<void> {
  const { session } = update.work;
  const touched = await accountsMinedAfter(session, ancestor);
  for (const { sender, device } of (await update.lockAndWatch(touched)).values()) {
    rewind(sender, ancestor);
    if (device) unanchorAfter(device.batches, ancestor);
  }
  await dropBlocksAfter(session, ancestor);
}
