import type { Hex } from "../protocol/bytes.js";
import { Reason } from "../protocol/codes.js";
import type { Account, Version } from "./account.js";
import { type Refusal, refusal } from "./inspect.js";
import { DAY_MS, type Situation } from "./settings.js";
import { forget, versionsAt, versionsFrom } from "./versions.js";

/** What a row costs against the allowance, besides its payload. */
const ROW_BYTES = 256;
const VERSIONS_PER_STREAM = 8;
const VERSIONS_PER_NONCE = 24;

export function noteRefusal(account: Account, reason: number, text: string, now: number): void {
  account.refusedAt = now;
  account.refusedReason = reason;
  account.refusedText = text;
}

/** One device's limits, and what it has been refused in this group of messages. */
export class Admission {
  readonly refusals: Refusal[] = [];

  constructor(
    private readonly account: Account,
    private readonly situation: Situation,
  ) {}

  refuse(why: Refusal): false {
    noteRefusal(this.account, why.reason, why.text, this.situation.now);
    if (!this.refusals.some(({ reason }) => reason === why.reason)) this.refusals.push(why);
    return false;
  }

  overLimit(nonce: number, text: string): false {
    return this.refuse(refusal(nonce, Reason.overLimit, text));
  }

  /** The allowance holds a day's bytes, and refills evenly. */
  spend(nonce: number, bytes: number): boolean {
    const { now, settings } = this.situation;
    const cost = Math.ceil(((bytes + ROW_BYTES) * DAY_MS) / settings.bytesPerDay);
    const quotaAt = Math.max(this.account.quotaAt, now - DAY_MS) + cost;
    if (quotaAt > now) return this.overLimit(nonce, `over ${settings.bytesPerDay} bytes a day`);
    this.account.quotaAt = quotaAt;
    return true;
  }

  /** Whether there is room for one more transaction at this nonce. */
  admit(nonce: number, stream: Hex): boolean {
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
      // If the oldest is mined after all, the relay will learn of it from the block.
      forget(account, own[0] as Version);
    } else if (rivals.length >= VERSIONS_PER_NONCE) {
      return this.overLimit(nonce, "too many transactions for one nonce");
    }
    return true;
  }
}
