// A device as docs/reviewers/protocol.md describes it, with its journal in memory.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { type Hex, NO_BYTES, toHex } from "../../../relay/src/protocol/bytes.js";
import { DeviceState, Reason } from "../../../relay/src/protocol/codes.js";
import {
  commitmentDigest,
  decodeCommitCall,
  encodeCommitCall,
} from "../../../relay/src/protocol/commitment.js";
import {
  type Downlink,
  type FinalBody,
  finalDigest,
  type Progress,
  type Resign,
} from "../../../relay/src/protocol/downlink.js";
import { HashId, keccak256Hex } from "../../../relay/src/protocol/hashes.js";
import { recoverAddress, type SigningKey, signingKey } from "../../../relay/src/protocol/keys.js";
import { encodeLeaf, LeafKind } from "../../../relay/src/protocol/leaves.js";
import { merkleRoot } from "../../../relay/src/protocol/merkle.js";
import { signTransaction } from "../../../relay/src/protocol/transaction.js";
import type { Uplink } from "../../../relay/src/protocol/uplink.js";
import { decodeDownlink, encodeUplink } from "./codec.js";

const WINDOW = 8;
const PIECE_BYTES = 720;

export interface Terms {
  chainId: bigint;
  contract: Hex;
  /** The address that signs `final`. */
  relay: Hex;
  aggregator?: Hex;
}

/** A batch or a call. */
export interface Job {
  to: Hex;
  value: bigint;
  data: Buffer;
  /** A call's guess. */
  gas?: bigint;
  batch?: { first: number; leaves: Buffer[] };
  signed?: { nonce: number; tip: bigint; fee: bigint; gas: bigint; raw: Buffer };
}

export const reading = (payload: Buffer, timeMs = Date.now()): Buffer =>
  encodeLeaf({ kind: LeafKind.reading, unixTime: true, timeMs, payload });

export class ModelDevice {
  readonly key: SigningKey;
  readonly address: Hex;
  stream = toHex(randomBytes(8));
  first = 0;
  end = 0;
  next = 0;
  finalNonce = 0;
  state: number = DeviceState.ready;
  policyVersion = 1;
  /** The most for one transaction's fees. */
  ceiling = 10n ** 18n;
  jobs: Job[] = [];
  progress: Progress | undefined;
  outcomes: FinalBody["outcomes"] = [];
  send: (payload: Buffer) => void = () => {};
  onMessage: (message: Downlink) => void = () => {};
  private tag = 0;

  constructor(
    public terms: Terms,
    readonly secret: Buffer = randomBytes(32),
  ) {
    this.key = signingKey(secret);
    this.address = this.key.address;
  }

  get idle(): boolean {
    return this.jobs.length === 0;
  }

  say(message: Uplink): void {
    this.send(encodeUplink(message));
  }

  commitData(first: number, leaves: Buffer[], hashId: HashId = HashId.sha256): Buffer {
    const root = toHex(merkleRoot(hashId, leaves));
    return encodeCommitCall({ hashId, stream: this.stream, first, count: leaves.length, root });
  }

  /** Seals a batch of made-up readings. */
  record(count = 1, size = 24, hashId?: HashId, kind: number = LeafKind.reading): Job {
    const leaves = Array.from({ length: count }, () => reading(randomBytes(size)));
    for (const leaf of leaves) leaf[0] |= kind;
    const first = this.end;
    this.end += count;
    const data = this.commitData(first, leaves, hashId);
    return this.add({ to: this.terms.contract, value: 0n, data, batch: { first, leaves } });
  }

  call(to: Hex, gas: bigint, data = NO_BYTES, value = 0n): Job {
    return this.add({ to, gas, data, value });
  }

  private add(job: Job): Job {
    this.jobs.push(job);
    if (job.batch && this.terms.aggregator && this.progress?.signed) this.handOver(job);
    this.signWaiting();
    return job;
  }

  /** A new journal under the same key. */
  erase(): void {
    this.stream = toHex(randomBytes(8));
    this.first = this.end = this.next = this.finalNonce = 0;
    this.jobs = [];
    this.progress = undefined;
  }

  poll(wantsClock = false): void {
    const { chainId, contract, relay, aggregator } = this.terms;
    const kind = aggregator && { relay: relay.slice(0, 10), aggregator };
    const { stream, next, first, end, state, policyVersion } = this;
    const fronts = [this.jobs.find((job) => job.batch), this.jobs.find((job) => !job.batch)];
    const oldest = Math.min(
      this.finalNonce,
      ...fronts.map((job) => job?.signed?.nonce ?? Infinity),
    );
    const position = { stream, oldest, next, first, end, state, wantsClock, policyVersion };
    this.say({ type: "poll", tag: ++this.tag, chainId, contract, ...position, ...kind });
  }

  /** The message that hands a batch to the aggregator, with its first leaves. */
  signedMessage({ data, batch }: Job, count = Infinity): Uplink {
    const { chainId, contract, aggregator } = this.terms;
    const [commitment, to] = [decodeCommitCall(data), { contract, aggregator: aggregator! }];
    const signature = this.key.sign(commitmentDigest(commitment, { chainId, ...to }));
    return { type: "signed", commitment, ...to, signature, leaves: batch!.leaves.slice(0, count) };
  }

  private handOver(job: Job, resume = 0): void {
    const { first, leaves } = job.batch!;
    const step = Math.floor(PIECE_BYTES / (leaves[0]!.length + 3)) || 1;
    if (resume === 0) this.say(this.signedMessage(job, step));
    for (let at = resume || step; at < leaves.length; at += step) {
      this.say({
        type: "leaves",
        stream: this.stream,
        first: first + at,
        leaves: leaves.slice(at, at + step),
      });
    }
  }

  sign(job: Job, { nonce, tip, fee, gas }: Omit<Resign, "type">): Buffer {
    const { to, value, data } = job;
    const type = this.progress?.transactionType ?? 2;
    const fields = { type, chainId: this.terms.chainId, tip, fee, gas, to, value, data };
    const raw = signTransaction(this.key, { ...fields, nonce: BigInt(nonce) });
    job.signed = { nonce, tip, fee, gas, raw };
    return raw;
  }

  transmit({ batch, signed }: Job, resume = 0): void {
    const { raw, nonce } = signed!;
    const { stream } = this;
    if (!batch) {
      const call = {
        type: "call",
        stream,
        nonce,
        hash: keccak256Hex(raw),
        size: raw.length,
      } as const;
      for (let offset = resume; offset < raw.length; offset += PIECE_BYTES) {
        this.say({ ...call, offset, bytes: raw.subarray(offset, offset + PIECE_BYTES) });
      }
      return;
    }
    const step = Math.floor(PIECE_BYTES / (batch.leaves[0]!.length + 3));
    if (resume === 0) this.say({ type: "commit", raw, leaves: batch.leaves.slice(0, step) });
    for (let at = resume || step; at < batch.leaves.length; at += step || 1) {
      const leaves = batch.leaves.slice(at, at + (step || 1));
      this.say({ type: "leaves", stream, first: batch.first + at, leaves });
    }
  }

  private signWaiting(): void {
    const { progress } = this;
    if (!progress?.gas || this.next < progress.included) return;
    for (const job of this.jobs) {
      if (job.signed || this.next >= progress.included + WINDOW) continue;
      if (job.batch && this.terms.aggregator) continue;
      if (job.batch) job.to = this.terms.contract;
      this.sign(job, { ...progress, nonce: this.next++, gas: job.gas ?? progress.gas });
      this.transmit(job);
    }
  }

  private takeProgress(progress: Progress): void {
    this.progress = progress;
    if (progress.tag !== 0 && progress.signed) {
      const { storedIndex, resumeLeaves } = progress.signed;
      for (const job of this.jobs.filter(({ batch }) => batch && batch.first >= storedIndex))
        this.handOver(job, job.batch!.first === storedIndex ? resumeLeaves : 0);
    }
    if (progress.tag !== 0 && progress.hold !== Reason.notEnrolled) {
      const missing = this.jobs.filter(({ signed }) => signed && signed.nonce >= progress.stored);
      for (const job of missing) {
        this.transmit(job, job.signed!.nonce === progress.stored ? progress.resume : 0);
      }
    }
    this.signWaiting();
  }

  private takeFinal(body: FinalBody, signature: Buffer): void {
    assert.equal(recoverAddress(finalDigest(this.address, body), signature), this.terms.relay);
    if (body.stream !== this.stream) return;
    if (body.first <= this.first) this.first = Math.max(this.first, body.end);
    this.finalNonce = Math.max(this.finalNonce, body.nonce);
    this.next = Math.max(this.next, body.nonce);
    this.jobs = this.jobs.filter((job) => {
      const ended = body.outcomes.find(({ nonce }) => nonce === job.signed?.nonce);
      if (ended) {
        this.outcomes.push(ended);
        job.signed = undefined;
      }
      return job.batch ? job.batch.first >= this.first : !ended;
    });
    this.signWaiting();
  }

  private takeResign(ask: Resign): void {
    const job = this.jobs.find(({ signed }) => signed?.nonce === ask.nonce);
    if (!job?.signed) return;
    const { tip, fee, gas } = job.signed;
    if (tip < ask.tip || fee < ask.fee || gas < ask.gas) {
      const allowed = ask.gas * ask.fee <= this.ceiling;
      this.state = allowed ? DeviceState.ready : DeviceState.overCeiling;
      if (!allowed) return;
      this.sign(job, ask);
    }
    if (job.batch) this.say({ type: "commit", raw: job.signed.raw, leaves: [] });
    else this.transmit(job);
  }

  receive(payload: Buffer): void {
    const message = decodeDownlink(payload)!;
    if (message.type === "progress") this.takeProgress(message);
    if (message.type === "final") this.takeFinal(message.body, message.signature);
    if (message.type === "resign") this.takeResign(message);
    this.onMessage(message);
  }
}
