import { type Command, Option } from "commander";
import { CSV_HEADER, exportRows } from "../../admin/csv.js";
import { CSV_OUTPUT, EXPORT_OUTPUT } from "../../admin/output-kinds.js";
import { UserError } from "../../common/errors.js";
import { writeOutput } from "../../common/output.js";
import * as parse from "../../common/parse.js";
import { plural } from "../../common/units.js";
import { exportLines } from "../../evidence/export.js";
import type { Range } from "../../evidence/final-batch.js";
import type { Hex } from "../../protocol/bytes.js";
import { countAbsentBatches, finalBatches } from "../../store/final-batches.js";
import type { Store } from "../../store/store.js";
import { addRangeOptions, rangeOf } from "../options/range.js";
import { addConfigOption, type StoreOptions, withStore } from "../options/store.js";

interface Options extends StoreOptions, Range {
  format?: "jsonl" | "csv";
  output?: string;
}

/** An export that is silently short would read as complete. */
async function warnOfAbsent(store: Store, device: Hex): Promise<void> {
  const absent = await countAbsentBatches(store, device);
  if (absent > 0)
    console.error(
      `The database lacks ${plural(absent, "final batch", "final batches")}; see the archive.`,
    );
}

const wantsCsv = ({ format, output }: Options): boolean =>
  (format ?? output?.toLowerCase().split(".").at(-1)) === "csv";

async function* render(store: Store, device: Hex, options: Options): AsyncGenerator<string> {
  const isCsv = wantsCsv(options);
  const range = rangeOf(options);
  let count = 0;
  let lastBlock = 0;
  await warnOfAbsent(store, device);
  for await (const batch of finalBatches(store, device, range)) {
    if (isCsv && count === 0) yield CSV_HEADER;
    yield isCsv ? exportRows(batch, range) : exportLines(batch, range);
    count++;
    lastBlock = Math.max(lastBlock, batch.anchor.block);
  }
  if (count === 0) throw new UserError(`the database has no final readings of ${device} to export`);
  console.error(`Exported ${plural(count, "batch", "batches")}, up to block ${lastBlock}.`);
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
