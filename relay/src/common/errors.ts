/** A fault in what the user gave us or asked for. The command line prints it with no stack. */
export class UserError extends Error {
  override readonly name = "UserError";
}

/** The sentence that best says what went wrong, without ethers' dump of its arguments. */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return (error as { shortMessage?: string }).shortMessage ?? error.message;
}
