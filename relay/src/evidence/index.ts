// What the package exports. docs/auditors/proofs.md shows how to call it.
import { UserError } from "../common/errors.js";
import { ChainNode, connect, type Finality } from "../eth/node.js";
import type { Rpc } from "../eth/rpc.js";
import type { Hex } from "../protocol/bytes.js";
import { type AuditOptions, type AuditReport, audit as auditFiles } from "./audit/audit.js";
import type { ExportFiles } from "./audit/lines.js";
import { ChainView } from "./chain-view.js";
import { type AnchoredRecord, readRecords } from "./owner-records.js";
import { Ownership } from "./ownership.js";
import type { Inclusion } from "./proof/offline.js";
import { type Proof, ProofError, parseProof } from "./proof/proof.js";
import { type Expectation, verifyProof } from "./proof/verify.js";

export { formatReport } from "./audit/report.js";
export type { AuditReport, ExportFiles, Proof, Rpc };

export interface Options extends Expectation, Pick<AuditOptions, "owner" | "fromBlock"> {
  /** A node that you trust: its URL, or your own way to reach it. */
  rpc?: string | Rpc;
  finality?: Finality;
}

interface Valid extends Omit<Inclusion, "logs"> {
  valid: true;
  proof: Proof;
  records: AnchoredRecord[];
}

export type Verdict = Valid | { valid: false; reason: string };

function nodeOf({ rpc, chainId }: Options): ChainNode {
  if (!rpc) throw new UserError("this check needs a node, as rpc");
  return typeof rpc === "string" ? connect(rpc, chainId) : new ChainNode(rpc);
}

function withDefaults({ chainId, contracts, device, owner, fromBlock, finality }: Options) {
  return {
    ...{ chainId, contracts: contracts.map((contract) => contract.toLowerCase()) },
    ...{ device: device.toLowerCase(), owner: owner?.toLowerCase() },
    ...{ fromBlock: fromBlock ?? 0, finality: finality ?? "finalized" },
  };
}

/** Checks a proof against a node, or against a trusted block hash. Throws if it cannot tell. */
export async function verify(
  file: Uint8Array | string,
  options: Options & { blockHash?: Hex },
): Promise<Verdict> {
  const { owner, finality, ...expected } = withDefaults(options);
  const trusted = options.blockHash?.toLowerCase();
  const source = trusted ? { blockHash: trusted } : { node: nodeOf(options), finality };
  try {
    const proof = parseProof(typeof file === "string" ? new TextEncoder().encode(file) : file);
    const { block, blockHash, time } = await verifyProof(proof, expected, source);
    if (!owner) return { valid: true, proof, block, blockHash, time, records: [] };

    const node = source.node ?? nodeOf(options);
    const chain = await ChainView.open({ ...expected, node, finality });
    const records = (await readRecords(chain, owner, [expected.device])).get(expected.device) ?? [];
    const takenAt = proof.entry.time ? Date.parse(proof.entry.time) : undefined;
    const reason = new Ownership(records).objection({
      time: takenAt,
      notAfter: time,
      block,
      mayBeLater: false,
    })?.why;
    if (reason) throw new ProofError(reason);
    return { valid: true, proof, block, blockHash, time, records };
  } catch (error) {
    if (error instanceof ProofError) return { valid: false, reason: error.message };
    throw error;
  }
}

/** Checks export files against all that the device committed. Throws if it cannot tell. */
export async function audit(
  files: ExportFiles,
  options: Options & Omit<AuditOptions, "node" | "files" | "finality">,
): Promise<AuditReport> {
  return auditFiles({ ...options, ...withDefaults(options), node: nodeOf(options), files });
}
