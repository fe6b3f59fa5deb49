import type { Situation } from "../domain/settings.js";
import type { Hex } from "../protocol/bytes.js";
import { type ChainState, extendLease, readChain, takeLease } from "../store/chain-state.js";
import { query } from "../store/table.js";
import type { Desk, Step } from "./desk.js";

export class LeaseLostError extends Error {
  override readonly name = "LeaseLostError";
}

/**
 * The right to drive the accounts. Each write checks the epoch in its own transaction, so a relay
 * that was paused, and wakes believing that it still drives, can change nothing.
 */
export class Lease {
  private epoch: number | undefined;

  constructor(private readonly desk: Desk) {}

  get held(): boolean {
    return this.epoch !== undefined;
  }

  covers(chain: ChainState): boolean {
    return chain.leaseEpoch === this.epoch;
  }

  /** The chain's row if this relay drives, as it now does if nobody else did. */
  async hold(): Promise<ChainState | undefined> {
    const { store, name, settings, log } = this.desk.options;
    const chain = await readChain(store);
    if (this.covers(chain)) return chain;
    const now = this.desk.options.now();
    this.epoch = undefined;
    if (chain.leaseUntil > now) return undefined;
    this.epoch = await takeLease(store, name, now, now + settings.leaseMs);
    if (this.epoch === undefined) return undefined;
    log?.info({ epoch: this.epoch }, "driving the accounts");
    return this.fenced(async (step, situation) => {
      // The last driver may have died with transactions that it had marked as sent.
      const sql = "select address from accounts where waiting > 0";
      const waiting = await query<{ address: Hex }>(step.work.session, sql);
      const accounts = await step.lockAndWatch(waiting.map(({ address }) => address));
      for (const account of accounts.values()) account.sentBelow = 0;
      step.close(situation);
      return situation.chain;
    });
  }

  /** Runs a step only if the lease is still ours, and extends it. */
  fenced<T>(change: (step: Step, situation: Situation) => Promise<T>): Promise<T> {
    const { settings, now } = this.desk.options;
    return this.desk.run(async (step) => {
      const { session } = step.work;
      if (!(await extendLease(session, this.epoch ?? -1, now() + settings.leaseMs))) {
        throw new LeaseLostError("another relay drives the accounts now");
      }
      return change(step, step.situation(await readChain(session)));
    });
  }

  async release(): Promise<void> {
    const { epoch } = this;
    this.epoch = undefined;
    if (epoch !== undefined) await extendLease(this.desk.options.store, epoch, 0);
  }
}
