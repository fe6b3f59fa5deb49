import { type Plan, planFor, reconcile } from "../../domain/account.js";
import { horizonOf } from "../../domain/clock.js";
import type { ChainState, Context } from "../../domain/context.js";
import { heldAttempt } from "../../domain/sender/attempts.js";
import { requestProbe } from "../../domain/sender/observe.js";
import { markSent, queueOf } from "../../domain/sender/queue.js";
import { type Attempt, noteRefusal, type Sender, SendResult } from "../../domain/sender/sender.js";
import type { ChainNode } from "../../eth/node.js";
import { classifySubmission, minimumTip } from "../../eth/node-messages.js";
import type { RpcFailure } from "../../eth/rpc.js";
import type { Hex } from "../../protocol/bytes.js";
import { Reason } from "../../protocol/codes.js";
import { dueAccounts } from "../../store/accounts.js";
import { writeChain } from "../../store/chain-state.js";
import type { Session } from "../../store/session.js";
import { scanHoles } from "../anchor/anchors.js";
import { applyProbe } from "../follow/blocks.js";
import type { InFlight } from "../follow/in-flight.js";
import type { Lease } from "../lease.js";
import type { EngineOptions } from "../options.js";
import { Estimator, type Observation, type Question } from "./estimator.js";
import { History } from "./history.js";

const ACCOUNTS_PER_PASS = 1000;

/** A plan, with what carrying it out needs to know once the account's lock is gone. */
interface Task extends Plan {
  address: Hex;
  questions: Question[];
  seenUntil: number;
  unreadUntil: number | null;
}

function recordSendResult(attempt: Attempt, error: RpcFailure | undefined): void {
  const result = classifySubmission(error);
  if (result === "gasTooLow") attempt.gasNeeded = Math.ceil(Number(attempt.gas) * 1.2) + 1;
  const stands = result === "accepted" || result === "nonceUsed" || result === "gasTooLow";
  attempt.sendResult = stands ? SendResult.none : SendResult[result];
}

/** A pool that refuses the very fees that the relay hints at has a minimum of its own. */
async function learnMinimumTip(
  session: Session,
  sent: Attempt,
  error: RpcFailure,
  context: Context,
) {
  const { chain, settings, now } = context;
  const meetsHints = sent.tip >= chain.tip && sent.fee >= chain.baseFee + sent.tip;
  const minimum = meetsHints && settings.tipWei === undefined && minimumTip(error, chain.tip);
  if (!minimum) return;
  [chain.tip, chain.minTip, chain.minTipAt] = [minimum, minimum, now];
  await writeChain(session, chain);
}

/** Carries out the plans of the accounts that are due: sends for every sender, and asks the node. */
export class Dispatcher {
  /** Already marked as sent, in the commit that stored them. */
  readonly outbox: Attempt[] = [];
  private readonly estimator: Estimator;
  private readonly history: History;
  private observations = new Map<Hex, Observation[]>();

  constructor(
    private readonly options: EngineOptions,
    private readonly node: ChainNode,
    private readonly lease: Lease,
    private readonly inFlight: InFlight,
  ) {
    this.estimator = new Estimator(options, node);
    this.history = new History(options, node, (...seen) => this.observe(...seen));
  }

  private due(chain: ChainState, limit: number): Promise<Hex[]> {
    const { store, settings } = this.options;
    const now = this.options.now();
    return dueAccounts(store, [now, horizonOf(now, settings)], chain.finalBlock, limit);
  }

  async hasWork(chain: ChainState): Promise<boolean> {
    return this.outbox.length > 0 || (await this.due(chain, 1)).length > 0;
  }

  /** Says whether another pass may find more to do. */
  async pass(chain: ChainState): Promise<boolean> {
    const due = await this.due(chain, ACCOUNTS_PER_PASS);
    if (due.length === 0 && this.outbox.length === 0 && !this.estimator.hasAnswers) return false;
    const tasks = due.length > 0 ? await this.plan(due) : [];

    this.observations = new Map();
    try {
      await this.submit([...this.outbox.splice(0), ...tasks.flatMap((task) => task.send)]);
      await this.probe(tasks, chain);
      await this.estimator.ask(
        tasks.flatMap((task) => task.questions),
        chain.headBlock,
      );
      for (const answer of this.estimator.takeAnswers()) this.observe(...answer);
      await this.history.run(
        tasks.flatMap(({ lookup, address, seenUntil, unreadUntil }) =>
          lookup ? { ...lookup, address, seenUntil, unreadUntil } : [],
        ),
        chain,
      );
    } finally {
      if (this.observations.size > 0) await this.applyObservations();
    }
    return this.observations.size > 0 || due.length >= ACCOUNTS_PER_PASS;
  }

  /** Records each task as done before it is, which saves a second commit when all goes well. */
  private plan(addresses: Hex[]): Promise<Task[]> {
    return this.lease.fenced(async (update, context) => {
      const { now, settings } = context;
      const tasks: Task[] = [];
      for (const account of (await update.lockAndWatch(addresses)).values()) {
        const { sender, device } = account;
        if (sender.dueBlock !== null || (sender.dueAt ?? 0) > now)
          reconcile(account, context, update.counters);
        if (sender.dueAt === null || sender.dueAt > now) continue;
        const plan = planFor(account, context, queueOf(sender, context));
        markSent(sender, plan, now);
        if (plan.lookup || plan.estimateSweep) sender.lookupAt = now + settings.resendMs;
        if (plan.scanHoles && device) await scanHoles(update.work.session, device, now);
        const questions = this.estimator.questionsOf(account, plan, now);
        const { address, seenUntil, unreadUntil } = sender;
        tasks.push(Object.assign(plan, { address, questions, seenUntil, unreadUntil }));
      }
      update.finish(context, true);
      return tasks;
    });
  }

  private observe(address: Hex, observation: Observation): void {
    this.observations.set(address, [...(this.observations.get(address) ?? []), observation]);
  }

  private amend(address: Hex, fields: Partial<Sender>): void {
    this.observe(address, ({ sender }) => void Object.assign(sender, fields));
  }

  private applyObservations(): Promise<void> {
    return this.lease.fenced(async (update, context) => {
      for (const account of (await update.lockAndWatch(this.observations.keys())).values()) {
        for (const observation of this.observations.get(account.sender.address) ?? []) {
          await observation(account, context, update.work);
        }
      }
      update.finish(context, true);
    });
  }

  private async submit(wanted: Attempt[]): Promise<void> {
    const attempts = wanted.filter((attempt) => attempt.raw);
    let errors: (RpcFailure | undefined)[];
    try {
      errors = await this.node.submit(attempts.map((attempt) => attempt.raw as Buffer));
    } catch (error) {
      for (const { sender } of attempts) this.amend(sender, { sentBelow: 0 });
      throw error;
    }
    const sentAt = this.options.now();
    const counts = new Map<string, number>();
    for (const [i, sent] of attempts.entries()) {
      const error = errors[i];
      const result = classifySubmission(error);
      counts.set(result, (counts.get(result) ?? 0) + 1);
      if (result === "nonceUsed") this.observe(sent.sender, ({ sender }) => requestProbe(sender));
      if (result === "accepted") this.inFlight.add(sent, sentAt);
      if (result === "accepted" && sent.sendResult === SendResult.none) continue;
      this.observe(sent.sender, async ({ sender }, context, work) => {
        const { now } = context;
        const attempt = heldAttempt(sender, sent);
        if (attempt) recordSendResult(attempt, error);
        if (error) await learnMinimumTip(work.session, sent, error, context);
        if (result !== "refused" && result !== "gasTooHigh") return;
        const text = `the node refuses nonce ${sent.nonce}: ${error?.message}`;
        noteRefusal(sender, Reason.none, text, now);
      });
    }
    for (const [result, count] of counts) this.options.observer?.submitted?.(result, count);
  }

  private async probe(tasks: Task[], chain: ChainState): Promise<void> {
    const addresses = tasks.filter((task) => task.probe).map((task) => task.address);
    for (const [i, probe] of (await this.node.probe(addresses, chain.headHash as Hex)).entries()) {
      const address = addresses[i] as Hex;
      this.observe(address, ({ sender }, context, work) =>
        applyProbe(work.session, sender, probe, context),
      );
    }
  }
}
