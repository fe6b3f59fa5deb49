// make load: fleets through Mosquitto to geth, with Etch's relay and with the obvious one.
import assert from "node:assert/strict";
import type { ChildProcess } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { hexlify, toQuantity, Wallet } from "ethers";
import { termRecord } from "../../../relay/src/admin/owner/attest.js";
import { packagePath } from "../../../relay/src/common/paths.js";
import type { ConfigInput } from "../../../relay/src/server/config.js";
import { enrol } from "../../../relay/src/store/enrolment.js";
import { column, query } from "../../../relay/src/store/session.js";
import { openStore, type Store } from "../../../relay/src/store/store.js";
import { startChild, stopChild, waitForOutput } from "../../../relay/src/tools/runners/child.js";
import { ETHER } from "../../relay/support/chain.js";
import { ModelDevice } from "../../relay/support/device.js";
import { startGeth, startMosquitto, startPostgres } from "../../relay/support/servers.js";
import { makeKeystore, spawnRelay, writeConfig } from "../../relay/support/site.js";
import { attest, deploy } from "../../relay/support/stack.js";
import { until } from "../../relay/support/waiting.js";
import { census, censusOfRounds } from "./census.js";
import { Crowd, type Outcome } from "./crowd.js";
import { cpuMs, ownCpuMs, peakMegabytes, percentile, withChildren } from "./meter.js";
import { closeBatch, visitAll } from "./visits.js";

const setting = (name: string, fallback: number) => Number(process.env[name] || fallback);
const DEVICES = setting("DEVICES", 10_000);
const AGGREGATED_DEVICES = setting("AGGREGATED_DEVICES", 10 * DEVICES);
const ROUNDS = setting("ROUNDS", 5);
const RATE = setting("RATE", 2500);
const HISTORY = setting("HISTORY", 1_000_000);
const RELAYS = setting("RELAYS", 1);
const DATABASE = process.env.DATABASE || "sqlite";
const ALL_RUNS = ["etch", "etch_with_history", "baseline", "aggregated", "aggregated_again"];
const RUNS = process.env.RUNS ? process.env.RUNS.split(",") : ALL_RUNS;
assert(
  RUNS.every((run) => ALL_RUNS.includes(run)),
  `RUNS is some of ${ALL_RUNS}`,
);
assert(["sqlite", "postgres"].includes(DATABASE), "DATABASE is sqlite or postgres");
assert(RELAYS === 1 || DATABASE === "postgres", "several relays need DATABASE=postgres");

/** The obvious relay's cost rises with the number that wait, so it is given no more than suits it. */
const BASELINE_IN_FLIGHT = 400;
const VISITS_AT_ONCE = 1000;
const ROUND_INTERVAL_MS = 3000;
const GIVE_UP_MS = 120_000;

const [output = "build"] = process.argv.slice(2);
const hasDirect = RUNS.some((run) => !run.startsWith("aggregated"));
const hasAggregated = RUNS.some((run) => run.startsWith("aggregated"));

const [key, aggregator] = [makeKeystore(), makeKeystore()];
const owner = new Wallet(hexlify(randomBytes(32)));
const terms = { chainId: 0n, contract: "", relay: key.address };
const devices = Array.from({ length: hasDirect ? DEVICES : 0 }, () => new ModelDevice(terms));
const balances = Object.fromEntries(
  [owner, aggregator, ...devices].map(({ address }) => [address, { balance: toQuantity(ETHER) }]),
);
const [geth, mosquitto, postgres] = await Promise.all([
  startGeth(balances, 1, "--txpool.globalslots", "100000", "--txpool.nolocals", "--verbosity", "3"),
  startMosquitto({ plain: true }),
  DATABASE === "postgres" ? startPostgres({ durable: true }) : undefined,
]);
terms.chainId = BigInt(geth.chainId);
// geth serves no receipt until it has indexed a block.
await until(async () => (await geth.provider.getBlockNumber()) > 1);
terms.contract = (await deploy(owner.connect(geth.provider))).address.toLowerCase();

// On the build's disk, because a temporary folder may be in memory, where a sync costs nothing.
const folder = resolve(output, "load");
rmSync(folder, { recursive: true, force: true });

/** A new database in which these devices are enrolled, and the relays' configuration for it. */
async function makeSite(name: string, fleet: ModelDevice[], settings?: Partial<ConfigInput>) {
  const directory = join(folder, `${name}.archive`);
  mkdirSync(directory, { recursive: true });
  const database = (await postgres?.database()) ?? join(folder, `${name}.db`);
  const store = await openStore(database);
  // This stores them by address. The order in which they speak would flatter the database.
  await enrol(
    store,
    fleet.map(({ address }) => ({ address })),
  );
  // The first look at each new account is spread over minutes, and would fall within the measurement.
  await query(store, "update accounts set due_at = 0");
  if (postgres) await query(store, "analyze");
  const chain = {
    id: geth.chainId,
    rpc: [geth.url],
    contract: terms.contract,
    finality: 2,
    pollMs: 250,
  };
  const parts = {
    database,
    key: key.files,
    chain,
    broker: mosquitto.broker,
    archive: { directory },
  };
  return { store, config: writeConfig({ ...parts, ...settings }) };
}

type Site = Awaited<ReturnType<typeof makeSite>>;

/** Resolves once they have done all that new devices bring. */
async function startRelays({ store, config }: Site): Promise<ChildProcess[]> {
  const node = [process.execPath, ...(process.env.RELAY_FLAGS?.match(/\S+/g) ?? [])];
  const program = [...node, packagePath("relay/dist/cli.js")];
  const relays = await Promise.all(
    Array.from({ length: RELAYS }, () => spawnRelay(config, program)),
  );
  const unready = `select 1 from accounts where due_at = 0 union all select 1 from devices where archived = 0 limit 1`;
  await until(() => relays.every((relay) => relay.output().includes("subscribed")));
  while ((await column(store, unready)).length > 0) await sleep(250);
  return relays.map(({ child }) => child);
}

const stopAll = (children: ChildProcess[]) =>
  Promise.all(children.map((child) => stopChild(child, "SIGTERM")));

async function measure(children: ChildProcess[], run: () => Promise<Outcome>) {
  const pids = children.map(({ pid }) => pid!);
  const read = () => ({
    cpu_ms_per_tx: cpuMs(pids),
    ...(postgres && { database_ms: cpuMs(withChildren(postgres.pid())) }),
    geth_ms: cpuMs([geth.pid()]),
    broker_ms: cpuMs([mosquitto.pid()]),
    devices_ms: ownCpuMs(),
  });
  const before = read();
  const { transactions, seconds, storedMs } = await run();
  const used = Object.entries(read()).map(([name, ms]) => [
    name,
    Number(((ms - before[name]) / transactions).toFixed(3)),
  ]);
  const figures = {
    ...(Object.fromEntries(used) as typeof before),
    tx_per_s: Math.round(transactions / seconds),
    transactions,
    stored_median_ms: percentile(storedMs, 0.5),
    stored_p99_ms: percentile(storedMs, 0.99),
    peak_mb: peakMegabytes(pids),
  };
  await stopAll(children);
  return figures;
}

async function measureDirect(
  children: ChildProcess[],
  run: () => Promise<Outcome>,
  holder?: Store,
) {
  const from = devices[0]!.end;
  const figures = await measure(children, run);
  const { lost, duplicated } = await census(geth.provider, devices, from, holder);
  // A reading that was never even sealed, for want of an answer, is lost too.
  const unsent = figures.transactions - devices.reduce((sum, { end }) => sum + end - from, 0);
  return { ...figures, lost: lost + unsent, duplicated };
}

/** Final batches of an earlier stream, written in the order that a fleet would have sent them. */
async function addHistory(store: Store): Promise<void> {
  const copied =
    "root, stored_at, readings, size, block_number, contract, tx_hash, gas_used, paid, leaves";
  await query(
    store,
    `with recursive turns(n) as (select 0 union all select n + 1 from turns where n + 1 < ${HISTORY / DEVICES})
     insert into batches (device, stream, first_index, variant, leaf_count, hash_id, archived, ${copied})
     select device, '0x8000000000000000', n, 0, 1, 1, 1, ${copied}
     from turns cross join (select * from batches where first_index = 0) as firsts`,
  );
  if (postgres) await query(store, "analyze");
}

async function startBaseline(): Promise<ChildProcess> {
  const options = JSON.stringify({
    rpc: geth.url,
    chainId: geth.chainId,
    broker: mosquitto.broker,
  });
  const child = startChild(process.execPath, [
    "--import",
    "tsx",
    packagePath("tests/bench/load/baseline.ts"),
    options,
  ]);
  await waitForOutput(child, /started/);
  return child;
}

async function directRuns() {
  const site = await makeSite("direct", devices);
  const crowd = new Crowd(devices);
  await crowd.connect(mosquitto.plainUrl);
  const runEtch = async (rounds: number) =>
    measureDirect(
      await startRelays(site),
      () => crowd.runEtch({ rounds, perSecond: RATE, inFlight: 4 * RATE }),
      site.store,
    );

  // Relays of their own meet the new accounts, so that the measured runs start equally cold.
  await stopAll(await startRelays(site));
  // The other runs need what a first one leaves: batches to copy, and fees on each device.
  const first = await runEtch(RUNS.includes("etch") ? ROUNDS : 1);
  const runs: Record<string, typeof first> = RUNS.includes("etch") ? { etch: first } : {};
  if (RUNS.includes("etch_with_history") && HISTORY > 0) {
    await addHistory(site.store);
    runs.etch_with_history = await runEtch(ROUNDS);
  }
  if (RUNS.includes("baseline")) {
    const pace = { rounds: 1, perSecond: RATE, inFlight: BASELINE_IN_FLIGHT };
    runs.baseline = await measureDirect([await startBaseline()], () => crowd.runBaseline(pace));
  }
  crowd.close();
  await site.store.close();
  return runs;
}

/** Waits until a count reaches a total, or stops rising. Gives when it last rose. */
async function untilAll(count: () => Promise<number>, total: number): Promise<number> {
  for (let [seen, movedAt] = [0, performance.now()]; ; await sleep(100)) {
    const now = await count();
    if (now > seen) [seen, movedAt] = [now, performance.now()];
    if (seen >= total || performance.now() - movedAt > GIVE_UP_MS) return movedAt;
  }
}

async function aggregatedRuns() {
  const fleet = Array.from(
    { length: AGGREGATED_DEVICES },
    () => new ModelDevice({ ...terms, aggregator: aggregator.address }),
  );
  await attest(owner.connect(geth.provider), terms.contract, [
    termRecord("opened", aggregator.address),
  ]);
  const site = await makeSite("aggregated", fleet, {
    aggregator: { ...aggregator.files, owner: owner.address, intervalMs: ROUND_INTERVAL_MS },
  });
  await stopAll(await startRelays(site));
  const count = (sql: string) => async () => (await column<number>(site.store, sql))[0] ?? 0;
  const commitments =
    "select sum(commitments) from rounds join accounts on address = rounds.aggregator";
  const mined = count(`${commitments} where number < included`);
  const finished = count(
    `${commitments} where rounds.state = 2 and not exists (select 1 from batches where archived = 0 and block_number >= 0)`,
  );

  const visit = async () => {
    for (const device of fleet) closeBatch(device);
    const [fromBlock, total] = [await geth.provider.getBlockNumber(), fleet.length * fleet[0]!.end];
    const figures = await measure(await startRelays(site), async () => {
      const start = performance.now();
      const storedMs = await visitAll(fleet, mosquitto.plainUrl, VISITS_AT_ONCE);
      const seconds = ((await untilAll(mined, total)) - start) / 1000;
      await untilAll(finished, total);
      return { transactions: fleet.length, seconds, storedMs };
    });
    const { address } = aggregator;
    const counts = await censusOfRounds(geth.provider, fleet, address, site.store, fromBlock);
    return { ...figures, devices: fleet.length, ...counts };
  };
  const runs: Record<string, Awaited<ReturnType<typeof visit>>> = { aggregated: await visit() };
  if (RUNS.includes("aggregated_again")) runs.aggregated_again = await visit();
  await site.store.close();
  return runs;
}

const direct = hasDirect ? await directRuns() : {};
const rounds = hasAggregated ? await aggregatedRuns() : {};
await Promise.all([geth.stop(), mosquitto.stop(), postgres?.stop()]);
rmSync(folder, { recursive: true });

const results = { ...direct, ...rounds };
const setup = { devices: DEVICES, history: HISTORY, database: DATABASE, relays: RELAYS };
writeFileSync(join(output, "load.json"), `${JSON.stringify({ ...setup, ...results }, null, 2)}\n`);
console.table(results);

const { etch, baseline, aggregated, aggregated_again: again } = results;
const against = (what: string, figure: number | undefined, target: string) =>
  Number.isFinite(figure) &&
  console.log(`${what}: ${Number(figure!.toFixed(2))} (target: ${target})`);
against("CPU ms for each direct transaction", etch?.cpu_ms_per_tx, "at most 0.63");
against("Direct transactions a second", etch?.tx_per_s, "2000");
against(
  "The obvious relay's CPU, as a multiple of Etch's",
  baseline?.cpu_ms_per_tx / etch?.cpu_ms_per_tx,
  "15",
);
against("Aggregated batches a second", aggregated?.tx_per_s, "4000");
against(
  "An aggregated batch's CPU, as a share of a direct one's",
  aggregated?.cpu_ms_per_tx / etch?.cpu_ms_per_tx,
  "at most 0.5",
);
against(
  "The same for a later visit, which also collects `final`",
  again?.cpu_ms_per_tx / etch?.cpu_ms_per_tx,
  "none",
);
against("Gas for each aggregated batch", aggregated?.gas_per_batch, "under 25");
against("Peak megabytes in the aggregated run", aggregated?.peak_mb, "under 1000");
if (
  Object.entries(results).some(
    ([name, run]) => name !== "baseline" && run.lost + run.duplicated > 0,
  )
)
  process.exitCode = 1;
