import type { Command } from "commander";
import * as parse from "../../common/parse.js";
import { NodeError } from "../../eth/rpc.js";
import type { Range } from "../../evidence/final-batch.js";
import {
  type AuditReport,
  audit,
  type Checkpoint,
  formatReport,
  UnfinishedAuditError,
} from "../../evidence/index.js";
import type { Hex } from "../../protocol/bytes.js";
import { openEvidence } from "../../service/archive/evidence.js";
import {
  CHECKPOINT_ID_SIZE,
  dropCheckpoint,
  loadCheckpoint,
  saveCheckpoint,
} from "../checkpoints.js";
import { addVerifierOptions, type VerifierOptions } from "../options/chain.js";
import { addRangeOptions, rangeOf } from "../options/range.js";
import { progressLine } from "../progress.js";
import { EXIT_STATUS, sayCannotCheck } from "../verdict.js";

interface Options extends VerifierOptions, Range {
  rpc: string;
  toBlock?: number | "export";
  resume?: Hex;
  maxSilence?: number;
  failOnHoles?: boolean;
  json?: boolean;
}

async function offerResume(checkpoint: Checkpoint, earlier?: Hex): Promise<void> {
  if (Object.keys(checkpoint).length === 0) return;
  const id = await saveCheckpoint(checkpoint).catch(() => undefined);
  if (!id) return;
  if (earlier && earlier !== id) await dropCheckpoint(earlier);
  console.error(`To go on from here, with this node or another, add --resume ${id}`);
}

async function run(device: Hex, paths: string[], options: Options): Promise<AuditReport> {
  const { chain: chainId, contract: contracts, maxSilence: maxSilenceMs, resume } = options;
  const scope = { chainId, contracts, device, maxSilenceMs, range: rangeOf(options) };
  const checkpoint = resume ? await loadCheckpoint(resume) : {};
  const progress = progressLine();
  try {
    const settings = { ...options, ...scope, checkpoint, onProgress: progress.show };
    const report = await audit(openEvidence(paths, { devices: [device] }), settings).finally(
      progress.clear,
    );
    if (resume) await dropCheckpoint(resume);
    return report;
  } catch (error) {
    if (error instanceof UnfinishedAuditError) return error.report;
    if ((error as Error).cause instanceof NodeError) await offerResume(checkpoint, resume);
    throw error;
  }
}

export default function (command: Command): void {
  addRangeOptions(addVerifierOptions(command))
    .argument("<device>", "its address", parse.address)
    .argument("<export...>", "files from etch export, or folders of them")
    .option(
      "--to-block <number>",
      'check only up to this block; "export" takes the one at which the export ends',
      (text) => (text === "export" ? text : parse.integer()(text)),
    )
    .option("--max-silence <time>", "default: ten times the usual interval", parse.duration)
    .option("--fail-on-holes", "fail if the device left a hole in time")
    .option("--json", "print the report as JSON, with the time bounds of each batch")
    .option("--resume <id>", "go on from where the node failed", parse.hex(CHECKPOINT_ID_SIZE))
    .action(async (device: Hex, paths: string[], options: Options) => {
      try {
        const report = await run(device, paths, options);
        console.log(options.json ? JSON.stringify(report, null, 2) : formatReport(report));
        process.exitCode = EXIT_STATUS[report.verdict];
      } catch (error) {
        sayCannotCheck(error, options.json);
      }
    });
}
