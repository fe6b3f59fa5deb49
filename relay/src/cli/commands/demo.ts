import { mkdtempSync, rmSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";
import { type Command, Option } from "commander";
import { REPORT_OUTPUT } from "../../admin/output-kinds.js";
import { messageOf } from "../../common/errors.js";
import { checkOutput } from "../../common/output.js";
import * as parse from "../../common/parse.js";
import { printableLines } from "../../common/units.js";
import { makeReadings, readInput } from "../../tools/demo/input.js";
import { findFirmware } from "../../tools/runners/firmware.js";

interface Options {
  input?: string;
  devices: number;
  firmware?: string;
  commits: "direct" | "aggregated";
  stay?: boolean;
  report?: string;
}

const OWN_READINGS = 2000;
const OWN_LIMIT = { low: 2, high: 6 };
const MAX_DEVICES = 500;

async function run(options: Options): Promise<boolean> {
  const { input, devices, firmware: image, commits, stay, report: path } = options;
  const readings = input ? await readInput(input) : makeReadings(OWN_READINGS);
  const firmware = image ? findFirmware(image) : undefined;
  if (path) await checkOutput(path, REPORT_OUTPUT);
  // Loaded first, so that its handler kills the children before ours removes their files.
  const { runDemo } = await import("../../tools/demo/demo.js");
  const folder = mkdtempSync(join(tmpdir(), "etch-demo-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => process.exit(128 + constants.signals[signal]));
  }
  const report = path ? { path, limits: input ? [] : [OWN_LIMIT] } : undefined;
  return runDemo({ folder, readings, devices, firmware, commits, stay, report });
}

export default function (command: Command): void {
  command
    .option("--input <file>", "a text file, one reading to a line (default: made-up ones)")
    .option(
      "--devices <count>",
      "how many devices share the readings",
      parse.integer(1, MAX_DEVICES),
      1,
    )
    .option("--firmware <path>", "run this zephyr.elf, or build directory, as the device")
    .addOption(
      new Option("--commits <kind>", "how batches reach the chain")
        .choices(["direct", "aggregated"])
        .default("direct"),
    )
    .option("--report <file>", "write a report of the readings here, as HTML")
    .option("--stay", "at the end, serve the fleet page until Enter is pressed")
    .action(async (options: Options) => {
      const passed = await run(options).catch((error) =>
        console.error(`etch: ${printableLines(messageOf(error))}`),
      );
      // After a failure in start-up, some parts may be running with nothing to stop them.
      process.stdout.write("", () => process.exit(passed ? 0 : 1));
    });
}
