import { messageOf, UserError } from "../common/errors.js";

/** The third verdict: neither a pass nor a failure was shown. */
export class CannotCheckError extends UserError {
  readonly verdict = "cannot check";
}

/** Whatever stops a check says nothing of the evidence. */
export const cannotCheck = (cause: unknown): CannotCheckError =>
  cause instanceof CannotCheckError ? cause : new CannotCheckError(messageOf(cause), { cause });

/** Blocks and devices do not keep perfect time. */
export const CLOCK_SLACK_MS = 300_000;
