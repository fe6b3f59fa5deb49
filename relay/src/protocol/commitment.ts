import { Buffer, fromHex, type Hex, MalformedError, toHex } from "./bytes.js";
import { hashText, hashWords, typedDigest, word } from "./eip712.js";
import { type HashId, isHashId, keccak256, keccak256Hex } from "./hashes.js";
import { MAX_BATCH_LEAVES } from "./leaves.js";

export const COMMIT_SELECTOR = keccak256(Buffer.from("commit(bytes32,bytes32)")).subarray(0, 4);
export const COMMITTED_TOPIC = keccak256Hex(Buffer.from("Committed(address,bytes32,bytes32)"));

const COMMITMENT_TYPE = hashText("Commitment(bytes32 header,bytes32 root,address aggregator)");

const UNSALTED_VERSION = 1;
const SALTED_VERSION = 2;
const WORD_SIZE = 32;

export interface Header {
  hashId: HashId;
  stream: Hex;
  first: number;
  count: number;
  /** Whether its leaves have salts, which makes it version 2. */
  salted?: boolean;
}

export interface Commitment extends Header {
  root: Hex;
}

export function encodeHeader({ hashId, stream, first, count, salted }: Header): Buffer {
  const header = Buffer.alloc(WORD_SIZE);
  header[0] = salted ? SALTED_VERSION : UNSALTED_VERSION;
  header[1] = hashId;
  header.set(fromHex(stream), 2);
  header.writeUIntBE(first, 12, 6);
  header.writeUInt32BE(count, 18);
  return header;
}

export function decodeHeader(header: Buffer): Header {
  if (header.length !== WORD_SIZE) throw new MalformedError("a header must be 32 bytes");
  const hashId = header.readUInt8(1);
  const count = header.readUInt32BE(18);
  const salted = header[0] === SALTED_VERSION;
  if (!salted && header[0] !== UNSALTED_VERSION)
    throw new MalformedError(`header version ${header[0]}`);
  if (!isHashId(hashId)) throw new MalformedError(`hash ${hashId} is unknown`);
  if (header.readUInt16BE(10) !== 0) throw new MalformedError("the first index is too large");
  if (count < 1 || count > MAX_BATCH_LEAVES) throw new MalformedError(`a batch of ${count} leaves`);
  if (header.readUInt32BE(22) !== 0 || header.readUIntBE(26, 6) !== 0) {
    throw new MalformedError("the header's last bytes are not zero");
  }
  const stream = toHex(header.subarray(2, 10));
  return { hashId, stream, first: header.readUIntBE(12, 6), count, salted };
}

/** Header and root: the arguments of `commit`, and the data of a `Committed` event. */
export function decodeCommitment(words: Buffer): Commitment {
  if (words.length !== 2 * WORD_SIZE) throw new MalformedError("a commitment must be 64 bytes");
  const { hashId, stream, first, count, salted } = decodeHeader(words.subarray(0, WORD_SIZE));
  return { hashId, stream, first, count, salted, root: toHex(words.subarray(WORD_SIZE)) };
}

export function encodeCommitCall(commitment: Commitment): Buffer {
  return Buffer.concat([COMMIT_SELECTOR, encodeHeader(commitment), fromHex(commitment.root)]);
}

export function decodeCommitCall(data: Buffer): Commitment {
  if (!COMMIT_SELECTOR.equals(data.subarray(0, 4))) throw new MalformedError("not a commit call");
  return decodeCommitment(data.subarray(4));
}

/** Where a signed commitment counts, and nowhere else. */
export interface Destination {
  chainId: bigint;
  contract: Hex;
  aggregator: Hex;
}

/** What a device signs for an aggregator. `words` are a header, of any version, and a root. */
export const signedDigest = (words: Buffer, to: Destination): Buffer =>
  typedDigest(to.chainId, to.contract, hashWords([COMMITMENT_TYPE, words, word(to.aggregator)]));

export const commitmentDigest = (commitment: Commitment, to: Destination): Buffer =>
  signedDigest(Buffer.concat([encodeHeader(commitment), fromHex(commitment.root)]), to);
