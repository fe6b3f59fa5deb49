import type { Context } from "../../domain/context.js";
import { holdAttempt, latestAt } from "../../domain/sender/attempts.js";
import type { Attempt, Sender } from "../../domain/sender/sender.js";
import type { Hex } from "../../protocol/bytes.js";
import type { Resign } from "../../protocol/downlink.js";
import type { SigningKey } from "../../protocol/keys.js";
import { decodeTransaction, signTransaction } from "../../protocol/transaction.js";

/** Signs a call for an account whose key the relay holds, and leaves it with the sender. */
export function signCall(
  key: SigningKey,
  sender: Sender,
  { to, value, data }: { to?: Hex; value: bigint; data: Buffer },
  { nonce, tip, fee, gas }: Omit<Resign, "type">,
  { chain, now }: Context,
): Attempt {
  const { chainId, transactionType: type } = chain;
  const fields = { type, chainId, nonce: BigInt(nonce), tip, fee, gas, to, value, data };
  const raw = signTransaction(key, fields);
  return holdAttempt(sender, { raw, tx: decodeTransaction(raw) }, now);
}

/** Signs the call at a nonce again, on terms that `resignsOf` gave. */
export function resignCall(key: SigningKey, sender: Sender, terms: Resign, context: Context): void {
  const raw = latestAt(sender, terms.nonce)?.raw as Buffer;
  signCall(key, sender, decodeTransaction(raw), terms, context);
}
