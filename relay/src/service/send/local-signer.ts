import type { Context } from "../../domain/context.js";
import { holdAttempt, latestAt } from "../../domain/sender/attempts.js";
import { resignsOf } from "../../domain/sender/resign.js";
import type { Attempt, Sender } from "../../domain/sender/sender.js";
import type { Resign } from "../../protocol/downlink.js";
import type { SigningKey } from "../../protocol/keys.js";
import type { Transaction } from "../../protocol/transaction.js";
import { decodeTransaction, signTransaction } from "../../protocol/transaction.js";

/** Signs a call for an account whose key the relay holds, and leaves it with the sender. */
export function signCall(
  key: SigningKey,
  sender: Sender,
  { to, value, data }: Pick<Transaction, "to" | "value" | "data">,
  { nonce, tip, fee, gas }: Omit<Resign, "type">,
  { chain, now }: Context,
): Attempt {
  const { chainId, transactionType: type } = chain;
  const fields = { type, chainId, nonce: BigInt(nonce), tip, fee, gas, to, value, data };
  const raw = signTransaction(key, fields);
  return holdAttempt(sender, { raw, tx: decodeTransaction(raw) }, now);
}

/** Signs again each call that needs higher fees, if `accept` agrees to them. Says how many. */
export function resignCalls(
  key: SigningKey,
  sender: Sender,
  context: Context,
  accept: (terms: Resign) => boolean,
): number {
  return resignsOf(sender, context).filter((terms) => {
    const raw = latestAt(sender, terms.nonce)?.raw;
    return raw && accept(terms) && signCall(key, sender, decodeTransaction(raw), terms, context);
  }).length;
}
