// What `etch verify` and `etch audit` share: exit status 1 means wrong evidence, and nothing else.
import type { Command } from "commander";
import { messageOf } from "../common/errors.js";
import { printable } from "../common/units.js";

export const EXIT_STATUS = {
  valid: 0,
  passed: 0,
  invalid: 1,
  failed: 1,
  "cannot check": 2,
} as const;

/** Wrong arguments check nothing either. */
export const withVerdictStatus = (command: Command): Command =>
  command.exitOverride(({ exitCode }) => process.exit(exitCode && EXIT_STATUS["cannot check"]));

export function sayCannotCheck(error: unknown, asJson = false): void {
  if (process.env.ETCH_DEBUG) console.error(error);
  const reason = messageOf(error);
  const json = { verdict: "cannot check", passed: false, reason };
  console.log(asJson ? JSON.stringify(json, null, 2) : `CANNOT CHECK: ${printable(reason)}`);
  process.exitCode = EXIT_STATUS["cannot check"];
}
