import { type Account, type Batch, type Piece, variantsAt } from "../../domain/account.js";
import type { Admission } from "../../domain/admission.js";
import { storedNonce } from "../../domain/answers.js";
import { checkSigned, type Refusal, refusal, refusingMalformed } from "../../domain/inspect.js";
import { dropPieces, runOf } from "../../domain/pieces.js";
import type { Situation } from "../../domain/settings.js";
import {
  endOf,
  forget,
  heldVersion,
  holdVersion,
  latestAt,
  makeLatest,
} from "../../domain/versions.js";
import { type Hex, toHex } from "../../protocol/bytes.js";
import { Reason } from "../../protocol/codes.js";
import type { Commitment } from "../../protocol/commitment.js";
import { isReading, packLeaves, unpackLeaves } from "../../protocol/leaves.js";
import { merkleRoot } from "../../protocol/merkle.js";
import { decodeTransaction } from "../../protocol/transaction.js";
import type { Call } from "../../protocol/uplink.js";
import type { Work } from "../../store/work.js";

/** Enough for one batch of the largest leaves. */
const MAX_PIECES = 4096;

export function matchesRoot(
  { hashId, root }: Pick<Commitment, "hashId" | "root">,
  leaves: Buffer[],
): boolean {
  return toHex(merkleRoot(hashId, leaves)) === root;
}

export const wrongRoot = (nonce: number): Refusal =>
  refusal(nonce, Reason.wrongRoot, "the leaves do not match the root");

/** Keeps the pieces of one device's batches and calls, and puts them together. */
export class Assembly {
  /** How many transactions became whole. */
  completed = 0;
  /** Streams and calls that may now have all their pieces. */
  readonly touched = new Set<Hex>();

  constructor(
    private readonly account: Account,
    private readonly situation: Situation,
    private readonly admission: Admission,
  ) {}

  fill(batch: Batch, leaves: readonly Buffer[]): void {
    batch.leaves = packLeaves(leaves);
    batch.size = batch.leaves.length;
    batch.readings = leaves.filter(isReading).length;
    batch.storedAt = this.situation.now;
    this.completed++;
    for (const { nonce } of this.account.versions.filter((version) => version.batch === batch)) {
      this.account.sentBelow = Math.min(this.account.sentBelow, nonce);
    }
    dropPieces(
      this.account,
      ({ subject, start, length }) =>
        subject === batch.stream && start >= batch.firstIndex && start + length <= endOf(batch),
    );
  }

  /** Each batch that waits costs time with each message, so only the lowest nonces may. */
  awaitLeaves(stream: Hex, first: number, leaves: Buffer[]): void {
    const waiting = this.account.versions.filter((version) => version.batch?.storedAt === null);
    for (const version of waiting.slice(this.situation.settings.window))
      forget(this.account, version);
    this.touched.add(stream);
    this.takeLeaves(stream, first, leaves);
  }

  /** Whether a piece is the very next thing that the account waits for. */
  private isAwaited({ subject, start, length, nonce, total }: Piece): boolean {
    const awaited = storedNonce(this.account);
    const batch = latestAt(this.account, awaited)?.batch;
    if (nonce === null ? subject !== batch?.stream : nonce > awaited) return false;
    const [from, to] = nonce === null && batch ? [batch.firstIndex, endOf(batch)] : [0, total ?? 0];
    const { reach } = runOf(this.account, subject, from, to);
    return start <= reach && start + length > reach;
  }

  private keep(piece: Piece): void {
    const { account } = this;
    const nonce = piece.nonce ?? 0;
    const old = account.pieces.find((p) => p.start === piece.start && p.subject === piece.subject);
    if (old && old.length >= piece.length) return;
    const room = MAX_PIECES - account.pieces.length;
    if (room <= -MAX_PIECES || (room <= 0 && !this.isAwaited(piece))) {
      this.admission.overLimit(nonce, "too many pieces wait for the rest of their transactions");
    } else if (this.admission.spend(nonce, piece.bytes?.length ?? 0)) {
      if (old) dropPieces(account, (other) => other === old);
      account.pieces.push(piece);
      this.touched.add(piece.subject);
    }
  }

  /** Leaves may come before their commit, since each message may take its own way here. */
  takeLeaves(stream: Hex, start: number, leaves: Buffer[]): void {
    const { account } = this;
    const { length } = leaves;
    const end = start + length;
    if (length === 0 || (stream === account.stream && end <= account.journalFirst)) return;
    const around = account.batches.filter(
      (batch) => batch.firstIndex <= start && end <= endOf(batch) && batch.stream === stream,
    );
    if (around.length > 0 && around.every((batch) => batch.storedAt !== null)) return;
    const [device, bytes] = [account.address, packLeaves(leaves)];
    this.keep({ device, subject: stream, start, length, stream, nonce: null, total: null, bytes });
  }

  takeCall({ stream, nonce, hash, size, offset, bytes }: Call): void {
    const { account } = this;
    const held = heldVersion(account, { nonce, hash });
    if (held) {
      makeLatest(account, held, this.situation.now);
      return;
    }
    // One call at a time for each nonce, so that `resume` can only mean one thing.
    dropPieces(account, (piece) => {
      const sameCall = piece.nonce === nonce && piece.total === size && piece.stream === stream;
      return piece.subject === hash ? !sameCall : piece.nonce === nonce;
    });
    const [device, length] = [account.address, bytes.length];
    this.keep({ device, subject: hash, start: offset, length, stream, nonce, total: size, bytes });
  }

  async join(work: Work): Promise<void> {
    const { account } = this;
    const awaited = account.versions.filter(
      ({ batch }) => batch?.storedAt === null && this.touched.has(batch.stream),
    );
    for (const batch of new Set(awaited.map((version) => version.batch))) {
      if (batch?.storedAt === null) await this.joinLeaves(work, batch);
    }
    const calls = account.pieces.filter(
      (piece) => piece.start === 0 && this.touched.has(piece.subject),
    );
    for (const head of calls) await this.joinCall(work, head);
  }

  private async joinLeaves(work: Work, batch: Batch): Promise<void> {
    const { account } = this;
    const [first, end] = [batch.firstIndex, endOf(batch)];
    const { pieces, reach } = runOf(account, batch.stream, first, end);
    if (reach < end) return;
    const leaves: Buffer[] = [];
    for (const [i, bytes] of (await work.bytesOf(pieces)).entries()) {
      const { start } = pieces[i] as Piece;
      leaves.push(...unpackLeaves(bytes).slice(first + leaves.length - start, end - start));
    }

    const rivals = variantsAt(account, batch).filter((other) => other.storedAt === null);
    const match = rivals.find((other) => endOf(other) === end && matchesRoot(other, leaves));
    if (match) this.fill(match, leaves);
    if (match === batch) return;
    for (const version of account.versions.filter(({ batch: own }) => own === batch)) {
      if (!match) this.admission.refuse(wrongRoot(version.nonce));
      forget(account, version);
    }
    dropPieces(
      account,
      (p) => p.subject === batch.stream && p.start < end && p.start + p.length > first,
    );
  }

  private async joinCall(
    work: Work,
    { subject: hash, stream, nonce, total }: Piece,
  ): Promise<void> {
    const { account } = this;
    if (nonce === null || total === null) return;
    const { pieces, reach } = runOf(account, hash, 0, total);
    if (reach < total) return;
    const raw = Buffer.alloc(total);
    for (const [i, bytes] of (await work.bytesOf(pieces)).entries()) {
      raw.set(bytes, pieces[i]?.start);
    }
    dropPieces(account, (piece) => piece.subject === hash);

    const tx = refusingMalformed(nonce, () => decodeTransaction(raw));
    if ("reason" in tx) {
      this.admission.refuse(tx);
      return;
    }
    const fault =
      tx.hash === hash && tx.nonce === BigInt(nonce)
        ? checkSigned(tx, account.address, this.situation.chain.chainId)
        : refusal(nonce, Reason.malformed, "the pieces do not make the call that they name");
    if (fault) {
      this.admission.refuse(fault);
    } else if (this.admission.admit(nonce, stream)) {
      holdVersion(account, { raw, tx, stream }, this.situation.now);
      this.completed++;
    }
  }
}
