import { type Command, Option } from "commander";
import { UserError } from "../../common/errors.js";
import * as parse from "../../common/parse.js";
import type { Range, Window } from "../../evidence/final-batch.js";

const timeOption = (flags: string, help: string): Option =>
  new Option(flags, help)
    .argParser((text) => Date.parse(parse.time(text)))
    .conflicts(["stream", "from", "to"]);

export const addRangeOptions = (command: Command): Command =>
  command
    .option("--stream <id>", "this stream alone", parse.hex(8))
    .option("--from <index>", "the first index", parse.integer())
    .option("--to <index>", "the last index", parse.integer())
    .addOption(timeOption("--since <time>", "the start of a window, such as 2027-03-30T08:00Z"))
    .addOption(timeOption("--until <time>", "its end"));

export function rangeOf({ stream, from, to, since, until }: Range & Window): Range {
  if ((since ?? 0) > (until ?? Infinity)) throw new UserError("--since is past --until");
  if ((from ?? 0) > (to ?? Infinity)) throw new UserError("--from is past --to");
  return { stream, from, to };
}
