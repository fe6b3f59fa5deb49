import { Buffer, fromHex, type Hex, MalformedError, toHex } from "./bytes.js";
import { type HashId, isHashId, keccak256, keccak256Hex } from "./hashes.js";
import { MAX_BATCH_LEAVES } from "./leaves.js";

export const COMMIT_SELECTOR = keccak256(Buffer.from("commit(bytes32,bytes32)")).subarray(0, 4);
export const COMMITTED_TOPIC = keccak256Hex(Buffer.from("Committed(address,bytes32,bytes32)"));

const HEADER_VERSION = 1;
const WORD_SIZE = 32;

export interface Header {
  hashId: HashId;
  stream: Hex;
  first: number;
  count: number;
}

export interface Commitment extends Header {
  root: Hex;
}

export function encodeHeader({ hashId, stream, first, count }: Header): Buffer {
  const header = Buffer.alloc(WORD_SIZE);
  header[0] = HEADER_VERSION;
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
  if (header[0] !== HEADER_VERSION) throw new MalformedError(`header version ${header[0]}`);
  if (!isHashId(hashId)) throw new MalformedError(`hash ${hashId} is unknown`);
  if (header.readUInt16BE(10) !== 0) throw new MalformedError("the first index is too large");
  if (count < 1 || count > MAX_BATCH_LEAVES) throw new MalformedError(`a batch of ${count} leaves`);
  if (header.readUInt32BE(22) !== 0 || header.readUIntBE(26, 6) !== 0) {
    throw new MalformedError("the header's last bytes are not zero");
  }
  return { hashId, stream: toHex(header.subarray(2, 10)), first: header.readUIntBE(12, 6), count };
}

/** Header and root: the arguments of `commit`, and the data of a `Committed` event. */
export function decodeCommitment(words: Buffer): Commitment {
  if (words.length !== 2 * WORD_SIZE) throw new MalformedError("a commitment must be 64 bytes");
  const { hashId, stream, first, count } = decodeHeader(words.subarray(0, WORD_SIZE));
  return { hashId, stream, first, count, root: toHex(words.subarray(WORD_SIZE)) };
}

export function encodeCommitCall(commitment: Commitment): Buffer {
  return Buffer.concat([COMMIT_SELECTOR, encodeHeader(commitment), fromHex(commitment.root)]);
}

export function decodeCommitCall(data: Buffer): Commitment {
  if (!COMMIT_SELECTOR.equals(data.subarray(0, 4))) throw new MalformedError("not a commit call");
  return decodeCommitment(data.subarray(4));
}
