import {
  type Batch,
  endOf,
  leavesUnderRoot,
  storeLeaves,
  variantsAt,
} from "../../domain/batch/batch.js";
import type { Context } from "../../domain/context.js";
import { storedNonce } from "../../domain/device/commits.js";
import type { Device } from "../../domain/device/device.js";
import {
  checkSigned,
  type Refusal,
  refusal,
  refusingMalformed,
} from "../../domain/device/inspect.js";
import type { Limiter } from "../../domain/device/limiter.js";
import { dropPieces, type Piece, runOf } from "../../domain/device/pieces.js";
import { awaitedAt, awaitsSignedLeaves, storedIndex } from "../../domain/device/signed.js";
import {
  forget,
  heldAttempt,
  holdAttempt,
  latestAt,
  makeLatest,
} from "../../domain/sender/attempts.js";
import type { Hex } from "../../protocol/bytes.js";
import { Reason } from "../../protocol/codes.js";
import { packLeaves, unpackLeaves } from "../../protocol/leaves.js";
import { decodeTransaction } from "../../protocol/transaction.js";
import type { Call } from "../../protocol/uplink.js";
import type { UnitOfWork } from "../../store/unit-of-work.js";

/** Enough for one batch of the largest leaves. */
const MAX_PIECES = 4096;

/** For a signed batch, its first index stands for the nonce. */
export const wrongRoot = (nonce: number): Refusal =>
  refusal(nonce, Reason.wrongRoot, "the leaves do not match the root");

/** Keeps the pieces of one device's batches and calls, and puts them together. */
export class Reassembler {
  /** How many batches and calls became whole. */
  completed = 0;
  /** Streams and calls that may now have all their pieces. */
  readonly touched = new Set<Hex>();

  constructor(
    private readonly device: Device,
    private readonly context: Context,
    private readonly limiter: Limiter,
  ) {}

  fill(batch: Batch, leaves: readonly Buffer[]): void {
    const { sender } = this.device;
    storeLeaves(batch, leaves, this.context.now);
    this.completed++;
    for (const { nonce } of sender.attempts.filter(({ payload }) => payload === batch)) {
      sender.sentBelow = Math.min(sender.sentBelow, nonce);
    }
    dropPieces(
      this.device,
      ({ subject, start, length }) =>
        subject === batch.stream && start >= batch.firstIndex && start + length <= endOf(batch),
    );
  }

  /** Each batch that waits costs time with each message, so only the lowest nonces may. */
  awaitLeaves(stream: Hex, first: number, leaves: Buffer[]): void {
    const { sender } = this.device;
    const waiting = sender.attempts.filter(({ payload }) => payload?.storedAt === null);
    for (const attempt of waiting.slice(this.context.settings.window)) forget(sender, attempt);
    this.touched.add(stream);
    this.takeLeaves(stream, first, leaves);
  }

  /** Whether a piece is the very next thing that the device waits for. */
  private isAwaited({ subject, start, length, nonce, total }: Piece): boolean {
    const { device } = this;
    const awaited = storedNonce(device);
    const batch =
      awaitedAt(device, storedIndex(device)) ?? latestAt(device.sender, awaited)?.payload;
    if (nonce === null ? subject !== batch?.stream : nonce > awaited) return false;
    const [from, to] = nonce === null && batch ? [batch.firstIndex, endOf(batch)] : [0, total ?? 0];
    const { reach } = runOf(this.device, subject, from, to);
    return start <= reach && start + length > reach;
  }

  private keep(piece: Piece): void {
    const { device } = this;
    const nonce = piece.nonce ?? 0;
    const old = device.pieces.find((p) => p.start === piece.start && p.subject === piece.subject);
    if (old && old.length >= piece.length) return;
    const room = MAX_PIECES - device.pieces.length;
    if (room <= -MAX_PIECES || (room <= 0 && !this.isAwaited(piece))) {
      this.limiter.overLimit(nonce, "too many pieces wait for the rest of their transactions");
    } else if (this.limiter.spend(nonce, piece.bytes?.length ?? 0)) {
      if (old) dropPieces(device, (other) => other === old);
      device.pieces.push(piece);
      this.touched.add(piece.subject);
    }
  }

  /** Leaves may come before their commit, since each message may take its own way here. */
  takeLeaves(stream: Hex, start: number, leaves: Buffer[]): void {
    const { device } = this;
    const { length } = leaves;
    const end = start + length;
    if (length === 0 || (stream === device.stream && end <= device.journalFirst)) return;
    const around = device.batches.filter(
      (batch) => batch.firstIndex <= start && end <= endOf(batch) && batch.stream === stream,
    );
    if (around.length > 0 && around.every((batch) => batch.storedAt !== null)) return;
    const bytes = packLeaves(leaves);
    const part = { subject: stream, start, length, bytes };
    this.keep({ device: device.sender.address, ...part, stream, nonce: null, total: null });
  }

  takeCall({ stream, nonce, hash, size, offset, bytes }: Call): void {
    const { device } = this;
    const held = heldAttempt(device.sender, { nonce, hash });
    if (held) {
      makeLatest(device.sender, held, this.context.now);
      return;
    }
    // One call at a time for each nonce, so that `resume` can only mean one thing.
    dropPieces(device, (piece) => {
      const sameCall = piece.nonce === nonce && piece.total === size && piece.stream === stream;
      return piece.subject === hash ? !sameCall : piece.nonce === nonce;
    });
    const part = { subject: hash, start: offset, length: bytes.length, bytes };
    this.keep({ device: device.sender.address, ...part, stream, nonce, total: size });
  }

  async join(work: UnitOfWork): Promise<void> {
    const { device } = this;
    const awaited = device.sender.attempts.filter(
      ({ payload }) => payload?.storedAt === null && this.touched.has(payload.stream),
    );
    const signed = device.batches.filter((batch) => awaitsSignedLeaves(device, batch));
    for (const batch of new Set([...awaited.map((attempt) => attempt.payload), ...signed])) {
      if (batch?.storedAt === null) await this.joinLeaves(work, batch);
    }
    const calls = device.pieces.filter(
      (piece) => piece.start === 0 && this.touched.has(piece.subject),
    );
    for (const head of calls) await this.joinCall(work, head);
  }

  private tryToFill(batch: Batch, sent: Buffer[]): boolean {
    if (batch.salted && !batch.seed) return false;
    const leaves = leavesUnderRoot(batch, batch.seed, sent);
    if (leaves) this.fill(batch, leaves);
    return leaves !== undefined;
  }

  private async joinLeaves(work: UnitOfWork, batch: Batch): Promise<void> {
    const { device } = this;
    const [first, end] = [batch.firstIndex, endOf(batch)];
    const { pieces, reach } = runOf(device, batch.stream, first, end);
    if (reach < end) return;
    const leaves: Buffer[] = [];
    for (const [i, bytes] of (await work.bytesOf(pieces)).entries()) {
      const { start } = pieces[i] as Piece;
      leaves.push(...unpackLeaves(bytes).slice(first + leaves.length - start, end - start));
    }

    const rivals = variantsAt(device.batches, batch).filter((other) => other.storedAt === null);
    const match = rivals.find((other) => endOf(other) === end && this.tryToFill(other, leaves));
    if (match === batch) return;
    for (const attempt of device.sender.attempts.filter(({ payload }) => payload === batch)) {
      if (!match) this.limiter.refuse(wrongRoot(attempt.nonce));
      forget(device.sender, attempt);
    }
    if (awaitsSignedLeaves(device, batch)) {
      if (!match && device.aggregator) this.limiter.refuse(wrongRoot(first));
      batch.seed = null;
    }
    dropPieces(
      device,
      (p) => p.subject === batch.stream && p.start < end && p.start + p.length > first,
    );
  }

  private async joinCall(work: UnitOfWork, head: Piece): Promise<void> {
    const { subject: hash, stream, nonce, total } = head;
    const { device } = this;
    if (nonce === null || total === null) return;
    const { pieces, reach } = runOf(device, hash, 0, total);
    if (reach < total) return;
    const raw = Buffer.alloc(total);
    for (const [i, bytes] of (await work.bytesOf(pieces)).entries()) {
      raw.set(bytes, pieces[i]?.start);
    }
    dropPieces(device, (piece) => piece.subject === hash);

    const tx = refusingMalformed(nonce, () => decodeTransaction(raw));
    if ("reason" in tx) {
      this.limiter.refuse(tx);
      return;
    }
    const fault =
      tx.hash === hash && tx.nonce === BigInt(nonce)
        ? checkSigned(tx, device.sender.address, this.context.chain.chainId)
        : refusal(nonce, Reason.malformed, "the pieces do not make the call that they name");
    if (fault) {
      this.limiter.refuse(fault);
    } else if (this.limiter.admit(nonce, stream)) {
      holdAttempt(device.sender, { raw, tx, stream }, this.context.now);
      this.completed++;
    }
  }
}
