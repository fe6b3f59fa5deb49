import type { Account } from "./account.js";
import type { Context } from "./context.js";
import { firstDoubtfulNonce } from "./device/commits.js";
import { isCall, isExplained } from "./sender/attempts.js";
import type { Attempt } from "./sender/sender.js";

/** What the relay must find in final blocks that it did not read, before it can report outcomes. */
export interface Lookup {
  /** The lowest nonce of which it must learn what used it. */
  nonce: number | undefined;
  /** The attempts that it holds for such nonces. */
  attempts: Attempt[];
  /** Whether a batch may be anchored in those blocks. */
  events: boolean;
}

/** Undefined if there is nothing to find. */
export function lookupFor(
  { sender, device }: Account,
  { chain, settings }: Context,
): Lookup | undefined {
  const { finalNonce, unreadUntil } = sender;
  const isFinal = unreadUntil !== null && unreadUntil <= chain.finalBlock;
  const doubtful = device ? firstDoubtfulNonce(device) : Infinity;
  const attempts: Attempt[] = [];
  for (const attempt of sender.attempts) {
    if (attempt.nonce >= finalNonce) break;
    const matters = isCall(attempt) || (attempt.raw && attempt.nonce >= doubtful);
    if (matters && !isExplained(sender, attempt.nonce)) attempts.push(attempt);
  }
  const events = isFinal && doubtful < Infinity;
  if (!events && attempts.length === 0) return undefined;

  // A batch is known not to be anchored only once each nonce that it may have had is explained.
  let nonce = attempts[0]?.nonce;
  const end = Math.min(finalNonce, doubtful + settings.backlog, nonce ?? Infinity);
  for (let next = doubtful; events && next < end; next++) {
    if (isExplained(sender, next)) continue;
    nonce = next;
    break;
  }
  return { nonce, attempts, events };
}
