import {
  endOf,
  findBatch,
  isStored,
  leavesUnderRoot,
  newBatch,
  overlaps,
  placeOf,
  variantsAt,
} from "../../domain/batch/batch.js";
import type { Extent } from "../../domain/batch/holes.js";
import { aggregatorOf, type Context, contractOf, lacksNode } from "../../domain/context.js";
import { forgetCommits, holdCommit } from "../../domain/device/commits.js";
import { type Device, requestHoleScan } from "../../domain/device/device.js";
import { type CheckedCommit, type CheckedMessage, refusal } from "../../domain/device/inspect.js";
import { Limiter } from "../../domain/device/limiter.js";
import { dropPieces } from "../../domain/device/pieces.js";
import {
  awaitsSignedLeaves,
  contradictsRound,
  holdSignature,
  type QueuedCommitment,
  queueSigned,
} from "../../domain/device/signed.js";
import {
  attemptsAt,
  forget,
  heldAttempt,
  isComplete,
  makeLatest,
} from "../../domain/sender/attempts.js";
import type { Hex } from "../../protocol/bytes.js";
import { DeviceState, Reason } from "../../protocol/codes.js";
import { SIGNED_SIZE } from "../../protocol/round.js";
import type { Poll, Signed } from "../../protocol/uplink.js";
import { saveFormerStream } from "../../store/holes.js";
import type { UnitOfWork } from "../../store/unit-of-work.js";
import { Reassembler, wrongRoot } from "./reassembler.js";

const ROUND_TRIP_MS = 1000;

const MAX_VARIANTS = 8;
/** What a change of stream costs against the allowance: each leaves a row for good. */
const STREAM_BYTES = 4096;

const unknownContract = (nonce: number, contract?: Hex) =>
  refusal(nonce, Reason.wrongContract, `this relay does not know contract ${contract}`);

/** Applies one device's share of a group of messages. */
export class DeviceHandler {
  readonly limiter: Limiter;
  readonly reassembler: Reassembler;
  /** The last poll, and why it cannot be served, if so. */
  poll: Poll | undefined;
  barred: number = Reason.none;
  private readonly formerStreams: Extent[] = [];
  /** Polls that a link held up arrive together, and were all sent before any answer. */
  private mayHaveHeard: boolean;

  constructor(
    private readonly device: Device,
    private readonly context: Context,
    /** Takes the commitments that are ready for a round. */
    private readonly queue: QueuedCommitment[],
  ) {
    this.limiter = new Limiter(device, context);
    this.reassembler = new Reassembler(device, context, this.limiter);
    this.mayHaveHeard = context.now - (device.lastContact ?? 0) >= ROUND_TRIP_MS;
    device.lastContact = context.now;
  }

  take(message: CheckedMessage): void {
    switch (message.type) {
      case "poll":
        this.takePoll(message);
        break;
      case "commit":
        this.takeCommit(message);
        break;
      case "signed":
        this.takeSigned(message);
        break;
      case "leaves":
        this.reassembler.takeLeaves(message.stream, message.first, message.leaves);
        break;
      case "call":
        this.reassembler.takeCall(message);
        break;
      case "refused":
        this.limiter.refuse(message);
    }
  }

  /**
   * A device with an aggregator is syncing until its first answer. If it stays so, it has a call to
   * sign, and waits for the gas hint that comes once the node has given its transaction count.
   */
  private transacts({ aggregator, state, next, oldest }: Poll): boolean {
    if (!aggregator) return false;
    const staysSyncing = state === DeviceState.syncing && state === this.device.state;
    const waits = staysSyncing && !lacksNode(this.context);
    return waits || next > oldest;
  }

  private takePoll(poll: Poll): void {
    const { device } = this;
    const { chain } = this.context;
    this.poll = poll;
    this.barred = Reason.none;
    const failedBefore = device.sweepGas === 0 && poll.state !== device.state;
    if (failedBefore || poll.policyVersion !== device.policyVersion) device.sweepGas = null;
    // What was signed under the last policy, in a journal that may be gone, must not be left behind.
    if (device.aggregator)
      queueSigned(device, this.context, this.queue, poll.stream !== device.stream);
    device.transacts = this.transacts(poll) ? 1 : 0;
    device.state = poll.state;
    device.policyVersion = poll.policyVersion;
    device.relayPrefix = poll.relay ?? null;
    device.aggregator = poll.aggregator ?? null;
    if (poll.chainId !== chain.chainId) {
      this.barred = Reason.wrongChain;
      this.limiter.refuse(refusal(0, this.barred, `this relay serves chain ${chain.chainId}`));
    } else if (!contractOf(chain, poll.contract)) {
      this.barred = Reason.wrongContract;
      this.limiter.refuse(unknownContract(0, poll.contract));
    } else if (poll.stream !== device.stream && !this.changeStream(poll.stream)) {
      this.barred = Reason.overLimit;
    }
    if (this.barred || device.sender.hold !== Reason.noFunds) device.sender.hold = this.barred;
    if (this.barred) return;

    device.contract = poll.contract;
    device.sender.oldestNonce = poll.oldest;
    const isUnheeded = poll.first === device.journalFirst && poll.first < device.provenEnd;
    device.unheeded = isUnheeded ? device.unheeded + Number(this.mayHaveHeard) : 0;
    this.mayHaveHeard = false;
    device.journalFirst = poll.first;
    device.journalEnd = poll.end;
    if (poll.first > device.provenEnd) {
      device.provenEnd = poll.first;
      requestHoleScan(device, this.context);
    }
    // A device takes back the nonce of a commit whose batch a round has made final.
    forgetCommits(
      device,
      ({ nonce, blockNumber, payload }) =>
        nonce >= poll.next &&
        blockNumber === null &&
        payload?.stream === poll.stream &&
        payload.round !== null &&
        endOf(payload) <= poll.first,
    );
    dropPieces(device, ({ stream, nonce, start, length }) => {
      if (stream !== poll.stream) return true;
      return nonce === null ? start + length <= poll.first : nonce < poll.oldest;
    });
  }

  private changeStream(stream: Hex): boolean {
    const { device } = this;
    if (device.stream !== null) {
      if (!this.limiter.spend(0, STREAM_BYTES)) return false;
      this.formerStreams.push({
        stream: device.stream,
        first: device.journalFirst,
        end: device.journalEnd,
      });
      requestHoleScan(device, this.context);
    }
    forgetCommits(device, (c) => c.raw !== null && c.stream !== stream && !isComplete(c));
    device.stream = stream;
    device.provenEnd = 0;
    device.sweepGas = null;
    return true;
  }

  private takeCommit(commit: CheckedCommit): void {
    const { raw, tx, commitment, leaves, seed } = commit;
    const { device } = this;
    const { stream, first, count } = commitment;
    const nonce = Number(tx.nonce);
    if (!contractOf(this.context.chain, tx.to)) {
      this.limiter.refuse(unknownContract(nonce, tx.to));
      return;
    }
    const variants = variantsAt(device.batches, placeOf(commitment));
    let batch = findBatch(variants, commitment);
    const completes = leaves.length === count && (batch?.storedAt ?? null) === null;
    const held = heldAttempt(device.sender, { nonce, hash: tx.hash });
    if (!batch && variants.length >= MAX_VARIANTS) {
      this.limiter.overLimit(nonce, "too many roots for one batch");
      return;
    }
    if (contradictsRound(device, commitment)) {
      this.limiter.overLimit(nonce, "another version of these leaves is in a round");
      return;
    }
    const size = completes
      ? leaves.reduce((sum, leaf) => sum + leaf.length, raw.length)
      : raw.length;
    if ((!held || completes) && !this.limiter.spend(nonce, size)) return;
    const whole = completes ? leavesUnderRoot(commitment, seed, leaves) : undefined;
    if (completes && !whole) {
      this.limiter.refuse(wrongRoot(nonce));
      return;
    }
    if (!held && !this.limiter.admit(nonce, stream)) return;

    if (!batch) {
      batch = newBatch(device.sender.address, commitment, variants);
      device.batches.push(batch);
    }
    if (held) makeLatest(device.sender, held, this.context.now);
    else holdCommit(device, commit, batch, this.context.now);
    // The device sends what it has now. Another attempt that waits for other leaves would wait for ever.
    for (const other of attemptsAt(device.sender, nonce)) {
      const stranded = other.stream === stream && other.payload !== batch && !isComplete(other);
      if (stranded) forget(device.sender, other);
    }
    if (whole) {
      this.reassembler.fill(batch, whole);
    } else if (batch.storedAt === null) {
      batch.seed = seed;
      this.reassembler.awaitLeaves(stream, first, leaves);
    }
  }

  /** A refusal names the batch's first index where it would name a nonce. */
  private takeSigned(message: Signed): void {
    const { commitment, contract, aggregator, leaves, seed = null } = message;
    const { device, limiter } = this;
    const { stream, first, count } = commitment;
    // The poll that it followed is late or lost, and the answer to the next will bring it again.
    const isPolled =
      stream === device.stream && contract === device.contract && aggregator === device.aggregator;
    if (!isPolled || first < device.journalFirst) return;
    if (!aggregatorOf(this.context.chain, aggregator)) {
      limiter.refuse(
        refusal(first, Reason.wrongContract, `this relay is not aggregator ${aggregator}`),
      );
      return;
    }
    if (device.state === DeviceState.syncing) device.state = DeviceState.ready;

    const variants = variantsAt(device.batches, placeOf(commitment));
    const known = findBatch(variants, commitment);
    if (known && isStored(known)) {
      holdSignature(known, message);
      return;
    }
    if (!known && variants.length >= MAX_VARIANTS) {
      limiter.overLimit(first, "too many roots for one batch");
      return;
    }
    const size = leaves.reduce((sum, leaf) => sum + leaf.length, 2 * SIGNED_SIZE);
    if ((!known && !limiter.admitSigned(first)) || !limiter.spend(first, size)) return;
    const whole = leaves.length === count ? leavesUnderRoot(commitment, seed, leaves) : undefined;
    if (leaves.length === count && !whole) {
      limiter.refuse(wrongRoot(first));
      return;
    }

    const batch = known ?? newBatch(device.sender.address, commitment, variants);
    // The device sends what it has now. Another version that waits for other leaves would wait for ever.
    const waiting = device.batches.filter((b) => b !== batch && awaitsSignedLeaves(device, b));
    waiting
      .sort((a, b) => a.firstIndex - b.firstIndex)
      .forEach((other, i) => {
        if (overlaps(other, batch) || i >= this.context.settings.window) other.seed = null;
      });
    if (!known) device.batches.push(batch);
    holdSignature(batch, message);
    if (whole) {
      this.reassembler.fill(batch, whole);
    } else {
      batch.seed = seed ?? "";
      this.reassembler.awaitLeaves(stream, first, leaves);
    }
  }

  /** Whether `finish` has anything to do. Mostly it has not, and an await costs more than this. */
  get unfinished(): boolean {
    return this.reassembler.touched.size > 0 || this.formerStreams.length > 0;
  }

  /** The part that needs the database: puts together whatever now has all its pieces. */
  async finish(work: UnitOfWork): Promise<void> {
    for (const extent of this.formerStreams)
      await saveFormerStream(work.session, this.device.sender.address, extent);
    await this.reassembler.join(work);
  }
}
