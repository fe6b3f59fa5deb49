// Where each device stands, why it is stuck, and what to do about it.
import { type RawBuilder, sql } from "kysely";
import { DeviceState, Reason } from "../protocol/codes.js";

const STALLED_AFTER_MS = 10 * 60_000;
const SILENT_AFTER_MS = 24 * 3_600_000;

interface Rule {
  /** On `devices as d` and `accounts as a`. */
  when(now: number): string;
  problem?: string;
  advice?: string;
}

const inState = (state: number) => () => `a.state = ${state}`;

/** The first rule that holds gives the status. One with a problem needs the operator. */
const RULES = {
  revoked: { when: () => "d.revoked_at is not null" },
  retired: { when: inState(DeviceState.retired) },
  fault: {
    when: inState(DeviceState.fault),
    problem: "Its signer or its storage failed.",
    advice: "Read its log over the serial port. Do not erase its flash: unsent readings are there.",
  },
  refused: {
    when: () => `a.state = ${DeviceState.refused} or a.refused_at > coalesce(a.last_contact, 0)`,
    problem: "The relay refuses what it sends.",
    advice: "Compare the chain and contract in its policy with the relay's, and see the refusal.",
  },
  new: { when: () => "a.last_contact is null" },
  "no funds": {
    when: () => `a.hold = ${Reason.noFunds} or a.state = ${DeviceState.noFunds}`,
    problem: "Its balance does not cover its next transaction.",
    advice: "Send it some ether, or check the treasury's balance and caps.",
  },
  reverting: {
    when: () => `a.hold = ${Reason.commitsRevert}`,
    problem: "Commits to its contract revert.",
    advice: "Check that the contract is a Notary. If not, move the device with etch device update.",
  },
  "over ceiling": {
    when: inState(DeviceState.overCeiling),
    problem: "Fees are above what its policy allows for one transaction.",
    advice: "Wait for fees to fall, or raise --max-fee and send it with etch device update.",
  },
  "over budget": {
    when: inState(DeviceState.overBudget),
    problem: "It has used its policy's budget.",
    advice: "Wait for the refill, use larger batches, or raise --refill with etch device update.",
  },
  stalled: {
    when: (now) => `a.waiting > 0 and a.waiting_since < ${now - STALLED_AFTER_MS}`,
    problem: "A transaction has waited more than ten minutes for a block.",
    advice: "If fees have risen, it signs again when it next connects. Otherwise check the node.",
  },
  silent: {
    when: (now) => `a.last_contact < ${now - SILENT_AFTER_MS}`,
    problem: "It has not been in touch for more than a day.",
    advice: "Check its power, its network, and the broker's log for a refused certificate.",
  },
  retiring: { when: () => "d.retired_at is not null" },
  syncing: { when: inState(DeviceState.syncing) },
  ok: { when: () => "1 = 1" },
} satisfies Record<string, Rule>;

export type Status = keyof typeof RULES;

export const STATUSES = Object.keys(RULES) as [Status, ...Status[]];

export function diagnose(status: Status): Pick<Rule, "problem" | "advice"> {
  const { problem, advice }: Rule = RULES[status];
  return { problem, advice };
}

export const STUCK: Status[] = STATUSES.filter((status) => diagnose(status).problem);

/** Worked out in the database, so that counting and paging a large fleet fetch few rows. */
export function statusAt(now: number): RawBuilder<Status> {
  // Whole minutes keep the statement the same from one request to the next.
  const minute = now - (now % 60_000);
  const cases = STATUSES.map(
    (status) => `when ${(RULES[status] as Rule).when(minute)} then '${status}'`,
  );
  return sql.raw(`case ${cases.join(" ")} end`);
}
