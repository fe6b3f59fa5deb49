import { readMinedLogs } from "../../eth/answers.js";
import { addressTopic, type ChainNode, type Finality } from "../../eth/node.js";
import { lastFinalBlock } from "../../eth/past.js";
import { fromHex, type Hex, MalformedError, toHex } from "../../protocol/bytes.js";
import { COMMITTED_TOPIC, decodeHeader } from "../../protocol/commitment.js";
import { leafHash, rootFromPath } from "../../protocol/merkle.js";
import { leafOf } from "../entry.js";
import type { Inclusion } from "./offline.js";
import { type Anchor, type Proof, ProofError } from "./proof.js";

/** What the verifier's user expects. None of it may come from the proof. */
export interface Expectation {
  chainId: bigint;
  contracts: Hex[];
  device: Hex;
}

/** Whom the user trusts for the chain: a node, or one block hash. */
export type ChainSource = { node: ChainNode; finality: Finality } | { blockHash: Hex };

function checkNames(proof: Proof, { chainId, contracts, device }: Expectation): void {
  const differs = (what: string, found: string, wanted: unknown) =>
    new ProofError(`it is for ${what} ${found}, not ${wanted}`);
  if (proof.chain !== `${chainId}`) throw differs("chain", proof.chain, chainId);
  if (!contracts.includes(proof.contract)) throw differs("contract", proof.contract, contracts);
  if (proof.device !== device) throw differs("device", proof.device, device);
}

/** Checks that the leaf lies under the proof's root. That alone says nothing of the chain. */
export function checkPath(proof: Proof): void {
  const { hashId, stream, first, count } = decodeHeader(fromHex(proof.header));
  const { index, entry } = proof;
  if (index < first || index >= first + count) {
    throw new ProofError(`index ${index} is outside its batch, ${first} to ${first + count - 1}`);
  }
  const leaf = fromHex(proof.leaf);
  const path = proof.path.map(fromHex);
  const root = rootFromPath(hashId, leafHash(hashId, leaf), index - first, count, path);
  if (!root) throw new ProofError("the path has the wrong length for this place in the batch");
  if (toHex(root) !== proof.root) {
    throw new ProofError("the leaf and its path do not lead to the root: one of them was altered");
  }
  const isSame = entry.device === proof.device && entry.stream === stream && entry.index === index;
  if (!isSame || !leafOf(entry)?.equals(leaf)) {
    throw new ProofError("the readable entry is not what the header and the leaf say");
  }
}

async function askNode(node: ChainNode, finality: Finality, anchor: Anchor): Promise<Inclusion> {
  const block = await node.block(anchor.block);
  if (!block) throw new ProofError(`the node has no block ${anchor.block}`);
  // By block, since nodes forget their index of transactions long before the receipts.
  const filter = { blockHash: block.hash, address: anchor.contract };
  const logs = await node.ask(readMinedLogs, "eth_getLogs", filter);
  const own = logs.filter((log) => log.transactionHash === anchor.transaction);
  if (own.length === 0) {
    throw new ProofError(
      `block ${anchor.block} has no commitment by transaction ${anchor.transaction}`,
    );
  }
  const final = (await lastFinalBlock(node, finality)).number;
  // Asked again, since the block may have been replaced before that one became final.
  if (anchor.block > final || (await node.block(anchor.block))?.hash !== block.hash) {
    throw new ProofError(`block ${anchor.block} is not final yet; the last that is, is ${final}`);
  }
  return { blockHash: block.hash, block: block.number, time: block.time, logs: own };
}

function checkEvent(anchor: Anchor, { block, logs }: Inclusion): void {
  if (block !== anchor.block) throw new ProofError(`the block is ${block}, not ${anchor.block}`);
  const isCommitted = logs.some(
    ({ address, topics, data }) =>
      address === anchor.contract &&
      topics[0] === COMMITTED_TOPIC &&
      topics[1] === addressTopic(anchor.device) &&
      data === anchor.header + anchor.root.slice(2),
  );
  if (!isCommitted) throw new ProofError("the device did not commit this header and root there");
}

async function findInclusion(proof: Proof, source: ChainSource): Promise<Inclusion> {
  const carried =
    proof.offline && (await (await import("./offline.js")).readOffline(proof, proof.offline));
  if (carried) checkEvent(proof, carried);
  const inclusion = "node" in source ? await askNode(source.node, source.finality, proof) : carried;
  if (!inclusion)
    throw new ProofError("it was made without --offline, so checking it needs a node");
  const trusted = "node" in source ? inclusion.blockHash : source.blockHash;
  if (carried && carried.blockHash !== trusted) {
    throw new ProofError(`its block header has hash ${carried.blockHash}, not ${trusted}`);
  }
  checkEvent(proof, inclusion);
  return inclusion;
}

/** Throws a ProofError that says why, unless the device committed this leaf in a final block. */
export async function verifyProof(
  proof: Proof,
  expected: Expectation,
  source: ChainSource,
): Promise<Inclusion> {
  try {
    checkNames(proof, expected);
    checkPath(proof);
    return await findInclusion(proof, source);
  } catch (cause) {
    throw cause instanceof MalformedError ? new ProofError(cause.message, { cause }) : cause;
  }
}
