// What the API, the fleet page and the metrics show of rounds.

import type { Aggregator } from "../domain/context.js";
import { RoundState } from "../domain/round/round.js";
import type { Hex } from "../protocol/bytes.js";
import { DeviceState, nameOf, Reason } from "../protocol/codes.js";
import { findChain } from "./chain-state.js";
import { queues } from "./rounds.js";
import { query, type Session } from "./session.js";

const ROUNDS_SHOWN = 10;

export interface AggregatorView extends Aggregator {
  /** In wei. Null until the node has been asked. */
  balance: string | null;
  /** Those that name it, as of their last polls, and are neither revoked nor retired. */
  devices: number;
  /** Signed commitments that wait for a round, and rounds that are not final yet. */
  queued: number;
  pending: number;
  /** When the oldest of either began to wait. */
  waitingSince: number | null;
  /** Its final transactions for which the database has no round. No audit can account for them. */
  unknown: number;
  problem?: string;
  /** The latest, newest first. */
  rounds: {
    number: number;
    commitments: number;
    closedAt: number;
    state: keyof typeof RoundState;
    block: number | null;
    transaction: Hex | null;
  }[];
}

function problemOf({ term, queued, unknown }: Omit<AggregatorView, "rounds">, hold: number) {
  if (term === "closed") return undefined;
  if (unknown > 0)
    return "It has sent transactions that this database has no rounds for. Change its key.";
  if (hold === Reason.noFunds)
    return "Its balance does not cover its next round. Send it some ether.";
  if (term === "unopened" && queued > 0)
    return "It has no term in a final block. Open one with etch owner open-term.";
  return undefined;
}

export async function showAggregators(session: Session): Promise<AggregatorView[]> {
  const aggregators = (await findChain(session))?.aggregators ?? [];
  const waiting = aggregators.length > 0 ? await queues(session) : [];
  const pending = `from rounds where aggregator = a.address and state < ${RoundState.settled}`;
  const totals = `select case when probed_at is not null or balance <> '0' then balance end as balance, hold,
      (select count(*) from accounts as b join devices as d on d.address = b.address
        where b.aggregator = a.address and d.revoked_at is null and b.state <> ${DeviceState.retired}) as devices,
      (select count(*) ${pending}) as pending, (select min(closed_at) ${pending}) as "waitingSince",
      final_nonce - (select count(*) from rounds where aggregator = a.address and number < a.final_nonce) as "unknown"
    from accounts as a where address = ?`;
  const latest = `select number, commitments, closed_at as "closedAt", state, block_number as block,
    tx_hash as "transaction" from rounds where aggregator = ? order by number desc limit ${ROUNDS_SHOWN}`;

  const views: AggregatorView[] = [];
  for (const { address, term } of aggregators) {
    const [row] = await query<AggregatorView & { hold: number }>(session, totals, [address]);
    const { hold, ...counts } = row as AggregatorView & { hold: number };
    const view = { ...counts, address, term, queued: 0 };
    for (const { since, count } of waiting.filter(({ aggregator }) => aggregator === address)) {
      view.queued += count;
      view.waitingSince = Math.min(view.waitingSince ?? since, since);
    }
    const rounds = await query<AggregatorView["rounds"][0]>(session, latest, [address]);
    for (const round of rounds)
      round.state = nameOf(RoundState, Number(round.state)) as typeof round.state;
    views.push({ ...view, problem: problemOf(view, hold), rounds });
  }
  return views;
}
