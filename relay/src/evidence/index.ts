// What the package exports. docs/auditors/package.md shows how to call it.
import { ChainNode, connect, type Finality } from "../eth/node.js";
import type { Rpc } from "../eth/rpc.js";
import type { Hex } from "../protocol/bytes.js";
import { type AuditOptions, type AuditReport, audit as auditFiles } from "./audit/audit.js";
import { isDoubt } from "./audit/findings.js";
import type { ExportFiles } from "./audit/lines.js";
import type { Checkpoint, Progress } from "./chain-view.js";
import { checkProof, type Verdict } from "./proof/check.js";
import type { Proof } from "./proof/proof.js";
import type { Expectation } from "./proof/verify.js";
import { CannotCheckError, cannotCheck } from "./verdict.js";

export type { AuditedLeaf } from "./audit/readings.js";
export { formatReport } from "./audit/report.js";
export type { AuditReport, Checkpoint, ExportFiles, Progress, Proof, Rpc, Verdict };
export { CannotCheckError };

export interface Options extends Expectation, Pick<AuditOptions, "owner" | "fromBlock"> {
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

function withDefaults(options: Options) {
  const { rpc, chainId, contracts, device, owner, fromBlock, finality } = options;
  try {
    return {
      node: typeof rpc === "string" ? connect(rpc, chainId) : rpc && new ChainNode(rpc),
      ...{ chainId, contracts: contracts.map((contract) => contract.toLowerCase()) },
      ...{ device: device.toLowerCase(), owner: owner?.toLowerCase() },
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
    blockHash: options.blockHash?.toLowerCase(),
  });
}

/** Checks exports against all that the device committed. Throws a CannotCheckError if it cannot. */
export async function audit(
  files: ExportFiles,
  options: Options & Omit<AuditOptions, "node" | "files" | "finality">,
): Promise<AuditReport> {
  const { node, ...expected } = withDefaults(options);
  if (!node) throw new CannotCheckError("this check needs a node, as rpc");
  const range = { ...options.range, stream: options.range?.stream?.toLowerCase() };
  const report = await auditFiles({ ...options, ...expected, range, node, files }).catch((error) =>
    Promise.reject(cannotCheck(error)),
  );
  if (report.verdict === "cannot check") throw new UnfinishedAuditError(report);
  return report;
}
