import { type Plan, planFor, reconcile } from "../../domain/account.js";
import type { ChainState } from "../../domain/context.js";
import type { Device } from "../../domain/device/device.js";
import { heldAttempt } from "../../domain/sender/attempts.js";
import { observeProbe, recordReceipt } from "../../domain/sender/observe.js";
import { markSent, queueOf } from "../../domain/sender/queue.js";
import { type Attempt, noteRefusal, type Sender, SendResult } from "../../domain/sender/sender.js";
import type { ChainNode } from "../../eth/node.js";
import { classifySubmission } from "../../eth/node-messages.js";
import { NodeError, type RpcFailure } from "../../eth/rpc.js";
import type { Hex } from "../../protocol/bytes.js";
import { Reason } from "../../protocol/codes.js";
import { dueAccounts } from "../../store/accounts.js";
import { recordAnchors, scanHoles } from "../anchor/anchors.js";
import type { Lease } from "../lease.js";
import type { EngineOptions } from "../options.js";
import { Estimator, type Observation, type Question } from "./estimator.js";

const ACCOUNTS_PER_PASS = 1000;
/** Searches of history are slow, and must not keep other accounts waiting. */
const SEARCHES_PER_PASS = 16;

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
  attempt.sendResult =
    result === "accepted" || result === "gasTooLow" ? SendResult.none : SendResult[result];
}

/** Carries out the plans of the accounts that are due: sends for every sender, and asks the node. */
export class Dispatcher {
  /** Already marked as sent, in the commit that stored them. */
  readonly outbox: Attempt[] = [];
  private readonly estimator: Estimator;
  private observations = new Map<Hex, Observation[]>();

  constructor(
    private readonly options: EngineOptions,
    private readonly node: ChainNode,
    private readonly lease: Lease,
  ) {
    this.estimator = new Estimator(options, node);
  }

  /** Says whether another pass may find more to do. */
  async pass(chain: ChainState): Promise<boolean> {
    const { store, now } = this.options;
    const due = await dueAccounts(store, now(), chain.finalBlock, ACCOUNTS_PER_PASS);
    if (due.length === 0 && this.outbox.length === 0 && !this.estimator.hasAnswers) return false;
    const tasks = due.length > 0 ? await this.plan(due) : [];

    this.observations = new Map();
    try {
      await this.submit([...this.outbox.splice(0), ...tasks.flatMap((task) => task.send)]);
      await this.probe(tasks, chain);
      await this.estimator.ask(tasks.flatMap((task) => task.questions));
      for (const answer of this.estimator.takeAnswers()) this.observe(...answer);
      for (const task of tasks) {
        if (task.findEvents || task.findReceipts.length > 0) await this.search(task, chain);
      }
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
      let searches = 0;
      for (const account of (await update.lockAndWatch(addresses)).values()) {
        const { sender, device } = account;
        if (sender.dueBlock !== null) reconcile(account, context, update.counters);
        if (sender.dueAt === null || sender.dueAt > now) continue;
        const plan = planFor(account, context, queueOf(sender, context));
        markSent(sender, plan, now);
        const searching = plan.findEvents || plan.findReceipts.length > 0;
        if (searching && ++searches > SEARCHES_PER_PASS) {
          plan.findEvents = false;
          plan.findReceipts = [];
        } else if (searching || plan.estimateSweep) {
          sender.lookupAt = now + settings.resendMs;
        }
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
    const counts = new Map<string, number>();
    for (const [i, sent] of attempts.entries()) {
      const error = errors[i];
      const result = classifySubmission(error);
      counts.set(result, (counts.get(result) ?? 0) + 1);
      if (result === "accepted" && sent.sendResult === SendResult.none) continue;
      this.observe(sent.sender, ({ sender }, { now }) => {
        const attempt = heldAttempt(sender, sent);
        if (attempt) recordSendResult(attempt, error);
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
      this.observe(address, ({ sender }, context) => observeProbe(sender, probe, context));
    }
  }

  /** A node that cannot serve one account's history must not stop the others. */
  private async search(task: Task, chain: ChainState): Promise<void> {
    const { address } = task;
    try {
      await this.findReceipts(task);
      if (task.findEvents) await this.findEvents(task, chain);
      this.amend(address, { lookupAt: 0 });
    } catch (error) {
      if (!(error instanceof NodeError)) throw error;
      const text = `the node cannot search the chain's history: ${error.message}`;
      this.options.log?.warn({ device: address }, text);
      this.observe(address, ({ sender }, { now }) => noteRefusal(sender, Reason.none, text, now));
    }
  }

  private async findReceipts({ address, findReceipts }: Task): Promise<void> {
    const receipts = await this.node.canonicalReceipts(findReceipts.map(({ hash }) => hash));
    this.observe(address, ({ sender }) => {
      for (const call of findReceipts) {
        const attempt = heldAttempt(sender, call);
        const receipt = receipts.find(({ hash }) => hash === call.hash);
        if (attempt && receipt) recordReceipt(attempt, receipt);
        else if (attempt) attempt.sendResult = SendResult.neverMined;
      }
    });
  }

  private async findEvents(task: Task, chain: ChainState): Promise<void> {
    const to = task.unreadUntil as number;
    const from = Math.min(to, Math.max(task.seenUntil, this.options.settings.startBlock));
    const contracts = chain.contracts.map((contract) => contract.address);
    const { events, until } = await this.node.events(task.address, contracts, from, to);
    this.observe(task.address, async ({ sender, device }, context, work) => {
      const mined = events.map((event) => ({ ...event, source: event }));
      await recordAnchors(work, new Map([[device as Device, mined]]), context);
      sender.seenUntil = until + 1;
      if (until >= to) sender.unreadUntil = null;
    });
  }
}
