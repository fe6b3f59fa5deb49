// Where each device stands, why it is stuck, and what to do about it.
import { Reason } from "../protocol/codes.js";

interface Diagnosis {
  problem?: string;
  advice?: string;
}

/** A device has the first status that fits it (see store/fleet.ts). A problem needs the operator. */
const DIAGNOSES = {
  revoked: {},
  retired: {},
  fault: {
    problem: "Its signer or its storage failed.",
    advice: "Read its log over the serial port. Do not erase its flash: unsent readings are there.",
  },
  "no node": {
    problem: "No relay is following the chain.",
    advice: "Check that a relay is running, and see its log for what the node says.",
  },
  reverting: {
    problem: "Commits to its contract revert.",
    advice: "Check that the contract is a Notary. If not, move the device with etch device update.",
  },
  "no history": {
    problem: "The node cannot show what became of its transactions, so it frees nothing.",
    advice:
      "See the refusal for what the node said. If this lasts, put a node that has old blocks and their receipts first in chain.rpc.",
  },
  "wrong aggregator": {
    problem: "Its policy names an aggregator that is not this relay's, or whose term is closed.",
    advice:
      "Send it the present aggregator's address with etch device update, or with etch device retire if it is retiring.",
  },
  refused: {
    problem: "The relay refuses what it sends.",
    advice: "Compare the chain and contract in its policy with the relay's, and see the refusal.",
  },
  new: {},
  "no funds": {
    problem: "Its balance does not cover its next transaction.",
    advice: "Send it some ether, or check the treasury's balance and caps.",
  },
  "wrong relay": {
    problem: "Its policy names another relay key, so it frees nothing and its journal will fill.",
    advice:
      "Send it this relay's address with etch device update, or with etch device retire if it is retiring.",
  },
  "over ceiling": {
    problem: "Fees are above what its policy allows for one transaction.",
    advice: "Wait for fees to fall, or raise --max-fee and send it with etch device update.",
  },
  "over budget": {
    problem: "It has used its policy's budget.",
    advice:
      "Wait for the refill, use larger batches, or raise --refill with etch device update. Deep sleep earns a refill only if the firmware gives Etch a clock.",
  },
  stalled: {
    problem: "A transaction has waited more than ten minutes for a block.",
    advice: "If fees have risen, it signs again when it next connects. Otherwise check the node.",
  },
  silent: {
    problem: "It has not been in touch for more than a day.",
    advice: "Check its power, its network, and the broker's log for a refused certificate.",
  },
  "bytes lost": {
    problem: "Some of its readings are on the chain, but the relay lacks their bytes.",
    advice: "etch device show lists them. Restore them from the archive or a later backup.",
  },
  retiring: {},
  syncing: {},
  ok: {},
} satisfies Record<string, Diagnosis>;

/** How the refusal that goes with "no history" starts. */
export const NO_HISTORY = "the node cannot search the chain's history";

export type Status = keyof typeof DIAGNOSES;

export const STATUSES = Object.keys(DIAGNOSES) as [Status, ...Status[]];

/** The status that goes with each `hold` that a device can be told. */
export const HOLD_STATUSES: [hold: number, status: Status][] = [
  [Reason.wrongChain, "refused"],
  [Reason.wrongContract, "refused"],
  [Reason.overLimit, "refused"],
  [Reason.noFunds, "no funds"],
  [Reason.noNode, "no node"],
  [Reason.commitsRevert, "reverting"],
];

export const diagnose = (status: Status): Diagnosis => DIAGNOSES[status];

export const STUCK: Status[] = STATUSES.filter((status) => diagnose(status).problem);
