import { messageOf } from "../common/errors.js";
import type { ChainState } from "../domain/context.js";
import { Counters, isZero } from "../domain/counters.js";
import { ChainNode } from "../eth/node.js";
import { NodeError, type Rpc } from "../eth/rpc.js";
import { signerOf } from "../eth/transact.js";
import { joinChain, writeChain } from "../store/chain-state.js";
import { writeSample } from "../store/samples.js";
import { archiveBatches, prune } from "./archive/archiver.js";
import { Follower } from "./follow/follower.js";
import { InFlight } from "./follow/in-flight.js";
import { Funder } from "./funding/funder.js";
import { handleMessages, type Inbound } from "./ingest/messages.js";
import { Lease, LeaseLostError } from "./lease.js";
import type { EngineOptions } from "./options.js";
import { Aggregation } from "./rounds/aggregation.js";
import { Dispatcher } from "./send/dispatcher.js";
import { Updater } from "./update.js";

/** Enough for a probe, then an estimate, then a send; and the chain is not left unread for long. */
const PASSES_PER_TICK = 4;
const SAMPLE_MS = 2000;
const PRUNE_MS = 10_000;

/** Whatever a transport throws means the same to the engine: no node. */
function guarded(rpc: Rpc): Rpc {
  return {
    rotate: () => rpc.rotate?.(),
    async batch(calls) {
      try {
        return await rpc.batch(calls);
      } catch (cause) {
        throw cause instanceof NodeError ? cause : new NodeError(messageOf(cause), { cause });
      }
    },
  };
}

/**
 * The relay, apart from time, sockets and the node. `handle` and `tick` may overlap each other,
 * but a tick must end before the next begins.
 */
export class Engine {
  private readonly updater: Updater;
  private readonly node: ChainNode;
  private readonly lease: Lease;
  private readonly follower: Follower;
  private readonly dispatcher: Dispatcher;
  private readonly funder: Funder | undefined;
  private readonly aggregation: Aggregation | undefined;
  /** The funder asks the node, so it runs at most once for each look at the chain. */
  private mayFund = false;
  private archiveFailed = false;
  private readonly lastRun = {
    fund: -Infinity,
    archive: -Infinity,
    prune: -Infinity,
    sample: -Infinity,
  };

  private constructor(private readonly options: EngineOptions) {
    const { treasury, settings } = options;
    this.updater = new Updater(options);
    this.node = new ChainNode(guarded(options.rpc));
    this.lease = new Lease(this.updater);
    const inFlight = new InFlight();
    this.follower = new Follower(options, this.node, this.lease, inFlight);
    this.dispatcher = new Dispatcher(options, this.node, this.lease, inFlight);
    this.aggregation =
      options.aggregation && new Aggregation(options, options.aggregation, this.node, this.lease);
    this.funder =
      treasury &&
      settings.funding &&
      new Funder(options, signerOf(treasury), settings.funding, this.node, this.lease);
  }

  static async open(options: EngineOptions): Promise<Engine> {
    const { chainId, contract, formerContracts } = options.settings;
    await joinChain(
      options.store,
      chainId,
      options.key.address,
      [contract, ...formerContracts],
      options.formerKey?.address,
    );
    const engine = new Engine(options);
    await engine.funder?.open();
    await engine.aggregation?.open();
    return engine;
  }

  get driving(): boolean {
    return this.lease.held;
  }

  /**
   * Takes messages in one durable commit, answers them, and says how many transactions it stored.
   * If the database fails, it tells the devices so, and throws.
   */
  handle(messages: readonly Inbound[]): Promise<number> {
    return handleMessages(this.updater, this.lease, this.dispatcher.outbox, messages);
  }

  /**
   * If this relay holds the lease or can take it: follows the chain, and does what is due. Says
   * whether more is due at once. Throws only if the database fails.
   */
  async tick(): Promise<boolean> {
    if (!isZero(this.updater.totals) && this.isDue("sample", SAMPLE_MS)) await this.sample();
    try {
      const chain = await this.lease.hold();
      if (!chain) return false;
      return await this.drive(chain).catch((error) => this.noteFault(chain, error));
    } catch (error) {
      if (error instanceof LeaseLostError) return false;
      throw error;
    }
  }

  /** Has the relay close a round, if it drives and has anything, without waiting for the interval. */
  hurryRound(): void {
    this.aggregation?.hurry();
  }

  /** Lets another relay drive at once. */
  async close(): Promise<void> {
    if (!isZero(this.updater.totals)) await this.sample();
    await this.lease.release();
  }

  private isDue(task: keyof Engine["lastRun"], intervalMs: number): boolean {
    const now = this.options.now();
    const elapsed = now - this.lastRun[task];
    if (elapsed >= 0 && elapsed < intervalMs) return false;
    this.lastRun[task] = now;
    return true;
  }

  private async drive(known: ChainState): Promise<boolean> {
    const { settings } = this.options;
    const { lookedAt } = this.follower;
    const chain = await this.follower.follow(known, await this.dispatcher.hasWork(known));
    if (chain.fault !== null || !chain.headHash) return false;
    await this.lease.renew(chain);
    this.mayFund ||= this.follower.lookedAt !== lookedAt;

    // Before the dispatcher, so that one `final` tells a device of both its nonce and its batch.
    let unarchived = true;
    for (let i = 0; unarchived && i < PASSES_PER_TICK; i++) unarchived = await this.archive(chain);
    let [more, passes] = [true, 0];
    while (more && passes++ < PASSES_PER_TICK) more = await this.dispatcher.pass(chain);
    if (await this.aggregation?.run(chain, passes > 1)) more = true;
    if (this.funder && this.mayFund && this.isDue("fund", settings.retryMs)) {
      this.mayFund = false;
      more = (await this.funder.fund(chain)) || more;
    }
    return unarchived || more;
  }

  private async archive(chain: ChainState): Promise<boolean> {
    const { archive, settings, log, now } = this.options;
    const intervalMs = Math.max(settings.archiveMs, this.archiveFailed ? settings.retryMs : 0);
    if (!archive || !this.isDue("archive", intervalMs)) return false;
    try {
      const more = await archiveBatches(this.options.store, archive, this.lease, chain);
      this.archiveFailed = false;
      if (more) this.lastRun.archive = -Infinity;
      if (settings.pruneAfterMs !== undefined && (more || this.isDue("prune", PRUNE_MS))) {
        await prune(this.options.store, archive, chain, now() - settings.pruneAfterMs);
      }
      return more;
    } catch (error) {
      if (error instanceof LeaseLostError) throw error;
      this.archiveFailed = true;
      log?.error({ error: messageOf(error) }, "cannot archive; devices keep their readings");
      return false;
    }
  }

  /** A lasting fault lets the lease lapse: another relay may have a better way to a node. */
  private async noteFault(known: ChainState, error: unknown): Promise<false> {
    if (!(error instanceof NodeError)) throw error;
    const fault = error.message;
    this.node.rpc.rotate?.();
    if (known.fault === fault) return false;
    if (known.fault === null) this.options.log?.error({ fault }, "cannot follow the chain");
    await this.lease.fenced((update, { chain }) =>
      writeChain(update.work.session, { ...chain, fault }),
    );
    return false;
  }

  private async sample(): Promise<void> {
    const { totals } = this.updater;
    this.updater.totals = new Counters();
    await this.updater.run(({ work }) => writeSample(work.session, totals, this.options.now()));
  }
}
