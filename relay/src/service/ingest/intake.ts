import { type Account, variantsAt } from "../../domain/account.js";
import { Admission } from "../../domain/admission.js";
import { contractOf } from "../../domain/fees.js";
import { type CheckedCommit, type Request, refusal } from "../../domain/inspect.js";
import { dropPieces } from "../../domain/pieces.js";
import type { Situation } from "../../domain/settings.js";
import { requestSurvey } from "../../domain/settle.js";
import {
  addBatch,
  findBatch,
  forget,
  heldVersion,
  holdVersion,
  isWhole,
  makeLatest,
  placeOf,
  versionsAt,
} from "../../domain/versions.js";
import type { Hex } from "../../protocol/bytes.js";
import { Reason } from "../../protocol/codes.js";
import type { Poll } from "../../protocol/uplink.js";
import type { Work } from "../../store/work.js";
import { Assembly, matchesRoot, wrongRoot } from "./assembly.js";

const MAX_VARIANTS = 8;
/** What a change of stream costs against the allowance: each leaves a row for good. */
const STREAM_BYTES = 4096;

/** Takes one device's messages into its account. */
export class Intake {
  readonly admission: Admission;
  readonly assembly: Assembly;
  /** The last poll, and why it cannot be served, if so. */
  poll: Poll | undefined;
  barred: number = Reason.none;
  private readonly left: Pick<Poll, "stream" | "first" | "end">[] = [];

  constructor(
    private readonly account: Account,
    private readonly situation: Situation,
  ) {
    this.admission = new Admission(account, situation);
    this.assembly = new Assembly(account, situation, this.admission);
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
        this.assembly.takeLeaves(request.stream, request.first, request.leaves);
        break;
      case "call":
        this.assembly.takeCall(request);
        break;
      case "refused":
        this.admission.refuse(request);
    }
  }

  private takePoll(poll: Poll): void {
    const { account } = this;
    const { chain } = this.situation;
    this.poll = poll;
    this.barred = Reason.none;
    const failedBefore = account.sweepGas === 0 && poll.state !== account.state;
    if (failedBefore || poll.policyVersion !== account.policyVersion) account.sweepGas = null;
    account.state = poll.state;
    account.policyVersion = poll.policyVersion;
    if (poll.chainId !== chain.chainId) {
      this.barred = Reason.wrongChain;
      this.admission.refuse(refusal(0, this.barred, `this relay serves chain ${chain.chainId}`));
    } else if (!contractOf(chain, poll.contract)) {
      this.barred = Reason.wrongContract;
      this.admission.refuse(
        refusal(0, this.barred, `this relay does not know contract ${poll.contract}`),
      );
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
      if (!this.admission.spend(0, STREAM_BYTES)) return false;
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

  private takeCommit({ raw, tx, commitment, leaves }: CheckedCommit): void {
    const { account } = this;
    const { stream, first, count } = commitment;
    const nonce = Number(tx.nonce);
    if (!contractOf(this.situation.chain, tx.to ?? null)) {
      this.admission.refuse(
        refusal(nonce, Reason.wrongContract, `this relay does not know contract ${tx.to}`),
      );
      return;
    }
    const variants = variantsAt(account, placeOf(commitment));
    let batch = findBatch(variants, commitment);
    const completes = leaves.length === count && (batch?.storedAt ?? null) === null;
    const held = heldVersion(account, { nonce, hash: tx.hash });
    if (!batch && variants.length >= MAX_VARIANTS) {
      this.admission.overLimit(nonce, "too many roots for one batch");
      return;
    }
    const size = completes
      ? leaves.reduce((sum, leaf) => sum + leaf.length, raw.length)
      : raw.length;
    if ((!held || completes) && !this.admission.spend(nonce, size)) return;
    if (completes && !matchesRoot(commitment, leaves)) {
      this.admission.refuse(wrongRoot(nonce));
      return;
    }
    if (!held && !this.admission.admit(nonce, stream)) return;

    batch ??= addBatch(account, commitment, variants);
    if (held) makeLatest(account, held, this.situation.now);
    else holdVersion(account, { raw, tx, stream, batch }, this.situation.now);
    // The device sends what it has now. A rival that waits for other leaves would wait for ever.
    for (const rival of versionsAt(account, nonce)) {
      const stranded = rival.stream === stream && rival.batch !== batch && !isWhole(rival);
      if (stranded) forget(account, rival);
    }
    if (completes) this.assembly.fill(batch, leaves);
    else if (batch.storedAt === null) this.assembly.awaitLeaves(stream, first, leaves);
  }

  /** Whether `finish` has anything to do. Mostly it has not, and an await costs more than this. */
  get unfinished(): boolean {
    return this.assembly.touched.size > 0 || this.left.length > 0;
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
    await this.assembly.join(work);
  }
}
