import { type Hex, ZERO_HASH } from "../../protocol/bytes.js";
import { DeviceState, Reason } from "../../protocol/codes.js";
import { type Context, contractOf, lacksNode } from "../context.js";

/*
 * A sender takes one account's transactions to their end: it orders them by nonce, offers them to
 * the node, asks for higher fees, and learns their outcomes. It knows nothing of batches.
 */

/** What a node last said of an attempt. */
export const SendResult = {
  none: 0,
  underpriced: 1,
  noFunds: 2,
  refused: 3,
  /** Only with a hash of zeros: an authorisation (EIP-7702) used the nonce, and no transaction. */
  neverMined: 4,
  /** The pool holds a transaction at its nonce that it does not beat. */
  outbid: 5,
  gasTooHigh: 6,
} as const;

/** What a commit anchors. The commit is not sent until its payload is stored. */
export interface Payload {
  storedAt: number | null;
}

/** Each field is a column of `transactions`, whose rows are deleted once they are finished. */
export class AttemptRecord {
  sender: Hex = "";
  nonce = 0;
  /** Zeros if all that the relay knows is that the nonce was used by `blockNumber`. */
  hash: Hex = "";
  /** Null for one that the relay only saw on the chain. */
  raw: Buffer | null = null;
  /** The journal that its device had when it signed. */
  stream: Hex | null = null;
  /** With `stream`, the key under which the store finds its payload. Null for a call. */
  payloadIndex: number | null = null;
  payloadVariant: number | null = null;
  /** A commit's contract, or a digest of a call's destination, value and data. */
  intent: Hex = ZERO_HASH;
  tip = 0n;
  fee = 0n;
  gas = 0n;
  value = 0n;
  storedAt = 0;
  /** A call's estimate. */
  gasNeeded: number | null = null;
  sendResult: number = SendResult.none;
  blockNumber: number | null = null;
  succeeded: 0 | 1 = 0;
}

/**
 * One signed transaction. A nonce has several attempts if it was signed again with higher fees.
 * One with a payload is a commit, and any other is a call.
 */
export class Attempt<P extends Payload = Payload> extends AttemptRecord {
  payload: P | undefined;
}

/** Each field is a column of `accounts`. */
export class SenderRecord {
  address: Hex = "";
  /** The lowest nonce whose outcome the signer has yet to learn. */
  oldestNonce = 0;
  /** The transaction count at the head, and in a final block. */
  included = 0;
  finalNonce = 0;
  balance = 0n;
  /** When the node last gave the count and balance. Null or 0 if it must be asked. */
  probedAt: number | null = null;
  /** The Reason why this account cannot move, or 0. Those that hold everyone are in ChainState. */
  hold = 0;
  /** Nonces that are stored and not yet in a block, and since when the lowest has waited. */
  waiting = 0;
  waitingSince: number | null = null;
  /** The last refusal, by the relay or by the node. */
  refusedAt: number | null = null;
  refusedReason = 0;
  refusedText: string | null = null;
  /** Nonces below this have been offered to the node, the lowest of them at `sentAt`. */
  sentBelow = 0;
  sentAt = 0;
  /** The relay has every event of this account in a block before this one. */
  seenUntil = 0;
  /** Set if nonces were used, by this block at the latest, in blocks that the relay never read. */
  unreadUntil: number | null = null;
  /** The earliest time for the next search of the chain's history. */
  lookupAt = 0;
  /** The earliest time for the next gas estimate. 0 if there was none since a nonce was last used. */
  estimateAt = 0;
  /** When the dispatcher must next look at the account, and which block's finality it waits for. */
  dueAt: number | null = 0;
  dueBlock: number | null = null;
}

/** What a sender must know of a device that signs for it, as of the device's last poll. */
export interface RemoteSigner {
  stream: Hex | null;
  contract: Hex | null;
  state: number;
}

export class Sender<P extends Payload = Payload> extends SenderRecord {
  /** In order of nonce, and then of `storedAt`. */
  attempts: Attempt<P>[] = [];
  /** Undefined if the relay holds the key itself. */
  remote: RemoteSigner | undefined;
}

/** False for an attempt from a journal that was since erased, which nobody will sign again. */
export const isCurrent = ({ remote }: Sender, attempt: Attempt): boolean =>
  !remote || attempt.stream === remote.stream;

/** Whether the signer's policy forbids it to offer more. */
export const isOverCeiling = ({ remote }: Sender) => remote?.state === DeviceState.overCeiling;

export function noteRefusal(sender: Sender, reason: number, text: string, now: number): void {
  sender.refusedAt = now;
  sender.refusedReason = reason;
  sender.refusedText = text;
}

/** The Reasons for which the relay serves a device nothing. They outrank any other. */
export const BARS: readonly number[] = [Reason.wrongChain, Reason.wrongContract, Reason.overLimit];

/**
 * The Reason why a sender cannot move, counting those that hold every account. A device is told
 * this, and its status on the fleet page follows from it.
 */
export function holdOf(
  { hold, remote }: { hold: number; remote?: Pick<RemoteSigner, "contract"> },
  context: Pick<Context, "chain" | "now">,
): number {
  const { chain } = context;
  if (BARS.includes(hold) || (chain.staleAt === 0 && chain.fault === null)) return hold;
  if (lacksNode(context)) return Reason.noNode;
  return contractOf(chain, remote?.contract)?.reverts ? Reason.commitsRevert : hold;
}
