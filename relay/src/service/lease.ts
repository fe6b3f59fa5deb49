import type { ChainState, Context } from "../domain/context.js";
import { requestProbe } from "../domain/sender/observe.js";
import { waitingAccounts } from "../store/accounts.js";
import { extendLease, readChain, takeLease } from "../store/chain-state.js";
import type { Update, Updater } from "./update.js";

export class LeaseLostError extends Error {
  override readonly name = "LeaseLostError";
}

/**
 * Every relay takes messages, but only one "drives": follows the chain, sends, funds and archives.
 * The lease is the right to do so. Each write checks the epoch in its own transaction, so a
 * relay that was paused, and wakes believing that it still drives, can change nothing.
 */
export class Lease {
  private epoch: number | undefined;
  /** Another relay's lease, and when this one first saw it end there. */
  private seen = { until: 0, at: 0 };

  constructor(private readonly updater: Updater) {}

  get held(): boolean {
    return this.epoch !== undefined;
  }

  covers(chain: ChainState): boolean {
    return chain.leaseEpoch === this.epoch;
  }

  /** The chain's row if this relay drives, as it now does if nobody else did. */
  async hold(): Promise<ChainState | undefined> {
    const { store, name, settings, log } = this.updater.options;
    const chain = await readChain(store);
    if (this.covers(chain)) return chain;
    const now = this.updater.options.now();
    this.epoch = undefined;
    if (chain.leaseUntil !== this.seen.until || now < this.seen.at)
      this.seen = { until: chain.leaseUntil, at: now };
    // A lease that nobody extends has lapsed, even if a clock has since stepped back.
    if (chain.leaseUntil > now && now - this.seen.at <= settings.leaseMs) return undefined;
    this.epoch = await takeLease(store, name, chain.leaseUntil, now + settings.leaseMs);
    if (this.epoch === undefined) return undefined;
    log?.info({ epoch: this.epoch }, "driving the accounts");
    return this.fenced(async (update, context) => {
      // The last driver may have died with transactions that it had marked as sent, or seen mined.
      const accounts = await update.lockAndWatch(await waitingAccounts(update.work.session));
      for (const { sender } of accounts.values()) {
        sender.sentBelow = 0;
        requestProbe(sender);
      }
      update.finish(context);
      return context.chain;
    });
  }

  /** Runs an update only if the lease is still ours, and extends it. */
  fenced<T>(change: (update: Update, context: Context) => Promise<T>): Promise<T> {
    const { settings, now } = this.updater.options;
    return this.updater.run(async (update) => {
      const { session } = update.work;
      if (!(await extendLease(session, this.epoch ?? -1, now() + settings.leaseMs))) {
        throw new LeaseLostError("another relay drives the accounts now");
      }
      return change(update, update.context(await readChain(session)));
    });
  }

  /** Keeps the lease while there is nothing to write. */
  async renew({ leaseUntil }: ChainState): Promise<void> {
    const { settings, now } = this.updater.options;
    if (Math.abs(now() + settings.leaseMs - leaseUntil) >= settings.leaseMs / 3)
      await this.fenced(async () => {});
  }

  async release(): Promise<void> {
    const { epoch } = this;
    this.epoch = undefined;
    if (epoch !== undefined) await extendLease(this.updater.options.store, epoch, 0);
  }
}
