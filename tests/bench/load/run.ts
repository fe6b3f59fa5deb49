// make load: a fleet through Mosquitto to geth, with Etch's relay and then with the obvious one.
import type { ChildProcess } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { hexlify, toQuantity, Wallet } from "ethers";
import { sql } from "kysely";
import { packagePath } from "../../../relay/src/common/paths.js";
import { enrol } from "../../../relay/src/store/enrolment.js";
import { openStore, type Store } from "../../../relay/src/store/store.js";
import { startChild, stopChild, waitForOutput } from "../../../relay/src/tools/runners/child.js";
import { ETHER } from "../../relay/support/chain.js";
import { ModelDevice } from "../../relay/support/device.js";
import { startGeth, startMosquitto } from "../../relay/support/servers.js";
import { makeKeystore, spawnRelay, writeConfig } from "../../relay/support/site.js";
import { deploy } from "../../relay/support/stack.js";
import { until } from "../../relay/support/waiting.js";
import { census } from "./census.js";
import { Crowd, type Outcome } from "./crowd.js";

const setting = (name: string, fallback: number) => Number(process.env[name] || fallback);
const DEVICES = setting("DEVICES", 10_000);
const ROUNDS = setting("ROUNDS", 5);
const RATE = setting("RATE", 2500);
const HISTORY = setting("HISTORY", 1_000_000);
/** The obvious relay's cost rises with the number that wait, so it is given no more than suits it. */
const BASELINE_IN_FLIGHT = 400;
/** /proc counts CPU time in hundredths of a second. */
const MS_PER_TICK = 10;

const [output = "build"] = process.argv.slice(2);

function cpuMs({ pid }: ChildProcess): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8")
    .split(") ")[1]!
    .split(" ")
    .slice(11, 13);
  return (Number(user) + Number(system)) * MS_PER_TICK;
}

function peakMegabytes({ pid }: ChildProcess): number {
  const kilobytes = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))![1];
  return Math.round((Number(kilobytes) * 1024) / 1e6);
}

function percentile(values: number[], share: number): number | undefined {
  const value = values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];
  return value && Math.round(value);
}

/** Final batches of an earlier stream, written in the order that a fleet would have sent them. */
async function addHistory({ db }: Store): Promise<void> {
  await sql`
    with recursive turns(n) as (select 0 union all select n + 1 from turns where n + 1 < ${HISTORY / DEVICES})
    insert into batches
    select device, '0x8000000000000000', n, 0, 1, 1, root, stored_at, readings, size,
      block_number, contract, tx_hash, gas_used, paid, 0, leaves
    from turns cross join (select * from batches where first_index = 0)`.execute(db);
}

const key = makeKeystore();
const deployer = new Wallet(hexlify(randomBytes(32)));
const terms = { chainId: 0n, contract: "", relay: key.address };
const devices = Array.from({ length: DEVICES }, () => new ModelDevice(terms));
const balances = Object.fromEntries(
  [deployer, ...devices].map(({ address }) => [address, { balance: toQuantity(ETHER) }]),
);
const [geth, mosquitto] = await Promise.all([
  startGeth(balances, 1, "--txpool.globalslots", "100000", "--txpool.nolocals", "--verbosity", "3"),
  startMosquitto({ plain: true }),
]);
terms.chainId = BigInt(geth.chainId);
// geth serves no receipt until it has indexed a block.
await until(async () => (await geth.provider.getBlockNumber()) > 1);
terms.contract = (await deploy(deployer.connect(geth.provider))).address.toLowerCase();

// On the build's disk, because a temporary folder may be in memory, where a sync costs nothing.
const folder = resolve(output, "load");
rmSync(folder, { recursive: true, force: true });
mkdirSync(folder, { recursive: true });
const database = join(folder, "etch.db");
const store = await openStore(database);
// Not in the order in which they speak, which would flatter the database.
const addresses = devices.map(({ address }) => address).sort();
await enrol(
  store,
  addresses.map((address) => ({ address })),
);
const chain = {
  id: geth.chainId,
  rpc: [geth.url],
  contract: terms.contract,
  finality: 2,
  pollMs: 250,
};
const config = writeConfig({ database, key: key.files, chain, broker: mosquitto.broker });

const crowd = new Crowd(devices);
await crowd.connect(mosquitto.plainUrl);

async function measure(child: ChildProcess, run: () => Promise<Outcome>, holder?: Store) {
  const [from, before] = [devices[0]!.end, cpuMs(child)];
  const { transactions, seconds, storedMs } = await run();
  const figures = {
    cpu_ms_per_tx: Number(((cpuMs(child) - before) / transactions).toFixed(3)),
    tx_per_s: Math.round(transactions / seconds),
    transactions,
    stored_median_ms: percentile(storedMs, 0.5),
    stored_p99_ms: percentile(storedMs, 0.99),
    peak_mb: peakMegabytes(child),
  };
  await stopChild(child, "SIGTERM");
  const { lost, duplicated } = await census(geth.provider, devices, from, holder);
  // A reading that was never even sealed, for want of an answer, is lost too.
  const unsent = transactions - devices.reduce((sum, { end }) => sum + end - from, 0);
  return { ...figures, lost: lost + unsent, duplicated };
}

async function startEtch(): Promise<ChildProcess> {
  const node = [process.execPath, ...(process.env.RELAY_FLAGS?.split(" ") ?? [])];
  const relay = await spawnRelay(config, [...node, packagePath("relay/dist/cli.js")]);
  const unknown = store.db
    .selectFrom("accounts")
    .select("address")
    .where("probed_at", "is", null)
    .limit(1);
  await until(
    async () => relay.output().includes("subscribed") && !(await unknown.executeTakeFirst()),
  );
  return relay.child;
}

async function measureEtch() {
  const pace = { rounds: ROUNDS, perSecond: RATE, inFlight: 4 * RATE };
  return measure(await startEtch(), () => crowd.runEtch(pace), store);
}

async function measureBaseline() {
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
  return measure(child, () =>
    crowd.runBaseline({ rounds: 1, perSecond: RATE, inFlight: BASELINE_IN_FLIGHT }),
  );
}

// A relay of its own meets the new accounts, so that both measured runs start equally cold.
await stopChild(await startEtch(), "SIGTERM");
const etch = await measureEtch();
if (HISTORY > 0) await addHistory(store);
const withHistory = HISTORY > 0 ? await measureEtch() : undefined;
const baseline = await measureBaseline();
await Promise.all([crowd.close(), store.close()]);
await Promise.all([geth.stop(), mosquitto.stop()]);
rmSync(folder, { recursive: true });

const results = { etch, ...(withHistory && { etch_with_history: withHistory }), baseline };
writeFileSync(
  join(output, "load.json"),
  `${JSON.stringify({ devices: DEVICES, history: HISTORY, ...results }, null, 2)}\n`,
);
console.table(results);
const ratio = baseline.cpu_ms_per_tx / etch.cpu_ms_per_tx;
console.log(
  `${DEVICES} devices: the obvious relay takes ${ratio.toFixed(1)} times Etch's CPU for each transaction`,
);
if ([etch, withHistory].some((run) => run && run.lost + run.duplicated > 0)) process.exitCode = 1;
