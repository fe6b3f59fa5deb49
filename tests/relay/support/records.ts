// Batches that were never on a chain, for tests of what comes after it.
import { randomBytes } from "node:crypto";
import { toHex } from "../../../relay/src/protocol/bytes.js";
import { encodeHeader } from "../../../relay/src/protocol/commitment.js";
import { HashId } from "../../../relay/src/protocol/hashes.js";
import { merkleRoot } from "../../../relay/src/protocol/merkle.js";
import type { BatchRecord } from "../../../relay/src/store/archive/records.js";
import { reading } from "./device.js";

export const STREAM = "0x0102030405060708";

export function batchRecord(device: string, first: number, count: number): BatchRecord {
  const leaves = Array.from({ length: count }, () => reading(randomBytes(24)));
  const header = { hashId: HashId.sha256, stream: STREAM, first, count };
  const anchor = {
    ...{ chain: "1", contract: `0x${"cc".repeat(20)}`, device, block: first + 1 },
    transaction: toHex(randomBytes(32)),
    header: toHex(encodeHeader(header)),
    root: toHex(merkleRoot(header.hashId, leaves)),
  };
  return { type: "batch", ...header, anchor, leaves, storedAt: Date.now() };
}
