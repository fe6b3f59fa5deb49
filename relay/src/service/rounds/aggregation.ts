import { messageOf } from "../../common/errors.js";
import type { Account } from "../../domain/account.js";
import { MAX_BACKOFF_MS } from "../../domain/clock.js";
import { type Aggregator, aggregatorOf, type ChainState } from "../../domain/context.js";
import { isRoundDue, type Round, RoundState } from "../../domain/round/round.js";
import type { ChainNode, Probe } from "../../eth/node.js";
import { NodeError } from "../../eth/rpc.js";
import { type Signer, signerOf, type UnsignedTransaction } from "../../eth/transact.js";
import type { Hex } from "../../protocol/bytes.js";
import { addAggregators, writeChain } from "../../store/chain-state.js";
import { type Destination, queues, unsettledRounds } from "../../store/rounds.js";
import { refill } from "../archive/refill.js";
import { type Lease, LeaseLostError } from "../lease.js";
import type { EngineOptions } from "../options.js";
import { holdCall } from "../send/own-calls.js";
import { archiveRound, closeRound } from "./close.js";
import { type Step, stepFor } from "./plan.js";
import { adoptWinner, anchorRound, finaliseRound, releaseQueue, voidRound } from "./settle.js";
import type { Terms } from "./terms.js";

const WARNING_INTERVAL_MS = 60_000;
/** A search for terms that ended longer ago than this is made again. */
const TERMS_LIFE_MS = 30_000;

function stateOf({ terms }: Terms, address: Hex): Aggregator["term"] {
  const term = terms.find(({ aggregator }) => aggregator === address);
  if (!term) return "unopened";
  return term.closed < Infinity ? "closed" : "open";
}

const maySend = (terms: Terms, aggregator: Hex): boolean =>
  stateOf(terms, aggregator) === "open" && !terms.closing.includes(aggregator);

/**
 * Takes signed commitments from the queue to a final round. An aggregator is a sender whose calls are
 * signed here. Every step is stored before the next begins, so any relay can go on from any of them.
 */
export class Aggregation {
  private readonly signers: Map<Hex, Signer>;
  private last = { at: -Infinity, head: "", final: 0, progressed: false };
  /** When the queues were last read, if none of them was due. They are read again in the next interval. */
  private queuesReadAt: number | undefined;
  private hurried = false;
  /** How far a final round's batches are anchored. */
  private cursor: { round: string; after?: Hex } | undefined;
  private search: { done: Promise<void>; found?: Terms; endedAt?: number } | undefined;
  private termsReadAt = -Infinity;
  private readonly warnedAt = new Map<string, number>();

  constructor(
    private readonly options: EngineOptions,
    private readonly parts: NonNullable<EngineOptions["aggregation"]>,
    private readonly node: ChainNode,
    private readonly lease: Lease,
  ) {
    this.signers = new Map(parts.keys.map((key) => [key.address, signerOf(key)]));
  }

  open(): Promise<void> {
    return addAggregators(this.options.store, [...this.signers.keys()]);
  }

  /** Has the next round close without waiting for the interval. */
  hurry(): void {
    this.hurried = this.last.progressed = true;
    this.queuesReadAt = undefined;
  }

  /** Says whether more may be due at once. `sent` says that the dispatcher has learned something. */
  async run(chain: ChainState, sent: boolean): Promise<boolean> {
    const { last } = this;
    const { now, settings } = this.options;
    const isNews = sent || chain.headHash !== last.head || chain.finalBlock !== last.final;
    const isWaiting = this.search?.endedAt !== undefined && this.search.found;
    const isTime =
      Math.abs(now() - last.at) >= Math.min(settings.retryMs, settings.rounds.intervalMs);
    if (!last.progressed && !isNews && !isWaiting && !isTime) return false;
    this.last = {
      at: now(),
      head: chain.headHash as Hex,
      final: chain.finalBlock,
      progressed: false,
    };
    try {
      if (await this.pass(chain)) this.last.progressed = true;
    } catch (error) {
      if (error instanceof LeaseLostError || error instanceof NodeError) throw error;
      // The archive or a signer has failed, which must not hold up direct commits.
      this.warn(messageOf(error));
    }
    return this.last.progressed;
  }

  private warn(reason: string, aggregator?: Hex): false {
    const now = this.options.now();
    if (Math.abs(now - (this.warnedAt.get(reason) ?? -Infinity)) < WARNING_INTERVAL_MS)
      return false;
    if (this.warnedAt.size > 64) this.warnedAt.clear();
    this.warnedAt.set(reason, now);
    this.options.log?.error({ aggregator, reason }, "rounds are held up");
    return false;
  }

  private async pass(chain: ChainState): Promise<boolean> {
    const rounds = await unsettledRounds(this.options.store);
    const final = rounds.find(({ blockNumber }) => (blockNumber ?? Infinity) <= chain.finalBlock);
    if (final) return this.anchor(final, chain);

    const steps = await this.plan(rounds.filter(({ state }) => state === RoundState.pending));
    const due = await this.dueQueues();
    const isStale = Math.abs(this.options.now() - this.termsReadAt) >= MAX_BACKOFF_MS;
    const acts = steps.some(({ next, isMined }) => next !== "wait" || (isStale && !isMined));
    // The first look is for the fleet page.
    if (!acts && due.length === 0 && this.termsReadAt > -Infinity && !this.search) return false;
    const terms = await this.readTerms(chain);
    if (!terms) return false;

    let progressed = false;
    for (const step of steps) progressed = (await this.take(step, terms, chain)) || progressed;
    if (progressed) return true;
    for (const queue of due) {
      if (stateOf(terms, queue.aggregator) !== "closed") {
        progressed = (await this.close(queue, terms, chain)) || progressed;
      } else if (!rounds.some(({ aggregator }) => aggregator === queue.aggregator)) {
        await releaseQueue(this.lease, queue);
        progressed = true;
      }
    }
    return progressed;
  }

  private async anchor(round: Round, chain: ChainState): Promise<true> {
    const key = `${round.aggregator}/${round.number}`;
    const after = await anchorRound(
      this.options,
      this.lease,
      round,
      chain,
      this.cursor?.round === key ? this.cursor.after : undefined,
    );
    this.cursor = { round: key, after };
    return true;
  }

  private async plan(pending: Round[]): Promise<Step[]> {
    if (pending.length === 0) return [];
    return this.lease.fenced(async (update, context) => {
      const accounts = await update.lockAndWatch(new Set(pending.map((round) => round.aggregator)));
      const steps = pending.flatMap((round) => {
        const sender = accounts.get(round.aggregator)?.sender;
        if (!sender) return [];
        sender.oldestNonce = Math.min(sender.oldestNonce, round.number);
        const step = stepFor(round, sender, context);
        if (step.next === "wait" && step.why) this.warn(step.why, round.aggregator);
        return step;
      });
      update.finish(context);
      return steps;
    });
  }

  private async dueQueues(): Promise<Destination[]> {
    const { store, settings } = this.options;
    const now = this.options.now();
    const isDue = (since: number) => isRoundDue(since, now, settings.rounds.intervalMs);
    if (this.queuesReadAt !== undefined && !isDue(this.queuesReadAt)) return [];
    const due = (await queues(store)).filter(({ since }) => this.hurried || isDue(since));
    this.queuesReadAt = due.length > 0 ? undefined : now;
    this.hurried &&= due.length > 0;
    return due;
  }

  /** The first search may take minutes, so a later pass takes the result of one that is slow. */
  private async readTerms(chain: ChainState): Promise<Terms | undefined> {
    const { now, estimateTimeout } = this.options;
    if (Math.abs(now() - (this.search?.endedAt ?? now())) > TERMS_LIFE_MS) this.search = undefined;
    if (!this.search) {
      const search: Aggregation["search"] = {
        done: this.parts.readTerms().then(
          (found) => void Object.assign(search as object, { found, endedAt: now() }),
          (error) => {
            Object.assign(search as object, { endedAt: now() });
            this.warn(`cannot read the owner's terms: ${messageOf(error)}`);
          },
        ),
      };
      this.search = search;
    }
    const { search } = this;
    await Promise.race([search.done, estimateTimeout?.() ?? search.done]);
    if (search.endedAt === undefined) return undefined;
    this.search = undefined;
    const { found } = search;
    if (!found) return undefined;
    this.termsReadAt = now();
    // A backend that is behind may not show what an earlier search did.
    const isNews = ({ address, term }: Aggregator) =>
      term !== "closed" && ![term, "unopened"].includes(stateOf(found, address));
    if (chain.aggregators.some(isNews)) {
      await this.lease.fenced(({ work }, { chain }) => {
        for (const each of chain.aggregators.filter(isNews))
          each.term = stateOf(found, each.address);
        return writeChain(work.session, chain);
      });
    }
    return found;
  }

  private async take(step: Step, terms: Terms, chain: ChainState): Promise<boolean> {
    const { round } = step;
    const { aggregator } = round;
    const term = terms.terms.find((each) => each.aggregator === aggregator);
    if (step.next === "finalise") {
      if (terms.block < step.block) return false;
      if (!term) return this.warn("aggregator.owner has opened no term for it", aggregator);
      if (step.block < term.opened || step.block >= term.closed) return this.void(round);
      await archiveRound(this.options, this.lease, round, chain);
      await finaliseRound(this.options, this.lease, round, step, chain);
      return true;
    }
    if (step.next === "void")
      return (await adoptWinner(this.options, this.lease, round, step.winner)) || this.void(round);
    if (!step.isMined && term && term.closed <= chain.headBlock) {
      // If it is in no block yet, it can only land after its term.
      if ((await this.probe(aggregator, chain)).count <= round.number) return this.void(round);
    }
    if (step.next !== "sign" || !(step.isMined || maySend(terms, aggregator))) return false;
    await archiveRound(this.options, this.lease, round, chain);
    return this.sign(aggregator, step.tx);
  }

  private async void(round: Round): Promise<true> {
    await voidRound(this.lease, round);
    const { aggregator, number } = round;
    this.options.log?.error(
      { aggregator, number },
      "a round does not count, and its batches wait again",
    );
    this.queuesReadAt = undefined;
    return true;
  }

  private async probe(aggregator: Hex, { headHash }: ChainState): Promise<Probe> {
    return (await this.node.probe([aggregator], headHash as Hex))[0] as Probe;
  }

  private async sign(aggregator: Hex, tx: UnsignedTransaction): Promise<boolean> {
    const signer = this.signers.get(aggregator);
    if (!signer) return this.warn("this relay lacks the aggregator's key", aggregator);
    const raw = await signer.signTransaction(tx);
    await this.lease.fenced(async (update, context) => {
      const { sender } = (await update.lockAndWatch([aggregator])).get(aggregator) as Account;
      // All of its margin counts as needed, so that no shortage of funds trims it.
      holdCall(sender, raw, context).gasNeeded = Number(tx.gas);
      update.finish(context);
    });
    return true;
  }

  private async close(queue: Destination, terms: Terms, chain: ChainState): Promise<boolean> {
    const { store, archive, log, observer } = this.options;
    const { aggregator } = queue;
    if (!this.signers.has(aggregator))
      return this.warn("this relay lacks the aggregator's key", aggregator);
    if (!maySend(terms, aggregator) || aggregatorOf(chain, aggregator)?.term === "closed") {
      return this.warn("the aggregator has no open term in a final block", aggregator);
    }
    // The database may have been put back under a running relay, and so lack the last rounds.
    if (archive && (await refill(store, archive, chain.chainId)).rounds > 0) return true;
    const closed = await closeRound(
      this.options,
      this.lease,
      queue,
      await this.probe(aggregator, chain),
    );
    if (!closed) return false;
    const { number, commitments } = closed.round;
    this.hurried = closed.isFull;
    observer?.closed?.(commitments);
    log?.info({ aggregator, number, commitments }, "closed a round");
    return true;
  }
}
