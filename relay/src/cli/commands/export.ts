import { type Command, Option } from "commander";
import { CSV_HEADER, exportRows } from "../../admin/csv.js";
import { CSV_OUTPUT, EXPORT_OUTPUT } from "../../admin/output-kinds.js";
import { UserError } from "../../common/errors.js";
import { writeOutput } from "../../common/output.js";
import * as parse from "../../common/parse.js";
import { plural } from "../../common/units.js";
import { closingLine, exportLines, openingLine } from "../../evidence/export.js";
import type { FinalBatch, Range } from "../../evidence/final-batch.js";
import type { Hex } from "../../protocol/bytes.js";
import { findChain } from "../../store/chain-state.js";
import { describeLoss, finalBatches, lostRanges } from "../../store/final-batches.js";
import type { Store } from "../../store/store.js";
import { addRangeOptions, rangeOf } from "../options/range.js";
import { addConfigOption, type StoreOptions, withStore } from "../options/store.js";

interface Options extends StoreOptions, Range {
  format?: "jsonl" | "csv";
  output?: string;
}

const wantsCsv = ({ format, output }: Options): boolean =>
  (format ?? output?.toLowerCase().split(".").at(-1)) === "csv";

const countOutside = ({ first, count }: FinalBatch, { from = 0, to = Infinity }: Range): number =>
  Math.max(0, from - first) + Math.max(0, first + count - 1 - to);

async function* render(store: Store, device: Hex, options: Options): AsyncGenerator<string> {
  const isCsv = wantsCsv(options);
  const range = rangeOf(options);
  let count = 0;
  let exposed = 0;
  const toBlock = (await findChain(store))?.finalBlock ?? 0;
  // An export that is silently short would read as complete.
  for (const lost of await lostRanges(store, device, range))
    console.error(`Warning: ${describeLoss(lost)}.`);
  for await (const batch of finalBatches(store, device, range)) {
    // The relay may make more final meanwhile.
    if (batch.anchor.block > toBlock) continue;
    if (count === 0) yield isCsv ? CSV_HEADER : openingLine(device, toBlock);
    yield isCsv ? exportRows(batch, range) : exportLines(batch, range);
    count++;
    if (!isCsv && !batch.salted) exposed += countOutside(batch, range);
  }
  if (count === 0) throw new UserError(`the database has no final readings of ${device} to export`);
  if (!isCsv) yield closingLine(count);
  console.error(`Exported ${plural(count, "batch", "batches")}, up to block ${toBlock}.`);
  if (exposed > 0) {
    console.error(
      `Warning: the file has unsalted hashes of ${plural(exposed, "leaf", "leaves")} outside the range, against which its holder can check guesses.`,
    );
  }
}

export default function (command: Command): void {
  addRangeOptions(addConfigOption(command))
    .argument("<device>", "its address", parse.address)
    .addOption(
      new Option("--format <name>", "default: csv for a .csv file, else jsonl").choices([
        "jsonl",
        "csv",
      ]),
    )
    .option("-o, --output <file>", "write it here")
    .action((device: Hex, options: Options) =>
      withStore(options, "existing", (store) =>
        writeOutput(
          options.output,
          render(store, device, options),
          wantsCsv(options) ? CSV_OUTPUT : EXPORT_OUTPUT,
        ),
      ),
    );
}
