import type { Hex } from "../protocol/bytes.js";
import { Reason } from "../protocol/codes.js";
import { isReading, packLeaves, unpackLeaves } from "../protocol/leaves.js";
import { decodeTransaction } from "../protocol/transaction.js";
import type { Call, Poll } from "../protocol/uplink.js";
import { type Account, type Batch, type Piece, variantsAt } from "../store/account.js";
import type { Work } from "../store/ledger.js";
import { storedNonce } from "./answers.js";
import { contractOf } from "./fees.js";
import {
  type CheckedCommit,
  checkSigned,
  matchesRoot,
  type Refusal,
  type Request,
  refusal,
  refusingMalformed,
  wrongRoot,
} from "./inspect.js";
import { dropPieces, runOf } from "./pieces.js";
import { DAY_MS, type Situation } from "./settings.js";
import { requestSurvey } from "./settle.js";
import {
  addBatch,
  endOf,
  findBatch,
  forget,
  holdVersion,
  isWhole,
  latestAt,
  placeOf,
  versionsAt,
  versionsFrom,
} from "./versions.js";

/** What a row costs against the allowance, besides its payload. */
const ROW_BYTES = 256;
const VERSIONS_PER_STREAM = 8;
const VERSIONS_PER_NONCE = 24;
const MAX_VARIANTS = 16;
/** Enough for one batch of the largest leaves. */
const MAX_PIECES = 4096;

export function noteRefusal(account: Account, reason: number, text: string, now: number): void {
  account.refusedAt = now;
  account.refusedReason = reason;
  account.refusedText = text;
}

/** Takes one device's messages into its account. */
export class Intake {
  readonly refusals: Refusal[] = [];
  /** The last poll, and why it cannot be served, if so. */
  poll: Poll | undefined;
  barred: number = Reason.none;
  /** How many transactions became whole. */
  stored = 0;
  private readonly left: Pick<Poll, "stream" | "first" | "end">[] = [];

  constructor(
    private readonly account: Account,
    private readonly situation: Situation,
  ) {
    account.lastContact = situation.now;
  }

  take(request: Request): void {
    switch (request.type) {
      case "poll":
        this.takePoll(request);
        break;
      case "commit":
        this.takeCommit(request);
        break;
      case "leaves":
        this.takeLeaves(request.stream, request.first, request.leaves);
        break;
      case "call":
        this.takeCall(request);
        break;
      case "refused":
        this.refuse(request);
    }
  }

  private refuse(why: Refusal): false {
    noteRefusal(this.account, why.reason, why.text, this.situation.now);
    if (!this.refusals.some(({ reason }) => reason === why.reason)) this.refusals.push(why);
    return false;
  }

  private overLimit(nonce: number, text: string): false {
    return this.refuse(refusal(nonce, Reason.overLimit, text));
  }

  /** The allowance holds a day's bytes, and refills evenly. */
  private spend(nonce: number, bytes: number): boolean {
    const { now, settings } = this.situation;
    const cost = Math.ceil(((bytes + ROW_BYTES) * DAY_MS) / settings.bytesPerDay);
    const quotaAt = Math.max(this.account.quotaAt, now - DAY_MS) + cost;
    if (quotaAt > now) return this.overLimit(nonce, `over ${settings.bytesPerDay} bytes a day`);
    this.account.quotaAt = quotaAt;
    return true;
  }

  private takePoll(poll: Poll): void {
    const { account } = this;
    const { chain } = this.situation;
    this.poll = poll;
    this.barred = Reason.none;
    account.state = poll.state;
    account.policyVersion = poll.policyVersion;
    if (poll.chainId !== chain.chainId) {
      this.barred = Reason.wrongChain;
      this.refuse(refusal(0, this.barred, `this relay serves chain ${chain.chainId}`));
    } else if (!contractOf(chain, poll.contract)) {
      this.barred = Reason.wrongContract;
      this.refuse(refusal(0, this.barred, `this relay does not know contract ${poll.contract}`));
    } else if (poll.stream !== account.stream && !this.changeStream(poll.stream)) {
      this.barred = Reason.overLimit;
    }
    if (this.barred || account.hold !== Reason.noFunds) account.hold = this.barred;
    if (this.barred) return;

    account.contract = poll.contract;
    account.oldestNonce = poll.oldest;
    account.journalFirst = poll.first;
    account.journalEnd = poll.end;
    if (poll.first > account.provenEnd) {
      account.provenEnd = poll.first;
      requestSurvey(account, this.situation);
    }
    dropPieces(account, ({ stream, nonce, start, length }) => {
      if (stream !== poll.stream) return true;
      return nonce === null ? start + length <= poll.first : nonce < poll.oldest;
    });
  }

  private changeStream(stream: Hex): boolean {
    const { account } = this;
    if (account.stream !== null) {
      if (!this.spend(0, 16 * ROW_BYTES)) return false;
      this.left.push({
        stream: account.stream,
        first: account.journalFirst,
        end: account.journalEnd,
      });
      requestSurvey(account, this.situation);
    }
    for (const version of [...account.versions]) {
      if (version.raw && version.stream !== stream && !isWhole(version)) forget(account, version);
    }
    account.stream = stream;
    account.provenEnd = 0;
    account.sweepGas = null;
    return true;
  }

  /** Whether there is room for one more transaction at this nonce. */
  private admit(nonce: number, stream: Hex): boolean {
    const { account } = this;
    const { window, backlog } = this.situation.settings;
    if (account.probedAt !== null && nonce >= account.included + window) {
      return this.overLimit(nonce, `more than ${window} nonces ahead of the chain`);
    }
    // One that fills a gap is always welcome: it may be all that keeps the backlog from draining.
    const fillsGap = nonce <= (account.versions.at(-1)?.nonce ?? -1);
    const full = !fillsGap && versionsFrom(account, account.finalNonce).length >= backlog;
    if (full || account.versions.length >= 2 * backlog + window * VERSIONS_PER_NONCE) {
      return this.overLimit(nonce, `more than ${backlog} transactions are not final`);
    }
    const rivals = versionsAt(account, nonce);
    const own = rivals.filter((version) => version.stream === stream);
    if (own.length >= VERSIONS_PER_STREAM) {
      // If the cheapest is mined after all, the relay will learn of it from the block.
      forget(
        account,
        own.reduce((a, b) => (b.fee < a.fee ? b : a)),
      );
    } else if (rivals.length >= VERSIONS_PER_NONCE) {
      return this.overLimit(nonce, "too many transactions for one nonce");
    }
    return true;
  }

  private fill(batch: Batch, leaves: readonly Buffer[]): void {
    batch.leaves = packLeaves(leaves);
    batch.size = batch.leaves.length;
    batch.readings = leaves.filter(isReading).length;
    batch.storedAt = this.situation.now;
    this.stored++;
    for (const { nonce } of this.account.versions.filter((version) => version.batch === batch)) {
      this.account.sentBelow = Math.min(this.account.sentBelow, nonce);
    }
    dropPieces(
      this.account,
      ({ subject, start, length }) =>
        subject === batch.stream && start >= batch.firstIndex && start + length <= endOf(batch),
    );
  }

  private takeCommit({ raw, tx, commitment, leaves }: CheckedCommit): void {
    const { account } = this;
    const { stream, first, count } = commitment;
    const nonce = Number(tx.nonce);
    if (!contractOf(this.situation.chain, tx.to ?? null)) {
      this.refuse(
        refusal(nonce, Reason.wrongContract, `this relay does not know contract ${tx.to}`),
      );
      return;
    }
    let batch = findBatch(account, commitment);
    const completes = leaves.length === count && (batch?.storedAt ?? null) === null;
    const held = versionsAt(account, nonce).find((v) => v.hash === tx.hash && v.raw);
    if (!batch && variantsAt(account, placeOf(commitment)).length >= MAX_VARIANTS) {
      this.overLimit(nonce, "too many roots for one batch");
      return;
    }
    const size = completes
      ? leaves.reduce((sum, leaf) => sum + leaf.length, raw.length)
      : raw.length;
    if (!held && !this.admit(nonce, stream)) return;
    if ((!held || completes) && !this.spend(nonce, size)) return;

    batch ??= addBatch(account, commitment);
    if (!held) holdVersion(account, { raw, tx, stream, batch }, this.situation.now);
    // The device sends what it has now. A rival that waits for other leaves would wait for ever.
    for (const rival of versionsAt(account, nonce)) {
      const stranded = rival.stream === stream && rival.batch !== batch && !isWhole(rival);
      if (stranded && rival.fee <= tx.fee) forget(account, rival);
    }
    if (completes) this.fill(batch, leaves);
    else if (batch.storedAt === null) this.takeLeaves(stream, first, leaves);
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
      this.overLimit(nonce, "too many pieces wait for the rest of their transactions");
    } else if (this.spend(nonce, piece.bytes?.length ?? 0)) {
      if (old) dropPieces(account, (other) => other === old);
      account.pieces.push(piece);
    }
  }

  /** Leaves may come before their commit, since each message may take its own way here. */
  private takeLeaves(stream: Hex, start: number, leaves: Buffer[]): void {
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

  private takeCall({ stream, nonce, hash, size, offset, bytes }: Call): void {
    const { account } = this;
    if (versionsAt(account, nonce).some((version) => version.hash === hash && version.raw)) return;
    // One call at a time for each nonce, so that `resume` can only mean one thing.
    dropPieces(account, (piece) => {
      const sameCall = piece.nonce === nonce && piece.total === size && piece.stream === stream;
      return piece.subject === hash ? !sameCall : piece.nonce === nonce;
    });
    const [device, length] = [account.address, bytes.length];
    this.keep({ device, subject: hash, start: offset, length, stream, nonce, total: size, bytes });
  }

  /** Whether `finish` has anything to do. Mostly it has not, and an await costs more than this. */
  get unfinished(): boolean {
    return this.account.pieces.length > 0 || this.left.length > 0;
  }

  /** The part that needs the database: puts together whatever now has all its pieces. */
  async finish(work: Work): Promise<void> {
    const { account } = this;
    for (const { stream, first, end } of this.left) {
      const extent = { journal_first: first, journal_end: end };
      await work.session.db
        .insertInto("streams")
        .values({ device: account.address, stream, ...extent })
        .onConflict((conflict) =>
          conflict
            .columns(["device", "stream"])
            .doUpdateSet(extent)
            .where("streams.journal_end", "<=", end),
        )
        .execute();
    }
    const awaited = new Set(account.versions.map((version) => version.batch));
    for (const batch of awaited) if (batch?.storedAt === null) await this.joinLeaves(work, batch);
    const heads = account.pieces.filter((piece) => piece.nonce !== null && piece.start === 0);
    for (const head of heads) await this.joinCall(work, head);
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
      if (!match) this.refuse(wrongRoot(version.nonce));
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
      this.refuse(tx);
      return;
    }
    const fault =
      tx.hash === hash && tx.nonce === BigInt(nonce)
        ? checkSigned(tx, account.address, this.situation.chain.chainId)
        : refusal(nonce, Reason.malformed, "the pieces do not make the call that they name");
    if (fault) {
      this.refuse(fault);
    } else if (this.admit(nonce, stream)) {
      holdVersion(account, { raw, tx, stream }, this.situation.now);
      this.stored++;
    }
  }
}
