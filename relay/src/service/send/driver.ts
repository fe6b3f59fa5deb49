import { type Account, Verdict, type Version } from "../../domain/account.js";
import { noteRefusal } from "../../domain/admission.js";
import { surveyHoles } from "../../domain/holes.js";
import { type Finding, observeEvents, observeProbe, recordReceipt } from "../../domain/observe.js";
import { markSent, type Plan, planFor } from "../../domain/plan.js";
import { settle } from "../../domain/settle.js";
import { heldVersion, placeOf } from "../../domain/versions.js";
import type { ChainNode } from "../../eth/node.js";
import { classifySubmission } from "../../eth/node-messages.js";
import { NodeError, type RpcFailure } from "../../eth/rpc.js";
import type { Hex } from "../../protocol/bytes.js";
import { Reason } from "../../protocol/codes.js";
import type { ChainState } from "../../store/chain-state.js";
import { query } from "../../store/table.js";
import type { EngineOptions } from "../context.js";
import type { Lease } from "../lease.js";
import { Estimator, type Question } from "./estimator.js";

const ACCOUNTS_PER_PASS = 1000;
/** Searches of history are slow, and must not keep other accounts waiting. */
const SEARCHES_PER_PASS = 16;

/** A plan, with what carrying it out needs to know once the account's lock is gone. */
interface Errand extends Plan {
  address: Hex;
  questions: Question[];
  seenUntil: number;
  blindUntil: number | null;
}

function judgeSubmission(version: Version, error: RpcFailure | undefined): void {
  const result = classifySubmission(error);
  if (result === "gasTooLow") version.gasNeeded = Math.ceil(Number(version.gas) * 1.2) + 1;
  version.verdict =
    result === "accepted" || result === "gasTooLow" ? Verdict.none : Verdict[result];
}

/** Carries out the plans of the accounts that are due. */
export class Driver {
  /** Already marked as sent, in the commit that stored them. */
  readonly outbox: Version[] = [];
  private readonly estimator: Estimator;
  private findings = new Map<Hex, Finding[]>();

  constructor(
    private readonly options: EngineOptions,
    private readonly node: ChainNode,
    private readonly lease: Lease,
  ) {
    this.estimator = new Estimator(options, node);
  }

  /** Says whether another pass may find more to do. */
  async pass(chain: ChainState): Promise<boolean> {
    const due = await query<{ address: Hex }>(
      this.options.store,
      `select address from (select address from accounts where due_at <= ?
         order by due_at limit ${ACCOUNTS_PER_PASS}) as by_time
       union all select address from (select address from accounts where due_block <= ?
         limit ${ACCOUNTS_PER_PASS}) as by_block`,
      [this.options.now(), chain.finalBlock],
    );
    if (due.length === 0 && this.outbox.length === 0 && !this.estimator.hasAnswers) return false;
    const errands = due.length > 0 ? await this.plan(due.map(({ address }) => address)) : [];

    this.findings = new Map();
    try {
      await this.submit([...this.outbox.splice(0), ...errands.flatMap((errand) => errand.send)]);
      await this.probe(errands, chain);
      await this.estimator.ask(errands.flatMap((errand) => errand.questions));
      for (const [address, finding] of this.estimator.takeAnswers()) this.found(address, finding);
      for (const errand of errands) {
        if (errand.findEvents || errand.findReceipts.length > 0) await this.search(errand, chain);
      }
    } finally {
      if (this.findings.size > 0) await this.applyFindings();
    }
    return this.findings.size > 0 || due.length >= ACCOUNTS_PER_PASS;
  }

  /** Records each errand as done before it is, which saves a second commit when all goes well. */
  private plan(addresses: Hex[]): Promise<Errand[]> {
    return this.lease.fenced(async (step, situation) => {
      const { now, settings } = situation;
      const errands: Errand[] = [];
      let searches = 0;
      for (const account of (await step.lockAndWatch(addresses)).values()) {
        if (account.dueBlock !== null) settle(account, situation, step.tally);
        if (account.dueAt === null || account.dueAt > now) continue;
        const plan = planFor(account, situation);
        markSent(account, plan, now);
        const searching = plan.findEvents || plan.findReceipts.length > 0;
        if (searching && ++searches > SEARCHES_PER_PASS) {
          plan.findEvents = false;
          plan.findReceipts = [];
        } else if (searching || plan.estimateSweep) {
          account.lookupAt = now + settings.resendMs;
        }
        if (plan.survey) await surveyHoles(step.work.session, account, now);
        const questions = this.estimator.questionsOf(account, plan, now);
        const { address, seenUntil, blindUntil } = account;
        errands.push(Object.assign(plan, { address, questions, seenUntil, blindUntil }));
      }
      step.close(situation, true);
      return errands;
    });
  }

  private found(address: Hex, finding: Finding): void {
    this.findings.set(address, [...(this.findings.get(address) ?? []), finding]);
  }

  private amend(address: Hex, fields: Partial<Account>): void {
    this.found(address, (account) => void Object.assign(account, fields));
  }

  private applyFindings(): Promise<void> {
    return this.lease.fenced(async (step, situation) => {
      for (const account of (await step.lockAndWatch(this.findings.keys())).values()) {
        for (const finding of this.findings.get(account.address) ?? []) {
          await finding(account, situation, step.work);
        }
      }
      step.close(situation, true);
    });
  }

  private async submit(wanted: Version[]): Promise<void> {
    const versions = wanted.filter((version) => version.raw);
    let errors: (RpcFailure | undefined)[];
    try {
      errors = await this.node.submit(versions.map((version) => version.raw as Buffer));
    } catch (error) {
      for (const { device } of versions) this.amend(device, { sentBelow: 0 });
      throw error;
    }
    const counts = new Map<string, number>();
    for (const [i, sent] of versions.entries()) {
      const error = errors[i];
      const result = classifySubmission(error);
      counts.set(result, (counts.get(result) ?? 0) + 1);
      if (result === "accepted" && sent.verdict === Verdict.none) continue;
      this.found(sent.device, (account, { now }) => {
        const version = heldVersion(account, sent);
        if (version) judgeSubmission(version, error);
        if (result !== "refused" && result !== "gasTooHigh") return;
        noteRefusal(
          account,
          Reason.none,
          `the node refuses nonce ${sent.nonce}: ${error?.message}`,
          now,
        );
      });
    }
    for (const [result, count] of counts) this.options.observer?.submitted?.(result, count);
  }

  private async probe(errands: Errand[], chain: ChainState): Promise<void> {
    const addresses = errands.filter((errand) => errand.probe).map((errand) => errand.address);
    for (const [i, probe] of (await this.node.probe(addresses, chain.headHash as Hex)).entries()) {
      this.found(addresses[i] as Hex, (account, situation) =>
        observeProbe(account, probe, situation),
      );
    }
  }

  /** A node that cannot serve one account's history must not stop the others. */
  private async search(errand: Errand, chain: ChainState): Promise<void> {
    const { address } = errand;
    try {
      await this.findReceipts(errand);
      if (errand.findEvents) await this.findEvents(errand, chain);
      this.amend(address, { lookupAt: 0 });
    } catch (error) {
      if (!(error instanceof NodeError)) throw error;
      const text = `the node cannot search the chain's history: ${error.message}`;
      this.options.log?.warn({ device: address }, text);
      this.found(address, (account, { now }) => noteRefusal(account, Reason.none, text, now));
    }
  }

  private async findReceipts({ address, findReceipts }: Errand): Promise<void> {
    const receipts = await this.node.canonicalReceipts(findReceipts.map(({ hash }) => hash));
    this.found(address, (account) => {
      for (const call of findReceipts) {
        const version = heldVersion(account, call);
        const receipt = receipts.find(({ hash }) => hash === call.hash);
        if (version && receipt) recordReceipt(version, receipt);
        else if (version) version.verdict = Verdict.neverMined;
      }
    });
  }

  private async findEvents(errand: Errand, chain: ChainState): Promise<void> {
    const to = errand.blindUntil as number;
    const from = Math.min(to, Math.max(errand.seenUntil, this.options.settings.startBlock));
    const contracts = chain.contracts.map((contract) => contract.address);
    const { events, until } = await this.node.events(errand.address, contracts, from, to);
    this.found(errand.address, async (account, situation, work) => {
      await work.recall(events.map(({ commitment }) => [account, placeOf(commitment)]));
      const sightings = events.map((event) => ({ ...event, source: event }));
      observeEvents(account, sightings, situation);
      account.seenUntil = until + 1;
      if (until >= to) account.blindUntil = null;
    });
  }
}
