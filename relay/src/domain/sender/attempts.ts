import { type Hex, NO_BYTES, ZERO_HASH } from "../../protocol/bytes.js";
import { keccak256Hex } from "../../protocol/hashes.js";
import { encodeRlp } from "../../protocol/rlp.js";
import type { Transaction } from "../../protocol/transaction.js";
import { Attempt, isCurrent, type Payload, type Sender, SendResult } from "./sender.js";

/* Finding, adding and removing a sender's attempts. */

/** The position of the first attempt at this nonce or a later one. */
function lowerBound({ attempts }: Sender, nonce: number): number {
  let low = 0;
  for (let high = attempts.length; low < high; ) {
    const middle = (low + high) >> 1;
    if ((attempts[middle] as Attempt).nonce < nonce) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function attemptsAt<P extends Payload>(sender: Sender<P>, nonce: number): Attempt<P>[] {
  return sender.attempts.slice(lowerBound(sender, nonce), lowerBound(sender, nonce + 1));
}

export function attemptsFrom(sender: Sender, nonce: number): Attempt[] {
  return sender.attempts.slice(lowerBound(sender, nonce));
}

/** The attempt with this hash, if the sender holds its bytes. */
export function heldAttempt(sender: Sender, { nonce, hash }: Pick<Attempt, "nonce" | "hash">) {
  return attemptsAt(sender, nonce).find((attempt) => attempt.hash === hash && attempt.raw);
}

/** The attempt that is known to have used a nonce. */
export function minedAt(sender: Sender, nonce: number): Attempt | undefined {
  return attemptsAt(sender, nonce).find((a) => a.blockNumber !== null && a.hash !== ZERO_HASH);
}

/** Whether the relay has seen what used a nonce. A node's silence about a hash shows nothing. */
export function isExplained(sender: Sender, nonce: number): boolean {
  return attemptsAt(sender, nonce).some(({ hash, blockNumber, sendResult }) =>
    hash === ZERO_HASH ? sendResult === SendResult.neverMined : blockNumber !== null,
  );
}

/** Whether the relay has all of it, payload included. */
export const isComplete = (attempt: Attempt): boolean =>
  attempt.raw !== null && attempt.payload?.storedAt !== null;

export const isCall = (attempt: Attempt): boolean => attempt.raw !== null && !attempt.payload;

/** What the signer last sent for a nonce. */
export function latestAt<P extends Payload>(sender: Sender<P>, nonce: number) {
  const { attempts } = sender;
  for (let at = lowerBound(sender, nonce + 1) - 1; attempts[at]?.nonce === nonce; at--) {
    const attempt = attempts[at] as Attempt<P>;
    if (attempt.raw && isCurrent(sender, attempt)) return attempt;
  }
  return undefined;
}

/** A device sends only what it signed last, so an attempt that comes again is the latest again. */
export function makeLatest(sender: Sender, attempt: Attempt, now: number): void {
  const last = sender.attempts[lowerBound(sender, attempt.nonce + 1) - 1] as Attempt;
  if (last === attempt) return;
  sender.attempts.splice(sender.attempts.indexOf(attempt), 1);
  sender.attempts.splice(lowerBound(sender, attempt.nonce + 1), 0, attempt);
  attempt.storedAt = Math.max(now, last.storedAt + 1);
}

/** The same for every attempt at a call, whatever its fees. */
export function intentOf({ to, value, data }: Pick<Transaction, "to" | "value" | "data">): Hex {
  return keccak256Hex(encodeRlp([to ?? NO_BYTES, value, data]));
}

/** Adds a transaction of which nothing more is known yet. */
export function addAttempt(sender: Sender, nonce: number, hash: Hex, now: number): Attempt {
  const at = lowerBound(sender, nonce + 1);
  const before = sender.attempts[at - 1];
  const attempt = new Attempt();
  attempt.sender = sender.address;
  attempt.nonce = nonce;
  attempt.hash = hash;
  attempt.storedAt = before?.nonce === nonce ? Math.max(now, before.storedAt + 1) : now;
  sender.attempts.splice(at, 0, attempt);
  return attempt;
}

/** Keeps a signed transaction, to be sent. It may be one that was already seen in a block. */
export function holdAttempt<P extends Payload>(
  sender: Sender<P>,
  { raw, tx, stream, payload }: { raw: Buffer; tx: Transaction; stream?: Hex; payload?: P },
  now: number,
): Attempt {
  const nonce = Number(tx.nonce);
  const others = attemptsAt(sender, nonce);
  const attempt = others.find((a) => a.hash === tx.hash) ?? addAttempt(sender, nonce, tx.hash, now);
  makeLatest(sender, attempt, now);
  // A copy, so as not to keep alive the socket's buffer that it came in.
  attempt.raw = Buffer.from(raw);
  attempt.stream = stream ?? null;
  attempt.payloadIndex = attempt.payloadVariant = null;
  attempt.payload = payload;
  attempt.intent = payload ? (tx.to as Hex) : intentOf(tx);
  attempt.tip = tx.tip;
  attempt.fee = tx.fee;
  attempt.gas = tx.gas;
  attempt.value = tx.value;
  attempt.gasNeeded =
    others.findLast((a) => a.intent === attempt.intent && a.gasNeeded)?.gasNeeded ?? null;
  sender.sentBelow = Math.min(sender.sentBelow, nonce);
  return attempt;
}

/** Lets go of an attempt's bytes, but not of the fact that it was mined. */
export function forget(sender: Sender, attempt: Attempt): void {
  if (attempt.blockNumber === null) {
    sender.attempts = sender.attempts.filter((other) => other !== attempt);
  } else {
    attempt.raw = attempt.stream = attempt.payloadIndex = attempt.payloadVariant = null;
    attempt.payload = undefined;
  }
}
