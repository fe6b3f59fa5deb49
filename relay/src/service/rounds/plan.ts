// What each pending round needs next, as its aggregator's sender shows it.

import { type Context, contractOf } from "../../domain/context.js";
import {
  isShortOfGas,
  type Round,
  roundCall,
  roundGas,
  withinCeiling,
} from "../../domain/round/round.js";
import { intentOf, latestAt, minedAt } from "../../domain/sender/attempts.js";
import { feeCap, replacing } from "../../domain/sender/fees.js";
import { callOutcomeAt } from "../../domain/sender/finality.js";
import { resignsOf } from "../../domain/sender/resign.js";
import type { Sender } from "../../domain/sender/sender.js";
import type { UnsignedTransaction } from "../../eth/transact.js";
import type { Hex } from "../../protocol/bytes.js";
import { callOn } from "../send/own-calls.js";

export type Step = { round: Round } & (
  | { next: "wait"; isMined: boolean; why?: string }
  /** A round that a restore brought back is signed even if it was mined, so that it is searched for. */
  | { next: "sign"; isMined: boolean; tx: UnsignedTransaction }
  | { next: "finalise"; isMined: true; block: number; transaction: Hex }
  /** `winner` is the intent of the transaction that took its nonce, if that succeeded. */
  | { next: "void"; isMined: true; winner?: Hex }
);

export const intentOfRound = (round: Pick<Round, "contract" | "number" | "root">): Hex =>
  intentOf({ to: round.contract, value: 0n, data: roundCall(round) });

export function stepFor(round: Round, sender: Sender, context: Context): Step {
  const { chain, settings } = context;
  const { number: nonce } = round;
  const isMined = nonce < sender.included;
  const ended = nonce < sender.finalNonce && callOutcomeAt(sender, nonce);
  if (ended) {
    const mined = minedAt(sender, nonce);
    const winner = mined?.succeeded ? mined.intent : undefined;
    if (winner !== intentOfRound(round)) return { round, next: "void", isMined: true, winner };
    const block = mined?.blockNumber as number;
    return { round, next: "finalise", isMined: true, block, transaction: ended.hash };
  }

  const wait = (why?: string): Step => ({ round, next: "wait", isMined, why });
  const latest = latestAt(sender, nonce);
  if (latest && isMined) return wait();
  const contract = contractOf(chain, round.contract);
  if (!contract?.gas || contract.reverts) return wait(`commits to ${round.contract} would fail`);
  const gas = roundGas(contract);
  if (latest && isShortOfGas(latest.gas, contract)) latest.gasNeeded = Number(gas);

  const wanted = latest
    ? resignsOf(sender, context).find((resign) => resign.nonce === nonce)
    : { nonce, tip: chain.tip, fee: feeCap(chain), gas };
  if (!wanted) return wait();
  const terms = withinCeiling(wanted, settings.rounds.maxFeeWei);
  const isBetter = !latest || terms.gas > latest.gas || terms.fee >= replacing(latest.fee, chain);
  if (!isBetter) return wait("its fee would be over aggregator.maxFee");
  const call = { to: round.contract, value: 0n, data: roundCall(round) };
  return { round, next: "sign", isMined, tx: callOn(call, terms, context) };
}
