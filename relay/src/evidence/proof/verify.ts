import { formatTime } from "../../common/units.js";
import type { Block } from "../../eth/answers.js";
import { addressTopic, type ChainNode, type Finality } from "../../eth/node.js";
import { blockAt, lastFinalBlock, logsOfContract } from "../../eth/past.js";
import { fromHex, type Hex, MalformedError, toHex } from "../../protocol/bytes.js";
import { COMMITTED_TOPIC, decodeHeader, signedDigest } from "../../protocol/commitment.js";
import { recoverAddress } from "../../protocol/keys.js";
import { leafHash, rootFromPath } from "../../protocol/merkle.js";
import { encodeRoundHeader, rootOfPath, splitEntry } from "../../protocol/round.js";
import { leafOf } from "../entry.js";
import { CannotCheckError, CLOCK_SLACK_MS } from "../verdict.js";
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

/** The call of `commit` that anchors a proof's batch. `data` is its header and root. */
export function commitOf(proof: Proof): { sender: Hex; data: Hex } {
  const { device, contract, round, roundEntry, roundPath } = proof;
  const data = proof.header + proof.root.slice(2);
  if (!round && !roundEntry && !roundPath) return { sender: device, data };
  if (!round || !roundEntry || !roundPath) {
    throw new ProofError("it has only some of round, roundEntry and roundPath");
  }
  const { aggregator, number, signature } = round;
  const digest = signedDigest(fromHex(data), {
    chainId: BigInt(proof.chain),
    contract,
    aggregator,
  });
  if (recoverAddress(digest, fromHex(signature)) !== device) {
    throw new ProofError(
      "the device did not sign this root for this chain, contract and aggregator",
    );
  }
  const entry = fromHex(roundEntry);
  const isInEntry = splitEntry(entry).some(
    (signed) => toHex(signed.words) === data && toHex(signed.signature) === signature,
  );
  if (!isInEntry) throw new ProofError("the device's entry in the round lacks this commitment");
  const root = rootOfPath(device, { siblings: roundPath.map(fromHex), entry });
  return { sender: aggregator, data: toHex(encodeRoundHeader(number)) + root.toString("hex") };
}

async function finalBlockOf(node: ChainNode, finality: Finality, anchor: Anchor): Promise<Block> {
  // Finality comes first, or the block might be replaced between the two answers.
  const { number } = await lastFinalBlock(node, finality);
  if (anchor.block <= number) return blockAt(node, anchor.block);
  throw new CannotCheckError(
    `block ${anchor.block} is not final yet, or the node is behind; its last final block is ${number}`,
  );
}

async function askNode(node: ChainNode, block: Block, anchor: Anchor): Promise<Inclusion> {
  // By block, since nodes forget their index of transactions long before the receipts.
  const logs = await logsOfContract(node, block, anchor.contract);
  const own = logs.filter((log) => log.transactionHash === anchor.transaction);
  if (own.length === 0) {
    throw new ProofError(
      `block ${anchor.block} has no commitment by transaction ${anchor.transaction}`,
    );
  }
  return { blockHash: block.hash, block: block.number, time: block.time, logs: own };
}

export function checkEvent(proof: Proof, inclusion: Inclusion): Inclusion {
  const { block, logs } = inclusion;
  if (block !== proof.block) throw new ProofError(`the block is ${block}, not ${proof.block}`);
  const commit = commitOf(proof);
  const isCommitted = logs.some(
    ({ address, topics, data }) =>
      address === proof.contract &&
      topics[0] === COMMITTED_TOPIC &&
      topics[1] === addressTopic(commit.sender) &&
      data === commit.data,
  );
  if (isCommitted) return inclusion;
  throw new ProofError(
    proof.round
      ? "the aggregator committed no round there to which this entry and path lead"
      : "the device did not commit this header and root there",
  );
}

async function findInclusion(proof: Proof, source: ChainSource): Promise<Inclusion> {
  const carried =
    proof.offline && (await (await import("./offline.js")).readOffline(proof, proof.offline));
  if (carried) checkEvent(proof, carried);
  let trusted: Hex;
  if ("node" in source) {
    const block = await finalBlockOf(source.node, source.finality, proof);
    if (!carried) return checkEvent(proof, await askNode(source.node, block, proof));
    trusted = block.hash;
  } else {
    trusted = source.blockHash;
  }
  if (!carried)
    throw new CannotCheckError("it was made without --offline, so checking it needs a node");
  if (carried.blockHash === trusted) return carried;
  throw new ProofError(`its block header has hash ${carried.blockHash}, not ${trusted}`);
}

function checkTime({ entry }: Proof, { time }: Inclusion): void {
  if (!entry.time || Date.parse(entry.time) <= time + CLOCK_SLACK_MS) return;
  throw new ProofError(`its time is ${entry.time}, yet it was committed at ${formatTime(time)}`);
}

/** Returns only if the device committed this leaf in a final block. A ProofError shows it false. */
export async function verifyProof(
  proof: Proof,
  expected: Expectation,
  source: ChainSource,
): Promise<Inclusion> {
  try {
    checkNames(proof, expected);
    checkPath(proof);
    // What the file alone disproves is invalid, whatever state the node is in.
    commitOf(proof);
    const inclusion = await findInclusion(proof, source);
    checkTime(proof, inclusion);
    return inclusion;
  } catch (cause) {
    throw cause instanceof MalformedError ? new ProofError(cause.message, { cause }) : cause;
  }
}
