// Opens and closes aggregators' terms. Neither can be undone, so a record that cannot be meant is refused.
import { UserError } from "../../common/errors.js";
import type { ChainNode } from "../../eth/node.js";
import { ChainView } from "../../evidence/chain-view.js";
import { readRecords, type Term, termsIn } from "../../evidence/owner-records.js";
import type { Hex } from "../../protocol/bytes.js";
import { ZERO_ADDRESS } from "../../protocol/eip712.js";
import { type Attestation, termRecord } from "./attest.js";

interface Notary {
  node: ChainNode;
  chainId: bigint;
  contract: Hex;
  fromBlock: number;
}

/** Up to the newest block, since a record that is not final yet will be. */
export async function termsOf(owner: Hex, { contract, ...notary }: Notary): Promise<Term[]> {
  const chain = await ChainView.open({ ...notary, contracts: [contract], finality: 0 });
  return termsIn((await readRecords(chain, owner, [ZERO_ADDRESS])).get(ZERO_ADDRESS) ?? []);
}

/** The record to anchor, or none if the chain says so already. */
export async function planTerm(
  end: "opened" | "closed",
  aggregator: Hex,
  owner: Hex,
  notary: Notary,
): Promise<Attestation[]> {
  if ([owner, ZERO_ADDRESS, notary.contract].includes(aggregator))
    throw new UserError("the aggregator needs an account that serves nothing else");
  const term = (await termsOf(owner, notary)).find((each) => each.aggregator === aggregator);
  const isClosed = term !== undefined && term.closed < Infinity;
  if (end === "closed" && !term)
    throw new UserError(`${owner} has opened no term for ${aggregator}`);
  if (end === "opened" && isClosed) {
    throw new UserError(
      `the term of ${aggregator} was closed in block ${term.closed}, for good: make a new key`,
    );
  }
  return (end === "opened" ? term : isClosed) ? [] : [termRecord(end, aggregator)];
}

export const describeTerm = ({ aggregator, opened, closed }: Term): string =>
  `${aggregator} opened in block ${opened}, ${closed < Infinity ? `closed in block ${closed}` : "still open"}`;
