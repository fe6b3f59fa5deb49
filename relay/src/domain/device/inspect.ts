import { type Hex, MalformedError } from "../../protocol/bytes.js";
import { Reason } from "../../protocol/codes.js";
import { type Commitment, commitmentDigest, decodeCommitCall } from "../../protocol/commitment.js";
import { recoverAddress } from "../../protocol/keys.js";
import { decodeTransaction, type Transaction } from "../../protocol/transaction.js";
import {
  type Call,
  type Commit,
  decodeUplink,
  type Leaves,
  type Poll,
  type Signed,
} from "../../protocol/uplink.js";

/* The checks that need no database, and so are done before any lock is taken. */

const MAX_NONCE = 2n ** 48n - 1n;

export interface Refusal {
  type: "refused";
  nonce: number;
  reason: number;
  text: string;
}

export interface CheckedCommit {
  type: "commit";
  raw: Buffer;
  tx: Transaction;
  commitment: Commitment;
  /** Not hashed yet: that waits until the device's allowance has paid for it. */
  leaves: Buffer[];
  /** Null if the batch is not salted. */
  seed: Hex | null;
}

export type CheckedMessage = Poll | CheckedCommit | Signed | Leaves | Call | Refusal;

export function refusal(nonce: number | bigint, reason: number, text: string): Refusal {
  return { type: "refused", nonce: nonce > MAX_NONCE ? 0 : Number(nonce), reason, text };
}

/** Turns bytes that break their format into a refusal. */
export function refusingMalformed<T>(nonce: number | bigint, read: () => T): T | Refusal {
  try {
    return read();
  } catch (error) {
    if (error instanceof MalformedError) return refusal(nonce, Reason.malformed, error.message);
    throw error;
  }
}

export function checkSigned(tx: Transaction, device: Hex, chainId: bigint): Refusal | undefined {
  const { nonce } = tx;
  if (nonce > MAX_NONCE) return refusal(nonce, Reason.malformed, "the nonce is too large");
  if (tx.chainId !== chainId) {
    return refusal(nonce, Reason.wrongChain, `this relay serves chain ${chainId}`);
  }
  if (!tx.from)
    return refusal(nonce, Reason.badSignature, "the signature is invalid or has high s");
  if (tx.from !== device) return refusal(nonce, Reason.wrongSender, `it is signed by ${tx.from}`);
  return undefined;
}

function checkLeaves(commitment: Commitment, leaves: Buffer[], seed: Hex | undefined): void {
  if (leaves.length > commitment.count) throw new MalformedError("more leaves than the batch has");
  if (commitment.salted !== (seed !== undefined)) {
    throw new MalformedError("a salted batch comes with its seed, and no other has one");
  }
}

function checkCommitment(message: Signed, device: Hex, chainId: bigint): Signed | Refusal {
  const { commitment, contract, aggregator, signature, leaves, seed } = message;
  checkLeaves(commitment, leaves, seed);
  const digest = commitmentDigest(commitment, { chainId, contract, aggregator });
  if (recoverAddress(digest, signature) === device) return message;
  const text = `the device did not sign this commitment for chain ${chainId}`;
  return refusal(commitment.first, Reason.badSignature, text);
}

function checkCommit({ raw, leaves, seed }: Commit, tx: Transaction): CheckedCommit {
  if (tx.value !== 0n || tx.accessList.length > 0 || tx.authorisations.length > 0) {
    throw new MalformedError("a commit has no value, access list or authorisations");
  }
  const commitment = decodeCommitCall(tx.data);
  checkLeaves(commitment, leaves, seed);
  return { type: "commit", raw, tx, commitment, leaves, seed: seed ?? null };
}

/** Undefined for a message that is to be ignored. */
export function inspect(device: Hex, payload: Uint8Array, chainId: bigint) {
  return refusingMalformed<CheckedMessage | undefined>(0, () => {
    const message = decodeUplink(payload);
    if (message?.type === "signed") return checkCommitment(message, device, chainId);
    if (message?.type !== "commit") return message;
    const tx = decodeTransaction(message.raw);
    return (
      checkSigned(tx, device, chainId) ??
      refusingMalformed(tx.nonce, () => checkCommit(message, tx))
    );
  });
}
