import type { Command } from "commander";
import * as parse from "../../common/parse.js";
import { NodeError } from "../../eth/rpc.js";
import { isAddress, namesIn } from "../../evidence/devices.js";
import type { Range, Window } from "../../evidence/final-batch.js";
import {
  type AuditedLeaf,
  type AuditReport,
  auditAll,
  type Checkpoint,
  formatReports,
  verdictOf,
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
import { DEVICES_HELP, withoutLabels } from "../options/devices.js";
import { addRangeOptions, rangeOf } from "../options/range.js";
import { progressLine } from "../progress.js";
import { EXIT_STATUS, sayCannotCheck } from "../verdict.js";

export interface AuditCommandOptions extends VerifierOptions, Range, Window {
  rpc: string;
  toBlock?: number | "export";
  resume?: Hex;
  maxSilence?: number;
  failOnHoles?: boolean;
  config?: string;
}

async function offerResume(checkpoint: Checkpoint, earlier?: Hex): Promise<void> {
  if (Object.keys(checkpoint).length === 0) return;
  const id = await saveCheckpoint(checkpoint).catch(() => undefined);
  if (!id) return;
  if (earlier && earlier !== id) await dropCheckpoint(earlier);
  console.error(`To go on from here, with this node or another, add --resume ${id}`);
}

/** A label is the operator's own word, so it is looked up only in a database that the user names. */
async function devicesIn(
  text: string,
  { config }: AuditCommandOptions,
): Promise<string[] | undefined> {
  const names = namesIn([text]);
  if (!names || !config) return names;
  const { withStore } = await import("../options/store.js");
  return withStore({ config }, "existing", (store) => withoutLabels(store, names));
}

export async function runAudit(
  named: string,
  paths: string[],
  options: AuditCommandOptions,
  onLeaf?: (leaf: AuditedLeaf) => void,
): Promise<AuditReport[]> {
  const {
    chain: chainId,
    contract: contracts,
    aggregator: aggregators,
    maxSilence: maxSilenceMs,
    resume,
  } = options;
  const devices = await devicesIn(named, options);
  const scope = { chainId, contracts, aggregators, devices, maxSilenceMs, range: rangeOf(options) };
  const files = openEvidence(paths, { devices: devices?.every(isAddress) ? devices : undefined });
  const checkpoint = resume ? await loadCheckpoint(resume) : {};
  const progress = progressLine();
  try {
    const settings = { ...options, ...scope, checkpoint, onLeaf, onProgress: progress.show };
    const reports = await auditAll(files, settings).finally(progress.clear);
    if (resume) await dropCheckpoint(resume);
    return reports;
  } catch (error) {
    if ((error as Error).cause instanceof NodeError) await offerResume(checkpoint, resume);
    throw error;
  }
}

/** The arguments and options that `runAudit` takes. */
export const addAuditOptions = (command: Command): Command =>
  addRangeOptions(addVerifierOptions(command))
    .argument("<devices>", DEVICES_HELP)
    .argument("<export...>", "files from etch export, or folders of them")
    .option(
      "--to-block <number>",
      'check only up to this block; "export" takes the one at which the export ends',
      (text) => (text === "export" ? text : parse.integer()(text)),
    )
    .option("--max-silence <time>", "default: ten times the usual interval", parse.duration)
    .option("--fail-on-holes", "fail if the device left a hole in time, as a window always does")
    .option("-c, --config <file>", "a relay's configuration, to look up labels")
    .option("--resume <id>", "go on from where the node failed", parse.hex(CHECKPOINT_ID_SIZE));

export default function (command: Command): void {
  addAuditOptions(command)
    .option("--json", "print the report as JSON, with the time bounds of each batch")
    .action(
      async (named: string, paths: string[], options: AuditCommandOptions & { json?: boolean }) => {
        try {
          const reports = await runAudit(named, paths, options);
          const verdict = verdictOf(reports);
          const json = isAddress(named)
            ? reports[0]
            : { verdict, passed: verdict === "passed", reports };
          console.log(options.json ? JSON.stringify(json, null, 2) : formatReports(reports));
          process.exitCode = EXIT_STATUS[verdict];
        } catch (error) {
          sayCannotCheck(error, options.json);
        }
      },
    );
}
