import { Interface } from "ethers";
import { UserError } from "../../common/errors.js";
import { hexOf } from "../../eth/answers.js";
import { type Payer, transact } from "../../eth/transact.js";
import { type OwnerRecord, recordSchema } from "../../evidence/owner-records.js";
import { fromHex, type Hex } from "../../protocol/bytes.js";
import { artifact } from "../contracts/artifacts.js";

export interface Attestation {
  device: Hex;
  record: OwnerRecord;
}

/** Keeps a transaction of the longest records under the 128 KiB that nodes take. */
const RECORDS_PER_TRANSACTION = 64;

function encodeRecord({ device, record }: Attestation): [Hex, string] {
  const { error } = recordSchema.safeParse(record);
  const [issue] = error?.issues ?? [];
  if (issue) throw new UserError(`the ${issue.path.join(".")} of ${device}: ${issue.message}`);
  if (record.type === "instrument" && record.from && record.until && record.from >= record.until) {
    throw new UserError(`the record of ${device} ends before it begins`);
  }
  return [device, JSON.stringify(record)];
}

/** Anchors an owner's records, and returns the transactions. To repeat one does no harm. */
export async function attest(
  owner: Payer,
  contract: Hex,
  attestations: Attestation[],
): Promise<Hex[]> {
  const encoded = attestations.map(encodeRecord);
  if ((await owner.node.ask(hexOf, "eth_getCode", contract, "latest")) === "0x") {
    throw new UserError(`there is no contract at ${contract} on this chain`);
  }
  const notary = new Interface(artifact("Notary").abi);
  const hashes: Hex[] = [];
  for (let at = 0; at < encoded.length; at += RECORDS_PER_TRANSACTION) {
    const call = notary.encodeFunctionData("attest", [
      encoded.slice(at, at + RECORDS_PER_TRANSACTION),
    ]);
    hashes.push((await transact(owner, { to: contract, data: fromHex(call) })).hash);
  }
  return hashes;
}
