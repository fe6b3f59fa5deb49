import { messageOf } from "../common/errors.js";
import { Tally } from "../domain/tally.js";
import { ChainNode } from "../eth/node.js";
import { NodeError, type Rpc } from "../eth/rpc.js";
import { type ChainState, joinChain, writeChain } from "../store/chain-state.js";
import { writeSample } from "../store/samples.js";
import { archiveBatches, pruneBatches } from "./archive/archiver.js";
import type { EngineOptions } from "./context.js";
import { Desk } from "./desk.js";
import { Follower } from "./follow/follower.js";
import { Funder } from "./funding/funder.js";
import { handleMessages, type Inbound } from "./ingest/reception.js";
import { Lease, LeaseLostError } from "./lease.js";
import { Driver } from "./send/driver.js";

/** Enough for a probe, then an estimate, then a send; and the chain is not left unread for long. */
const PASSES_PER_ROUND = 4;
const SAMPLE_MS = 2000;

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
 * The relay, apart from time, sockets and the node. `handle` and `round` may overlap each other,
 * but a round must end before the next begins.
 */
export class Engine {
  private readonly desk: Desk;
  private readonly node: ChainNode;
  private readonly lease: Lease;
  private readonly follower: Follower;
  private readonly driver: Driver;
  private readonly funder: Funder | undefined;
  private readonly lastRun = {
    follow: -Infinity,
    fund: -Infinity,
    archive: -Infinity,
    sample: -Infinity,
  };

  private constructor(private readonly options: EngineOptions) {
    const { treasury, settings } = options;
    this.desk = new Desk(options);
    this.node = new ChainNode(guarded(options.rpc));
    this.lease = new Lease(this.desk);
    this.follower = new Follower(options, this.node, this.lease);
    this.driver = new Driver(options, this.node, this.lease);
    this.funder =
      treasury &&
      settings.funding &&
      new Funder(options, treasury, settings.funding, this.node, this.lease);
  }

  static async open(options: EngineOptions): Promise<Engine> {
    const { chainId, contract, formerContracts } = options.settings;
    await joinChain(options.store, chainId, options.key.address, [contract, ...formerContracts]);
    const engine = new Engine(options);
    await engine.funder?.open();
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
    return handleMessages(this.desk, this.lease, this.driver.outbox, messages);
  }

  /**
   * If this relay holds the lease or can take it: follows the chain, and does what is due. Says
   * whether more is due at once. Throws only if the database fails.
   */
  async round(): Promise<boolean> {
    if (!this.desk.totals.empty && this.isDue("sample", SAMPLE_MS)) await this.sample();
    try {
      const chain = await this.lease.hold();
      if (!chain) return false;
      return await this.drive(chain).catch((error) => this.noteFault(chain, error));
    } catch (error) {
      if (error instanceof LeaseLostError) return false;
      throw error;
    }
  }

  /** Lets another relay drive at once. */
  async close(): Promise<void> {
    if (!this.desk.totals.empty) await this.sample();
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
    let chain = known;
    const pollMs = Math.min(settings.pollMs, settings.leaseMs / 3);
    if (this.isDue("follow", pollMs)) chain = await this.follower.follow(chain);
    else if (chain.fault !== null || !chain.headHash) return false;

    let more = true;
    for (let pass = 0; more && pass < PASSES_PER_ROUND; pass++)
      more = await this.driver.pass(chain);
    if (this.funder && this.isDue("fund", settings.retryMs)) {
      more = (await this.funder.round(chain)) || more;
    }
    return (await this.archive(chain)) || more;
  }

  private async archive(chain: ChainState): Promise<boolean> {
    const { archive, settings, log, now } = this.options;
    if (!archive || !this.isDue("archive", settings.archiveMs)) return false;
    try {
      const more = await archiveBatches(this.options, archive, this.lease, chain);
      if (more) this.lastRun.archive = -Infinity;
      if (settings.pruneAfterMs !== undefined) {
        await pruneBatches(this.options, now() - settings.pruneAfterMs);
      }
      return more;
    } catch (error) {
      if (error instanceof LeaseLostError) throw error;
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
    await this.lease.fenced((step, { chain }) =>
      writeChain(step.work.session, { ...chain, fault }),
    );
    return false;
  }

  private async sample(): Promise<void> {
    const { totals } = this.desk;
    this.desk.totals = new Tally();
    await this.desk.run(({ work }) => writeSample(work.session, totals, this.options.now()));
  }
}
