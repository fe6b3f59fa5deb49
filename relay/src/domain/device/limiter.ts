import type { Hex } from "../../protocol/bytes.js";
import { Reason } from "../../protocol/codes.js";
import type { Context } from "../context.js";
import { attemptsAt, attemptsFrom, forget } from "../sender/attempts.js";
import { type Attempt, noteRefusal } from "../sender/sender.js";
import { DAY_MS } from "../settings.js";
import type { Device } from "./device.js";
import { type Refusal, refusal } from "./inspect.js";

/** What a row costs against the allowance, besides its payload. */
const ROW_BYTES = 256;
const ATTEMPTS_PER_STREAM = 8;
const ATTEMPTS_PER_NONCE = 24;
/** The most of one device's that are in memory at once. */
export const MAX_SIGNED_BATCHES = 8192;

/** One device's limits, and what it has been refused in this group of messages. */
export class Limiter {
  readonly refusals: Refusal[] = [];

  constructor(
    private readonly device: Device,
    private readonly context: Context,
  ) {}

  refuse(why: Refusal): false {
    noteRefusal(this.device.sender, why.reason, why.text, this.context.now);
    if (!this.refusals.some(({ reason }) => reason === why.reason)) this.refusals.push(why);
    return false;
  }

  overLimit(nonce: number, text: string): false {
    return this.refuse(refusal(nonce, Reason.overLimit, text));
  }

  /** The allowance holds a day's bytes, and refills evenly. */
  spend(nonce: number, bytes: number): boolean {
    const { now, settings } = this.context;
    const cost = Math.ceil(((bytes + ROW_BYTES) * DAY_MS) / settings.bytesPerDay);
    const quotaAt = Math.max(this.device.quotaAt, now - DAY_MS) + cost;
    if (quotaAt > now) return this.overLimit(nonce, `over ${settings.bytesPerDay} bytes a day`);
    this.device.quotaAt = quotaAt;
    return true;
  }

  /** Whether there is room for one more signed batch. One that fills a gap may be what the rest wait for. */
  admitSigned(first: number): boolean {
    const { batches } = this.device;
    const most = Math.min(this.context.settings.backlog, MAX_SIGNED_BATCHES / 2);
    if (batches.length < most) return true;
    if (batches.length < 2 * most && batches.some((batch) => batch.firstIndex > first)) return true;
    return this.overLimit(first, `more than ${most} batches are not final`);
  }

  /** Whether there is room for one more transaction at this nonce. */
  admit(nonce: number, stream: Hex): boolean {
    const { sender } = this.device;
    const { window, backlog } = this.context.settings;
    if (sender.probedAt !== null && nonce >= sender.included + window) {
      return this.overLimit(nonce, `more than ${window} nonces ahead of the chain`);
    }
    // One that fills a gap is always welcome: it may be all that keeps the backlog from draining.
    const fillsGap = nonce <= (sender.attempts.at(-1)?.nonce ?? -1);
    const full = !fillsGap && attemptsFrom(sender, sender.finalNonce).length >= backlog;
    if (full || sender.attempts.length >= 2 * backlog + window * ATTEMPTS_PER_NONCE) {
      return this.overLimit(nonce, `more than ${backlog} transactions are not final`);
    }
    const others = attemptsAt(sender, nonce);
    const own = others.filter((attempt) => attempt.stream === stream);
    if (own.length >= ATTEMPTS_PER_STREAM) {
      // If the oldest is mined after all, the relay will learn of it from the block.
      forget(sender, own[0] as Attempt);
    } else if (others.length >= ATTEMPTS_PER_NONCE) {
      return this.overLimit(nonce, "too many transactions for one nonce");
    }
    return true;
  }
}
