import { REPORT_OUTPUT } from "../../admin/output-kinds.js";
import { openExports } from "../../common/files.js";
import { writeOutput } from "../../common/output.js";
import { auditAll } from "../../evidence/index.js";
import { ReportBuilder } from "../../evidence/report/content.js";
import type { Limit } from "../../evidence/report/limits.js";
import { renderReport } from "../../evidence/report/report.js";
import type { Hex } from "../../protocol/bytes.js";
import type { Stack } from "../runners/stack.js";
import { exportPath } from "./check.js";

export interface DemoReport {
  path: string;
  limits: Limit[];
}

/** From the exports that `checkDevice` left in the folder. */
export async function writeReport(
  stack: Stack,
  devices: Hex[],
  folder: string,
  wanted: DemoReport,
) {
  const { anvil, chainId, contract, aggregator } = stack;
  const chain = { chainId, contracts: [contract] };
  const builder = new ReportBuilder();
  const audits = await auditAll(openExports(devices.map((device) => exportPath(folder, device))), {
    ...{ ...chain, devices, aggregators: aggregator ? [aggregator] : [] },
    ...{ rpc: anvil.node.rpc, onLeaf: builder.onLeaf },
  });
  const content = builder.contentOf(audits, {
    ...chain,
    limits: wanted.limits,
    title: "Etch demo",
  });
  await writeOutput(wanted.path, [renderReport(content)], REPORT_OUTPUT);
  console.log(`The report is in ${wanted.path}`);
}
