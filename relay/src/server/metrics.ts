import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { contradictsClock } from "../domain/clock.js";
import { STATUSES } from "../domain/status.js";
import { nameOf, Reason } from "../protocol/codes.js";
import type { Observer } from "../service/options.js";
import { type AggregatorView, showAggregators } from "../store/aggregators.js";
import { readChain } from "../store/chain-state.js";
import { countStatuses, fleetTotal, ownBalances } from "../store/fleet.js";
import type { Store } from "../store/store.js";

const LATENCY_BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];

/** Counters are this relay's own. Gauges that are read from the database are the whole fleet's. */
export class Metrics {
  readonly registry = new Registry();
  readonly messages = this.counter("messages", "Messages taken from devices");
  readonly dropped = this.counter("messages_dropped", "Messages dropped unread", "cause");
  readonly rpcCalls = this.counter("rpc_calls", "JSON-RPC calls");
  readonly rpcFailures = this.counter("rpc_failures", "Times that a node failed", "host");
  readonly storeFailures = this.counter("store_failures", "Times that the database failed");
  readonly queries = this.counter("queries", "Devices' queries of the chain", "result");
  readonly observer: Observer;

  constructor(store: Store) {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
    this.observer = this.observe();
    const chain = (field: "headBlock" | "finalBlock") => async () =>
      (await readChain(store))[field];
    const total = (name: "waiting" | "held" | "holes") => () => fleetTotal(store, name);
    this.gauge("head_block", "The last block read", chain("headBlock"));
    this.gauge("final_block", "The last final block", chain("finalBlock"));
    this.gauge("transactions_waiting", "Stored, and not in a block", total("waiting"));
    this.gauge("accounts_held", "Accounts that cannot move", total("held"));
    this.gauge("clock_contradicted", "Whether the chain shows the clock to be wrong", async () => {
      const chain = await readChain(store);
      return Number(chain.staleAt > 0 && contradictsClock(chain, chain.seenAt));
    });
    this.gauges("devices", "Devices with each status", "status", async () => {
      const counts = await countStatuses(store);
      return STATUSES.map((status) => [status, counts.get(status) ?? 0]);
    });
    this.gauges("treasury_balance_ether", "The treasury's balance", "address", async () => {
      const rows = await ownBalances(store);
      return rows.map(({ address, balance }) => [address, Number(balance) / 1e18]);
    });
    this.observeAggregators(store);
    this.gauge("holes", "Ranges of leaves that cannot be recovered", total("holes"));
  }

  private observeAggregators(store: Store): void {
    // One scrape collects its gauges together, so they share one look at the database.
    let look: Promise<AggregatorView[]> | undefined;
    const gauge = (name: string, help: string, read: (view: AggregatorView) => number) =>
      this.gauges(`aggregator_${name}`, help, "address", async () => {
        look ??= showAggregators(store).finally(() => {
          look = undefined;
        });
        const serving = (await look).filter(({ term }) => term !== "closed");
        return serving.map((view) => [view.address, read(view)]);
      });
    gauge(
      "balance_ether",
      "An aggregator's balance",
      ({ balance }) => Number(balance ?? Number.NaN) / 1e18,
    );
    gauge("commitments_queued", "Signed commitments that wait for a round", ({ queued }) => queued);
    gauge("rounds_pending", "Rounds that are not final", ({ pending }) => pending);
    gauge("waiting_seconds", "The age of the oldest of either", ({ waitingSince }) =>
      waitingSince === null ? 0 : (Date.now() - waitingSince) / 1000,
    );
    gauge("unknown_transactions", "Those for which there is no round", ({ unknown }) => unknown);
  }

  private counter(name: string, help: string, ...labelNames: string[]): Counter {
    const registers = [this.registry];
    return new Counter({ name: `etch_${name}_total`, help, labelNames, registers });
  }

  gauge(name: string, help: string, read: () => number | Promise<number>): void {
    new Gauge({
      name: `etch_${name}`,
      help,
      registers: [this.registry],
      // The other metrics are most wanted when the database is down.
      async collect() {
        this.set(await Promise.resolve(read()).catch(() => Number.NaN));
      },
    });
  }

  /** One for each value of a label. While the database is down there are none. */
  private gauges(
    name: string,
    help: string,
    label: string,
    read: () => Promise<[string, number][]>,
  ) {
    new Gauge({
      name: `etch_${name}`,
      help,
      labelNames: [label],
      registers: [this.registry],
      async collect() {
        const values = await read().catch(() => []);
        this.reset();
        for (const [key, value] of values) this.set({ [label]: key }, value);
      },
    });
  }

  private observe(): Observer {
    const stored = new Histogram({
      name: "etch_stored_seconds",
      help: "From a transaction's arrival to its durable write",
      buckets: LATENCY_BUCKETS,
      registers: [this.registry],
    });
    const batches = this.counter("batches_final", "Batches that devices may free");
    const readings = this.counter("readings_final", "The readings in those batches");
    const spent = this.counter(
      "spent_gwei",
      "Fees paid by devices, the treasury and the aggregator",
    );
    const refusals = this.counter("refusals", "Refusals sent to devices", "reason");
    const submissions = this.counter("submissions", "Transactions offered to a node", "result");
    const reorgs = this.counter("reorgs", "Reorganisations of the chain");
    const funded = this.counter("funded_gwei", "Top-ups signed");
    const rounds = this.counter("rounds", "Rounds closed");
    const commitments = this.counter("round_commitments", "The commitments in those rounds");
    return {
      closed(count) {
        rounds.inc();
        commitments.inc(count);
      },
      counted({ finalised, readings: count, spentGwei }) {
        if (finalised + spentGwei === 0) return;
        batches.inc(finalised);
        readings.inc(count);
        spent.inc(spentGwei);
      },
      stored: (latencyMs) => stored.observe(latencyMs / 1000),
      refused: (reason) => refusals.inc({ reason: nameOf(Reason, reason) }),
      submitted: (result, count) => submissions.inc({ result }, count),
      reorganised: () => reorgs.inc(),
      funded: (wei) => funded.inc(Number(wei) / 1e9),
    };
  }
}
