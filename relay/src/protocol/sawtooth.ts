/** The two messages of docs/optional/sawtooth.md. */
import { fromHex, type Hex, MalformedError } from "./bytes.js";
import { noticeDigest, type SigningKey } from "./keys.js";
import { decodeRlp, encodeRlp, RlpReader } from "./rlp.js";

const BATCH = 5;
const VERDICT = 23;
const STATES = { COMMITTED: 2, INVALID: 3 } as const;

export type Verdict = keyof typeof STATES;

/** A batch is over 255 bytes, so its list has a prefix of three. */
export const isBatchList = (message: Uint8Array): boolean =>
  message[0] === 0xf9 && message[3] === BATCH;

/** The values of one field, in a protobuf message whose fields all have lengths under 2^14. */
function valuesOf(message: Buffer, field: number): Buffer[] {
  const values: Buffer[] = [];
  for (let at = 0; at < message.length; ) {
    const [tag = 0, low = 0, high = 0] = message.subarray(at, at + 3);
    const start = at + (low < 0x80 ? 2 : 3);
    at = start + (low < 0x80 ? low : (low & 0x7f) + 0x80 * high);
    if ((tag & 0x87) !== 2 || at > message.length)
      throw new MalformedError("the batch is not protobuf");
    if (tag >> 3 === field) values.push(message.subarray(start, at));
  }
  return values;
}

/** Leaves signatures and payloads for the validator to judge. */
export function decodeBatchList(message: Uint8Array): { id: string; batchList: Buffer } {
  const items = new RlpReader(decodeRlp(message), "the message");
  items.number("the type");
  const batchList = items.bytes("the batch list");
  items.end("the message");
  const batches = valuesOf(batchList, 1);
  const id = batches.flatMap((batch) => valuesOf(batch, 2)).join();
  if (batches.length !== 1 || !/^[0-9a-f]{128}$/.test(id)) {
    throw new MalformedError("expected one batch, with one id");
  }
  return { id, batchList };
}

export function encodeVerdict(key: SigningKey, device: Hex, id: string, verdict: Verdict): Buffer {
  const body = Buffer.concat([Buffer.of(STATES[verdict]), fromHex(`0x${id}`)]);
  const signature = key.sign(noticeDigest("Etch Sawtooth v1\n", device, body));
  return encodeRlp([VERDICT, STATES[verdict], signature]);
}
