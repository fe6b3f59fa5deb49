import type { Command } from "commander";
import { openExports } from "../../common/files.js";
import * as parse from "../../common/parse.js";
import type { Range } from "../../evidence/final-batch.js";
import { audit, formatReport } from "../../evidence/index.js";
import type { Hex } from "../../protocol/bytes.js";
import { addVerifierOptions, type VerifierOptions } from "../options/chain.js";
import { addRangeOptions, rangeOf } from "../options/range.js";

interface Options extends VerifierOptions, Range {
  rpc: string;
  toBlock?: number;
  maxSilence?: number;
  failOnHoles?: boolean;
  json?: boolean;
}

export default function (command: Command): void {
  addRangeOptions(addVerifierOptions(command))
    .argument("<device>", "its address", parse.address)
    .argument("<export...>", "files from etch export, or folders of them")
    .option(
      "--to-block <number>",
      "expect only what was committed up to this block",
      parse.integer(),
    )
    .option("--max-silence <time>", "default: ten times the usual interval", parse.duration)
    .option("--fail-on-holes", "fail if the device left a hole in time")
    .option("--json", "print the report as JSON, with the time bounds of each batch")
    .action(async (device: Hex, paths: string[], options: Options) => {
      const { chain: chainId, contract: contracts, maxSilence: maxSilenceMs } = options;
      const scope = { chainId, contracts, device, maxSilenceMs, range: rangeOf(options) };
      const report = await audit(openExports(paths), { ...options, ...scope });
      console.log(options.json ? JSON.stringify(report, null, 2) : formatReport(report));
      if (!report.passed) process.exitCode = 1;
    });
}
