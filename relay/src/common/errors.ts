import { getSystemErrorMap } from "node:util";

/** A fault in what the user gave us or asked for. The command line prints it with no stack. */
export class UserError extends Error {
  override readonly name = "UserError";
}

/** The sentence that best says what went wrong, without ethers' dump of the request. */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  const fromEthers = error as { shortMessage?: string; error?: { message?: string } };
  return fromEthers.error?.message ?? fromEthers.shortMessage ?? error.message;
}

/** Words a failed system call on a user's file. Any other error passes through. */
export function fileError(path: string, cause: unknown): unknown {
  const { errno } = cause as NodeJS.ErrnoException;
  const text = errno === undefined ? undefined : getSystemErrorMap().get(errno)?.[1];
  return text ? new UserError(`${path}: ${text}`, { cause }) : cause;
}
