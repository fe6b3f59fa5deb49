import { Interface } from "ethers";
import { UserError } from "../../common/errors.js";
import { hexOf } from "../../eth/answers.js";
import { type Payer, transact } from "../../eth/transact.js";
import { type OwnerRecord, recordSchema } from "../../evidence/owner-records.js";
import { fromHex, type Hex } from "../../protocol/bytes.js";
import { ZERO_ADDRESS } from "../../protocol/eip712.js";
import { artifact } from "../contracts/artifacts.js";

export interface Attestation {
  device: Hex;
  record: OwnerRecord;
}

/** Of calldata. Nodes take no transaction over 128 KiB. */
const MAX_CALL_SIZE = 48 << 10;
/** An address, two offsets, a length, and padding. */
const RECORD_OVERHEAD = 160;

/** The record that begins or ends an aggregator's term. It is about the fleet, and no one device. */
export const termRecord = (end: "opened" | "closed", aggregator: Hex): Attestation => ({
  device: ZERO_ADDRESS,
  record: { version: 2, type: `aggregator-${end}`, aggregator },
});

export function checkRecords(attestations: Attestation[]): void {
  for (const { device, record } of attestations) {
    if (BigInt(device) === 0n && !("aggregator" in record))
      throw new UserError("the zero address is not a device");
    const [issue] = recordSchema.safeParse(record).error?.issues ?? [];
    if (issue) throw new UserError(`the ${issue.path.join(".")} of ${device}: ${issue.message}`);
    if (
      record.type === "instrument" &&
      record.from &&
      record.until &&
      record.from >= record.until
    ) {
      throw new UserError(`the record of ${device} ends before it begins`);
    }
  }
}

/** The records of each transaction. */
function* callsFor(attestations: Attestation[]): Generator<[Hex, string][]> {
  let call: [Hex, string][] = [];
  let size = 0;
  for (const { device, record } of attestations) {
    const json = JSON.stringify(record);
    call.push([device, json]);
    size += Buffer.byteLength(json) + RECORD_OVERHEAD;
    if (size < MAX_CALL_SIZE) continue;
    yield call;
    [call, size] = [[], 0];
  }
  if (call.length > 0) yield call;
}

/** Anchors an owner's records, and returns the transactions. To repeat one does no harm. */
export async function attest(
  owner: Payer,
  contract: Hex,
  attestations: Attestation[],
): Promise<Hex[]> {
  checkRecords(attestations);
  if ((await owner.node.ask(hexOf, "eth_getCode", contract, "latest")) === "0x") {
    throw new UserError(`there is no contract at ${contract} on this chain`);
  }
  const notary = new Interface(artifact("Notary").abi);
  const method = notary.getFunction("attest")?.format();
  const hashes: Hex[] = [];
  let nonce: bigint | undefined;
  for (const records of callsFor(attestations)) {
    const call = notary.encodeFunctionData("attest", [records]);
    const sent = await transact(owner, { to: contract, data: fromHex(call), method, nonce });
    hashes.push(sent.hash);
    // Not asked of the node, whose next answer may come from a backend that is behind.
    nonce = sent.nonce + 1n;
  }
  return hashes;
}
