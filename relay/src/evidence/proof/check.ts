// The verdict on one proof, for the command, the package and the relay's API alike.

import type { ChainNode, Finality } from "../../eth/node.js";
import type { Hex } from "../../protocol/bytes.js";
import { ChainView } from "../chain-view.js";
import { type AnchoredRecord, holdsIn, readRecords, readTerms } from "../owner-records.js";
import { Ownership } from "../ownership.js";
import { CannotCheckError, cannotCheck } from "../verdict.js";
import type { Inclusion } from "./offline.js";
import { type Proof, ProofError, parseProof } from "./proof.js";
import { type Expectation, verifyProof } from "./verify.js";

export interface CheckOptions extends Omit<Expectation, "device"> {
  /** The device that the user expects, or a way to look up the one that the proof names. */
  device: Hex | ((named: Hex) => Promise<Hex>);
  node?: ChainNode;
  finality: Finality;
  /** Trusted for the proof's block, in place of the node. */
  blockHash?: Hex;
  owner?: Hex;
  /** With any of these or an owner, a round must be one of theirs or lie in the owner's terms. */
  aggregators?: Hex[];
  fromBlock?: number;
}

interface Valid extends Omit<Inclusion, "logs"> {
  verdict: "valid";
  valid: true;
  proof: Proof;
  records: AnchoredRecord[];
  /** The last block that was searched for the owner's records. */
  finalBlock?: number;
  /** Its time, which shows whether the node is too far behind to know of a revocation. */
  finalTime?: number;
}

export type Verdict = Valid | { verdict: "invalid"; valid: false; reason: string };

function nodeOf({ node }: CheckOptions): ChainNode {
  if (!node) throw new CannotCheckError("this check needs a node, as rpc");
  return node;
}

/** The aggregator of the proof's round, unless the user named it. */
function unnamedAggregator({ round }: Proof, { aggregators }: CheckOptions): Hex | undefined {
  return round && !aggregators?.includes(round.aggregator) ? round.aggregator : undefined;
}

async function checkOwner(valid: Valid, owner: Hex, options: CheckOptions): Promise<Valid> {
  const { device, entry } = valid.proof;
  const chain = await ChainView.open({ ...options, node: nodeOf(options) });
  if (chain.final.number < valid.block) {
    throw new CannotCheckError(`the node is behind block ${valid.block}`);
  }
  const aggregator = unnamedAggregator(valid.proof, options);
  if (aggregator && !holdsIn(await readTerms(chain, owner), aggregator, valid.block)) {
    throw new ProofError(
      `the owner had no term open for aggregator ${aggregator} in block ${valid.block}`,
    );
  }
  const records = (await readRecords(chain, owner, [device])).get(device) ?? [];
  const ownership = new Ownership(records);
  const time = entry.time ? Date.parse(entry.time) : undefined;
  const dating = { time, notAfter: valid.time, block: valid.block, mayBeLater: true };
  const objection = ownership.objection(dating);
  if (objection) throw new (objection.isCertain ? ProofError : CannotCheckError)(objection.why);
  ownership.flagLateRecords(dating);
  return { ...valid, records, finalBlock: chain.final.number, finalTime: chain.final.time };
}

/** Throws nothing but a CannotCheckError. */
export async function checkProof(file: Uint8Array, options: CheckOptions): Promise<Verdict> {
  const { device: wanted, finality, owner } = options;
  try {
    const proof = parseProof(file);
    const device = typeof wanted === "string" ? wanted : await wanted(proof.device);
    const aggregator = unnamedAggregator(proof, options);
    if (aggregator && options.aggregators?.length && !owner) {
      throw new ProofError(`it is for aggregator ${aggregator}, not ${options.aggregators}`);
    }
    const source = options.blockHash
      ? { blockHash: options.blockHash }
      : { node: nodeOf(options), finality };
    const { block, blockHash, time } = await verifyProof(proof, { ...options, device }, source);
    const valid: Valid = {
      verdict: "valid",
      valid: true,
      proof,
      block,
      blockHash,
      time,
      records: [],
    };
    return owner ? await checkOwner(valid, owner, options) : valid;
  } catch (error) {
    if (!(error instanceof ProofError)) throw cannotCheck(error);
    return { verdict: "invalid", valid: false, reason: error.message };
  }
}
