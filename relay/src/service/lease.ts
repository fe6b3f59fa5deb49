import type { ChainState, Context } from "../domain/context.js";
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
    if (chain.leaseUntil > now) return undefined;
    this.epoch = await takeLease(store, name, now, now + settings.leaseMs);
    if (this.epoch === undefined) return undefined;
    log?.info({ epoch: this.epoch }, "driving the accounts");
    return this.fenced(async (update, context) => {
      // The last driver may have died with transactions that it had marked as sent.
      const accounts = await update.lockAndWatch(await waitingAccounts(update.work.session));
      for (const { sender } of accounts.values()) sender.sentBelow = 0;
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

  async release(): Promise<void> {
    const { epoch } = this;
    this.epoch = undefined;
    if (epoch !== undefined) await extendLease(this.updater.options.store, epoch, 0);
  }
}
