import type { Account, Version } from "../domain/account.js";
import { finalOf, outcomesOf, progressOf, resignsOf, storedNonce } from "../domain/answers.js";
import type { Situation } from "../domain/settings.js";
import { settle } from "../domain/settle.js";
import { Tally } from "../domain/tally.js";
import type { Hex } from "../protocol/bytes.js";
import {
  type Downlink,
  encodeDownlink,
  type FinalBody,
  finalDigest,
} from "../protocol/downlink.js";
import type { ChainState } from "../store/chain-state.js";
import { Ledger } from "../store/ledger.js";
import type { Work } from "../store/work.js";
import type { EngineOptions } from "./context.js";

/** A `final` is signed only after the commit, so that no lock waits for it. */
export type Reply = Downlink | { type: "unsigned"; body: FinalBody };

/** What a device would want to hear of, should it change. */
interface Standing {
  stored: number;
  included: number;
  hold: number;
  probed: boolean;
  provenEnd: number;
  finalNonce: number;
  outcomes: number;
}

function standingOf(account: Account): Standing {
  const { included, hold, provenEnd, finalNonce } = account;
  const probed = account.probedAt !== null;
  const outcomes = outcomesOf(account).length;
  return { stored: storedNonce(account), included, hold, probed, provenEnd, finalNonce, outcomes };
}

/** One transaction over accounts, and the messages that may leave once it is durable. */
export class Step {
  readonly tally = new Tally();
  readonly replies: [Hex, Reply][] = [];
  /** Set if this step may take transactions that are ready for the node. */
  sending: Version[] | undefined;
  private readonly open = new Map<Account, Standing | undefined>();

  constructor(
    readonly work: Work,
    private readonly options: EngineOptions,
  ) {}

  situation(chain: ChainState): Situation {
    const { settings, archive } = this.options;
    return { chain, settings, now: this.options.now(), archiving: archive !== undefined };
  }

  reply(device: Hex, message: Reply | undefined): void {
    if (message) this.replies.push([device, message]);
  }

  replyFinal(account: Account, situation: Situation): void {
    const body = finalOf(account, situation);
    if (body) this.reply(account.address, { type: "unsigned", body });
  }

  /** Notes how an account stands before it is changed, so that `close` can tell what is news. */
  watch(account: Account): void {
    const listening = account.enrolled && account.stream !== null;
    if (!this.open.has(account))
      this.open.set(account, listening ? standingOf(account) : undefined);
  }

  async lockAndWatch(addresses: Iterable<Hex>): Promise<Map<Hex, Account>> {
    const accounts = await this.work.lock(addresses);
    for (const account of accounts.values()) this.watch(account);
    return accounts;
  }

  /** Settles the watched accounts, and tells each device its news. */
  close(situation: Situation, withResigns = false): void {
    for (const [account, before] of this.open) {
      settle(account, situation, this.tally, this.sending);
      if (!before) continue;
      const after = standingOf(account);
      const moreIsFinal =
        after.provenEnd > before.provenEnd ||
        after.finalNonce > before.finalNonce ||
        after.outcomes > before.outcomes;
      if (moreIsFinal) this.replyFinal(account, situation);
      if (withResigns)
        for (const resign of resignsOf(account, situation)) this.reply(account.address, resign);
      const moved =
        after.stored !== before.stored ||
        after.included > before.included ||
        after.hold !== before.hold ||
        (after.probed && !before.probed);
      if (moved) this.reply(account.address, progressOf(account, situation, 0));
    }
    this.open.clear();
  }
}

/** Runs steps. Nothing reaches a device by any other way, so nothing is said before it is durable. */
export class Desk {
  /** Since the last sample was written. */
  totals = new Tally();
  private readonly ledger: Ledger;

  constructor(readonly options: EngineOptions) {
    this.ledger = new Ledger(options.store);
  }

  async run<T>(change: (step: Step) => Promise<T>): Promise<T> {
    const { step, result } = await this.ledger.transact(async (work) => {
      const step = new Step(work, this.options);
      return { step, result: await change(step) };
    });
    for (const [device, reply] of step.replies) this.send(device, reply);
    this.count(step.tally);
    return result;
  }

  count(tally: Tally): void {
    this.totals.add(tally);
    this.options.observer?.tally?.(tally);
  }

  send(device: Hex, reply: Reply): void {
    const { key, observer, publish } = this.options;
    if (reply.type === "refused") observer?.refused?.(reply.reason);
    const message: Downlink =
      reply.type === "unsigned"
        ? { type: "final", body: reply.body, signature: key.sign(finalDigest(device, reply.body)) }
        : reply;
    publish(device, encodeDownlink(message));
  }
}
