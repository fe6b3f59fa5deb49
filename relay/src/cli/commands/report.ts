import type { Command } from "commander";
import { REPORT_OUTPUT } from "../../admin/output-kinds.js";
import { checkOutput, writeOutput } from "../../common/output.js";
import * as parse from "../../common/parse.js";
import { printable } from "../../common/units.js";
import { formatReports, verdictOf } from "../../evidence/index.js";
import { ReportBuilder } from "../../evidence/report/content.js";
import { type Limit, parseLimit } from "../../evidence/report/limits.js";
import { renderReport } from "../../evidence/report/report.js";
import { EXIT_STATUS, sayCannotCheck } from "../verdict.js";
import { type AuditCommandOptions, addAuditOptions, runAudit } from "./audit.js";

interface Options extends AuditCommandOptions {
  output: string;
  limit?: Limit[];
  title?: string;
}

async function run(named: string, paths: string[], options: Options): Promise<void> {
  const { chain: chainId, contract: contracts, limit: limits, title, output } = options;
  if (output) await checkOutput(output, REPORT_OUTPUT);
  const builder = new ReportBuilder();
  const audits = await runAudit(named, paths, options, builder.onLeaf);
  const content = builder.contentOf(audits, { chainId, contracts, limits, title });
  await writeOutput(output, [renderReport(content)], REPORT_OUTPUT);
  for (const warning of content.warnings) console.error(`Warning: ${printable(warning)}`);
  console.log(formatReports(audits));
  process.exitCode = EXIT_STATUS[verdictOf(audits)];
}

export default function (command: Command): void {
  addAuditOptions(command)
    .requiredOption("-o, --output <file>", "the HTML page to write")
    .option(
      "--limit <range>",
      "the allowed range, as 2..8, or for one series or unit as Cel=2..8; may be repeated",
      parse.each(parseLimit),
    )
    .option("--title <text>", "the page's heading, such as a shipment's name")
    .action((named: string, paths: string[], options: Options) =>
      run(named, paths, options).catch(sayCannotCheck),
    );
}
