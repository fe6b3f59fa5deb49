import type { Account } from "./account.js";
import type { ChainState, Context } from "./context.js";
import type { Settings } from "./settings.js";

/* What the relay does about a wall clock that is wrong, or that steps. */

/** An audit allows a time five minutes outside its blocks. */
export const CLOCK_TOLERANCE_MS = 4 * 60_000;
/** The longest that a wait grows to. */
export const MAX_BACKOFF_MS = 300_000;
/** How far the clocks of relays that share a database may differ. */
const SKEW_MS = 5000;

/** Whether the chain shows that `now` cannot be the time. */
export function contradictsClock(chain: ChainState, now: number): boolean {
  const jumpedAhead = chain.fault === null && now > chain.staleAt;
  return (
    now < chain.headTime - CLOCK_TOLERANCE_MS || chain.clockLead > CLOCK_TOLERANCE_MS || jumpedAhead
  );
}

/** Nothing is put off until after this, so a later deadline shows that the clock stepped back. */
export function horizonOf(now: number, { resendMs, retryMs }: Settings): number {
  return now + Math.max(MAX_BACKOFF_MS, resendMs, retryMs) + 2 * SKEW_MS;
}

/** Brings back to the present each of an account's times that a step of the clock left ahead. */
export function undoClockStep({ sender, device }: Account, { now, settings }: Context): void {
  const [latest, horizon] = [now + SKEW_MS, horizonOf(now, settings)];
  if (sender.sentAt > latest) sender.sentAt = now;
  if ((sender.probedAt ?? 0) > latest) sender.probedAt = now;
  if ((sender.waitingSince ?? 0) > latest) sender.waitingSince = now;
  if ((sender.refusedAt ?? 0) > latest) sender.refusedAt = now;
  if (sender.lookupAt > horizon) sender.lookupAt = now;
  if (sender.estimateAt > horizon) sender.estimateAt = now;
  sender.attempts.forEach((attempt, i) => {
    if (attempt.storedAt <= latest) return;
    // The order of the attempts at a nonce is that of their times.
    const before = sender.attempts[i - 1];
    attempt.storedAt = before?.nonce === attempt.nonce ? Math.max(now, before.storedAt + 1) : now;
  });
  if (!device) return;
  if ((device.lastContact ?? 0) > latest) device.lastContact = now;
  if ((device.holeScanAt ?? 0) > horizon) device.holeScanAt = now;
  if (device.quotaAt > latest) device.quotaAt = 0;
}
