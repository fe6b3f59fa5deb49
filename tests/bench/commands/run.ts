// `make command-bench`: the CPU time of the commands and the API, at a usual size and at ten times it.
// PARTS and SCALES choose what is run. docs/operators/cli.md has the figures.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { RoundState } from "../../../relay/src/domain/round/round.js";
import { ChainNode } from "../../../relay/src/eth/node.js";
import { Metrics } from "../../../relay/src/server/metrics.js";
import { Archive } from "../../../relay/src/store/archive/archive.js";
import { query } from "../../../relay/src/store/session.js";
import { openStore } from "../../../relay/src/store/store.js";
import { startHttp } from "../../../relay/src/transport/http/server.js";
import { etch, measured, saved } from "../../relay/cli/cli.js";
import { balancer, CHAIN_ID, NOTARY, serve } from "../../relay/evidence/shipper/chain.js";
import { storeOf } from "../../relay/evidence/shipper/store.js";
import { OWNER } from "../../relay/evidence/shipper/story.js";
import { startPostgres } from "../../relay/support/servers.js";
import { makeKeystore, writeConfig } from "../../relay/support/site.js";
import { startChain } from "../../relay/support/stack.js";
import { scratchFolder } from "../../relay/support/waiting.js";
import { writeHistory } from "./history.js";

const SCALES = (process.env.SCALES ?? "1,10").split(",").map(Number);
const [DEVICES, HOURS, SHIPPED, RECORDS] = [10_000, 168, 50, 1000];
const REQUESTS = 5;

const seconds = new Map<string, string[]>();

function note(name: string, figure: string): void {
  seconds.set(name, [...(seconds.get(name) ?? []), figure]);
  console.error(`${name}: ${figure}`);
}

async function time(name: string, ...words: unknown[]) {
  note(name, (await measured(...words.flat())).cpuSeconds.toFixed(2));
}

const randomAddress = () => `0x${randomBytes(20).toString("hex")}`;
const sheet = (heading: string, addresses: string[]) =>
  saved([`address,${heading}`, ...addresses.map((each, i) => `${each},Unit ${i}`)].join("\n"));

/** The database gets its history by a restore from the archive. */
async function makeSite(scale: number) {
  const folder = scratchFolder();
  const file = (name: string) => join(folder, name);
  const [database, directory] = [file("etch.db"), file("archive")];
  mkdirSync(directory);
  const history = await writeHistory(new Archive(directory), scale * HOURS, scale * SHIPPED);
  const { chain, addresses } = history;
  await (await storeOf({ chain, batches: [], rounds: [] }, database)).close();
  const rpc = await serve(balancer(chain));
  const settings = { id: `${CHAIN_ID}`, rpc: [rpc], contract: NOTARY };
  const config = ["-c", writeConfig({ database, archive: { directory }, chain: settings })];
  const onChain = ["--chain", CHAIN_ID, "--contract", NOTARY];

  const fleet = Array.from({ length: scale * DEVICES }, (_, i) => addresses[i] ?? randomAddress());
  await time("`device import`", "device", "import", sheet("label", fleet), config);
  await time("`backup`", "backup", file("backup.db"), config);
  await time(
    "`restore`, with the whole history from the archive",
    "restore",
    file("backup.db"),
    config,
  );

  // What a running relay would have noted since.
  const store = await openStore(database);
  await query(store, `update rounds set state = ${RoundState.settled}`);
  await query(store, "update accounts set last_contact = ?, policy_version = 1, relay_prefix = ?", [
    Date.now(),
    NOTARY.slice(0, 10),
  ]);
  await store.close();
  return {
    ...history,
    scale,
    file,
    database,
    directory,
    config,
    onChain,
    trust: ["--rpc", rpc, ...onChain],
  };
}

type Site = Awaited<ReturnType<typeof makeSite>>;

async function timeEvidence({ addresses, file, directory, config, trust, since, until }: Site) {
  const [direct, inRounds] = addresses;
  const owner = ["--owner", OWNER];
  const [proof, page] = [file("proof.json"), ["-o", file("report.html"), "--limit", "Cel=2..8"]];
  await time("`proof`", "proof", inRounds, 5000, "-o", proof, config);
  await time("`proof`, from the archive", "proof", inRounds, 5000, "--export", directory);
  await time("`verify`", "verify", proof, "--device", inRounds, trust, owner);

  const [history, rounds, shipment] = ["a", "b", "c"].map((name) => file(`${name}.jsonl`));
  await time("`export` of a history", "export", direct, "-o", history, config);
  await time("`export` of it as CSV", "export", direct, "-o", file("a.csv"), config);
  await time("`audit` of it", "audit", direct, history, trust);
  await time("`report` of it", "report", direct, history, trust, page);
  await time("`export` of a history in rounds", "export", inRounds, "-o", rounds, config);
  await time("`audit` of that", "audit", inRounds, rounds, trust, owner);
  await time("`audit` of that from the archive", "audit", inRounds, directory, trust, owner);

  const window = [...owner, "--since", since, "--until", until];
  await time("`export` of a shipment", "export", "all", window, "-o", shipment, config);
  await time("`audit` of the shipment", "audit", "all", shipment, trust, window);
  await time("`report` of the shipment", "report", "all", shipment, trust, window, page);
}

/** The least of a few requests, with the client's own time. */
async function timeApi({ database, chain, addresses: [direct, inRounds], since }: Site) {
  const store = await openStore(database);
  const { registry } = new Metrics(store);
  const node = new ChainNode(balancer(chain));
  const options = { store, node, registry, finality: "finalized", faults: async () => [] };
  const { url, stop } = await startHttp({ ...options, host: "127.0.0.1", port: 0 });
  const paths = {
    "API: the fleet's summary": "api/fleet",
    "API: a page of devices": "api/devices",
    "API: a search of devices": "api/devices?search=unit+777",
    "API: one device": `api/devices/${direct}`,
    "API: 1,000 readings since a time": `api/devices/${direct}/readings?limit=1000&since=${since}`,
    "API: a proof": `api/devices/${inRounds}/proofs/5000`,
    "API: 10,000 entries of the feed": "api/feed?limit=10000",
    "API: the metrics": "metrics",
  };
  for (const [name, path] of Object.entries(paths)) {
    let least = Infinity;
    for (let i = 0; i < REQUESTS; i++) {
      const before = process.cpuUsage();
      const response = await fetch(`${url}/${path}`);
      await response.arrayBuffer();
      assert.equal(response.status, 200, path);
      const { user, system } = process.cpuUsage(before);
      least = Math.min(least, (user + system) / 1e6);
    }
    note(name, least.toFixed(3));
  }
  await stop();
  await store.close();
}

const keyOptions = ({ files }) => [
  "--keystore",
  files.keystore,
  "--password-file",
  files.passwordFile,
];

async function timeUpdates({ file, config, onChain }: Site) {
  const key = makeKeystore();
  const first = await etch("policy", ...onChain, "--owner", key.address, "--relay", NOTARY);
  const second = saved(await etch("policy", "--from", saved(first)));
  const third = saved(await etch("policy", "--from", second));
  const update = ["device", "update", "--all", ...config, "--policy"];
  await time("`device update --all`", update, second, keyOptions(key));
  const [request, signed] = [file("request.json"), file("signed.json")];
  await time("`device update --all --prepare`", update, third, "--prepare", request);
  await time(
    "`owner sign` of that update",
    "owner",
    "sign",
    request,
    "--yes",
    "-o",
    signed,
    keyOptions(key),
  );
  await time("`device submit` of that update", "device", "submit", signed, config);
}

async function timeRecords({ scale }: Site) {
  const { anvil, chainId, contract, fund } = await startChain("Notary");
  const key = makeKeystore();
  await fund(key.address);
  const notary = ["--rpc", anvil.url, "--chain", chainId, "--contract", contract];
  const records = sheet("serial", Array.from({ length: scale * RECORDS }, randomAddress));
  await time("`owner import`", "owner", "import", records, notary, keyOptions(key));
  await time("`owner list`", "owner", "list", "--owner", key.address, notary);
  await anvil.stop();
}

async function timeMove({ config }: Site) {
  const postgres = await startPostgres();
  await time("`move`, without PostgreSQL's own time", "move", await postgres.database(), config);
  await postgres.stop();
}

const PARTS = {
  updates: timeUpdates,
  records: timeRecords,
  evidence: timeEvidence,
  api: timeApi,
  move: timeMove,
};

for (const scale of SCALES) {
  await time("`--help`", "--help");
  const site = await makeSite(scale);
  await time("`device list`", "device", "list", site.config);
  await time("`device show`", "device", "show", site.addresses[0], site.config);
  for (const name of process.env.PARTS?.split(",") ?? Object.keys(PARTS)) await PARTS[name](site);
}
console.log(`| CPU seconds | ${SCALES.map((scale) => `x${scale}`).join(" | ")} |`);
console.log(`|---|${"--:|".repeat(SCALES.length)}`);
for (const [name, figures] of seconds) console.log(`| ${name} | ${figures.join(" | ")} |`);
