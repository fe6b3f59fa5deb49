// Calls from the relay's own accounts. They are signed outside any database transaction, since the
// key may be in another program.
import type { Context } from "../../domain/context.js";
import { holdAttempt, latestAt } from "../../domain/sender/attempts.js";
import type { Attempt, Sender } from "../../domain/sender/sender.js";
import type { UnsignedTransaction } from "../../eth/transact.js";
import type { Hex } from "../../protocol/bytes.js";
import type { Resign } from "../../protocol/downlink.js";
import { decodeTransaction } from "../../protocol/transaction.js";

export function callOn(
  { to, value, data }: { to?: Hex; value: bigint; data: Buffer },
  { nonce, tip, fee, gas }: Omit<Resign, "type">,
  { chain: { chainId, transactionType: type } }: Context,
): UnsignedTransaction {
  return { type, chainId, nonce: BigInt(nonce), tip, fee, gas, to, value, data };
}

/** The call at a nonce again, on terms that `resignsOf` gave. */
export const repeatCall = (sender: Sender, terms: Resign, context: Context): UnsignedTransaction =>
  callOn(decodeTransaction(latestAt(sender, terms.nonce)?.raw as Buffer), terms, context);

/** Leaves a signed call with its sender. */
export const holdCall = (sender: Sender, raw: Buffer, { now }: Context): Attempt =>
  holdAttempt(sender, { raw, tx: decodeTransaction(raw) }, now);
