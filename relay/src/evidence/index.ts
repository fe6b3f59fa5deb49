// What the package exports. docs/auditors/package.md shows how to call it.
import { ChainNode, connect, type Finality } from "../eth/node.js";
import type { Rpc } from "../eth/rpc.js";
import type { Hex } from "../protocol/bytes.js";
import { type AuditOptions, type AuditReport, auditDevices } from "./audit/audit.js";
import { isDoubt } from "./audit/findings.js";
import type { ExportFiles } from "./audit/lines.js";
import type { Checkpoint, Progress } from "./chain-view.js";
import { isAddress } from "./devices.js";
import { checkProof, type Verdict } from "./proof/check.js";
import type { Proof } from "./proof/proof.js";
import type { Expectation } from "./proof/verify.js";
import { CannotCheckError, cannotCheck } from "./verdict.js";

export type { AuditedLeaf } from "./audit/readings.js";
export { formatReport, formatReports, verdictOf } from "./audit/report.js";
export type { AuditReport, Checkpoint, ExportFiles, Progress, Proof, Rpc, Verdict };
export { CannotCheckError };

export interface Options
  extends Expectation,
    Pick<AuditOptions, "owner" | "aggregators" | "fromBlock"> {
  /** A node that you trust: its URL, or your own way to reach it. */
  rpc?: string | Rpc;
  finality?: Finality;
}

/** The audit ran to its end, but met something that it could not check. */
export class UnfinishedAuditError extends CannotCheckError {
  constructor(readonly report: AuditReport) {
    super(report.findings.find(isDoubt)?.why);
  }
}

function addressOf({ device }: Options): Hex {
  if (isAddress(device)) return device.toLowerCase();
  throw new CannotCheckError("the device must be given as its address");
}

function withDefaults(options: Omit<Options, "device">) {
  const { rpc, chainId, contracts, owner, aggregators, fromBlock, finality } = options;
  try {
    return {
      node: typeof rpc === "string" ? connect(rpc, chainId) : rpc && new ChainNode(rpc),
      ...{ chainId, contracts: contracts.map((contract) => contract.toLowerCase()) },
      ...{
        owner: owner?.toLowerCase(),
        aggregators: aggregators?.map((each) => each.toLowerCase()),
      },
      ...{ fromBlock: fromBlock ?? 0, finality: finality ?? "finalized" },
    };
  } catch (error) {
    throw cannotCheck(error);
  }
}

/** Checks a proof against a node, or a trusted block hash. Throws a CannotCheckError if it cannot. */
export async function verify(
  file: Uint8Array | string,
  options: Options & { blockHash?: Hex },
): Promise<Verdict> {
  const bytes = typeof file === "string" ? new TextEncoder().encode(file) : file;
  return checkProof(bytes, {
    ...withDefaults(options),
    device: addressOf(options),
    blockHash: options.blockHash?.toLowerCase(),
  });
}

type AuditSettings = Omit<Options, "device"> &
  Omit<AuditOptions, "node" | "files" | "finality" | "device">;

/**
 * Audits several devices, named by address or by a serial in the owner's records, or with no
 * `devices` all that the owner has attested. Each report has its own verdict, of the three.
 */
export async function auditAll(
  files: ExportFiles,
  options: AuditSettings & { devices?: string[] },
): Promise<AuditReport[]> {
  const { node, ...expected } = withDefaults(options);
  if (!node) throw new CannotCheckError("this check needs a node, as rpc");
  const range = { ...options.range, stream: options.range?.stream?.toLowerCase() };
  return auditDevices(options.devices, { ...options, ...expected, range, node, files }).catch(
    (error) => Promise.reject(cannotCheck(error)),
  );
}

/** Checks exports against all that the device committed. Throws a CannotCheckError if it cannot. */
export async function audit(
  files: ExportFiles,
  options: AuditSettings & Pick<Options, "device">,
): Promise<AuditReport> {
  const [report] = (await auditAll(files, { ...options, devices: [addressOf(options)] })) as [
    AuditReport,
  ];
  if (report.verdict === "cannot check") throw new UnfinishedAuditError(report);
  return report;
}
