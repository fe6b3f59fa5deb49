import { type Account, reconcile } from "../domain/account.js";
import type { ChainState, Context } from "../domain/context.js";
import { addCounters, Counters, isZero } from "../domain/counters.js";
import type { Device } from "../domain/device/device.js";
import type { Attempt } from "../domain/sender/sender.js";
import type { Hex } from "../protocol/bytes.js";
import { AccountCache } from "../store/account-cache.js";
import { writeSample } from "../store/samples.js";
import type { UnitOfWork } from "../store/unit-of-work.js";
import { Replies, type Snapshot, snapshotOf } from "./deliver/replies.js";
import type { EngineOptions } from "./options.js";

/** For up to this many devices at once, a `final` that nobody hears costs too little to matter. */
const CROWD = 256;

/** One unit of work over accounts, with the replies that may leave once it is durable. */
export class Update {
  readonly counters = new Counters();
  readonly replies: Replies;
  /** Set if this update may take transactions that are ready for the node. */
  sending: Attempt[] | undefined;
  private readonly watched = new Map<Account, Snapshot | undefined>();

  constructor(
    readonly work: UnitOfWork,
    private readonly options: EngineOptions,
  ) {
    this.replies = new Replies(options);
  }

  context(chain: ChainState): Context {
    const { settings, archive } = this.options;
    return { chain, settings, now: this.options.now(), archiving: archive !== undefined };
  }

  /** Call it before changing an account, so that `finish` can tell its device what changed. */
  watch(account: Account): void {
    if (!this.watched.has(account)) this.watched.set(account, snapshotOf(account.device));
  }

  async lockAndWatch(addresses: Iterable<Hex>): Promise<Map<Hex, Account>> {
    const accounts = await this.work.lock(addresses);
    for (const account of accounts.values()) this.watch(account);
    return accounts;
  }

  /** Reconciles the watched accounts, and queues a reply for each device whose state changed. */
  finish(context: Context, withResigns = false): void {
    const how = { withResigns, isCrowd: this.watched.size > CROWD };
    for (const [account, before] of this.watched) {
      reconcile(account, context, this.counters, this.sending);
      if (before) this.replies.addChanges(account.device as Device, before, context, how);
    }
    this.watched.clear();
  }
}

/** Runs updates, and publishes their replies only after the commit. */
export class Updater {
  /** Since the last sample was written. */
  totals = new Counters();
  private readonly cache: AccountCache;

  constructor(readonly options: EngineOptions) {
    this.cache = new AccountCache(options.store);
  }

  async run<T>(change: (update: Update) => Promise<T>): Promise<T> {
    const { update, result } = await this.cache.transact(async (work) => {
      const update = new Update(work, this.options);
      const result = await change(update);
      // In the same commit as what they count, so that a crash cannot part the two.
      const { counters } = update;
      if (!isZero(counters)) await writeSample(work.session, counters, this.options.now());
      return { update, result };
    });
    update.replies.publish();
    this.options.observer?.counted?.(update.counters);
    return result;
  }

  /** For what is known only after a commit, such as how long it took. */
  count(counters: Counters): void {
    addCounters(this.totals, counters);
    this.options.observer?.counted?.(counters);
  }
}
