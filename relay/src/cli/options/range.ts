import type { Command } from "commander";
import { UserError } from "../../common/errors.js";
import * as parse from "../../common/parse.js";
import type { Range } from "../../evidence/final-batch.js";

export const addRangeOptions = (command: Command): Command =>
  command
    .option("--stream <id>", "this stream alone", parse.hex(8))
    .option("--from <index>", "the first index", parse.integer())
    .option("--to <index>", "the last index", parse.integer());

export function rangeOf({ stream, from, to }: Range): Range {
  if ((from ?? 0) > (to ?? Infinity)) throw new UserError("--from is past --to");
  return { stream, from, to };
}
