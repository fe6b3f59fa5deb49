// Real servers on loopback, each with its own scratch folder.
import { execFileSync } from "node:child_process";
import { chownSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { JsonRpcProvider, toQuantity } from "ethers";
import pg from "pg";
import { Authority } from "../../../relay/src/admin/pki/authority.js";
import { packagePath } from "../../../relay/src/common/paths.js";
import { startChild, stopChild, waitForOutput } from "../../../relay/src/tools/runners/child.js";
import { freePort, scratchFolder } from "./waiting.js";

const NOBODY = 65534;
const isRoot = process.getuid?.() === 0;
const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };

export async function makePki() {
  const folder = scratchFolder();
  const authority = await Authority.create(folder);
  const hosts = ["localhost", "127.0.0.1"];
  await authority.certifyKey("broker", { name: "localhost", hosts, role: "server", days: 2 });
  const files = (name: string) => ({
    ca: join(folder, "ca.crt"),
    cert: join(folder, `${name}.crt`),
    key: join(folder, `${name}.key`),
  });
  /** Makes a client's certificate, and gives it as mqtt.js takes it. */
  const credentials = async (name: string) => {
    await authority.certifyKey(name, { name, role: "client", days: 2 });
    const { ca, cert, key } = files(name);
    return { ca: readFileSync(ca), cert: readFileSync(cert), key: readFileSync(key) };
  };
  await credentials("relay");
  return { folder, files, credentials };
}

export async function runMosquitto(configuration: string) {
  const file = join(scratchFolder(), "mosquitto.conf");
  writeFileSync(file, `${isRoot ? "user root" : ""}\nconnection_messages false\n${configuration}`);
  const launch = async () => {
    const child = startChild("mosquitto", ["-c", file], { env });
    await waitForOutput(child, /mosquitto version \S+ running/);
    return child;
  };
  let child = await launch();
  return {
    pid: () => child.pid!,
    stop: () => stopChild(child),
    async resume() {
      child = await launch();
    },
  };
}

/**
 * The shipped configuration, with its folder and ports replaced. `plainUrl`, if asked for, is one
 * more listener with no TLS, for crowds of devices.
 */
export async function startMosquitto({ plain = false } = {}) {
  const pki = await makePki();
  const [devicePort, relayPort, plainPort] = [await freePort(), await freePort(), await freePort()];
  let shipped = readFileSync(packagePath("relay/deploy/mosquitto.conf"), "utf8")
    .replaceAll("/etc/etch/pki", pki.folder)
    .replace("listener 8883", `listener ${devicePort} 127.0.0.1`)
    .replace("listener 8884", `listener ${relayPort}`);
  if (plain) {
    shipped = shipped.replace("allow_anonymous false", "allow_anonymous true");
    shipped += `listener ${plainPort} 127.0.0.1\n`;
  }
  const server = await runMosquitto(shipped);
  return {
    pki,
    deviceUrl: `mqtts://127.0.0.1:${devicePort}`,
    /** The ACL holds there too: give the address as the user name. */
    plainUrl: `mqtt://127.0.0.1:${plainPort}`,
    /** The `broker` section of a relay's configuration. */
    broker: { url: `mqtts://127.0.0.1:${relayPort}`, ...pki.files("relay") },
    async restart() {
      await server.stop();
      await server.resume();
    },
    pid: server.pid,
    stop: server.stop,
  };
}

function postgresProgram(name: string): string {
  const debian = "/usr/lib/postgresql";
  const version = existsSync(debian) && Math.max(...readdirSync(debian).map(Number));
  return version ? join(debian, `${version}`, "bin", name) : name;
}

export async function startPostgres({ durable = false } = {}) {
  const folder = scratchFolder();
  // PostgreSQL will not run as root.
  const options = { cwd: folder, ...(isRoot && { uid: NOBODY, gid: NOBODY }) };
  if (isRoot) chownSync(folder, NOBODY, NOBODY);
  const init = [
    "-D",
    folder,
    "-U",
    "etch",
    "-A",
    "trust",
    "-E",
    "UTF8",
    "--no-locale",
    "--no-sync",
  ];
  execFileSync(postgresProgram("initdb"), init, { ...options, stdio: "pipe" });
  const port = await freePort();
  const launch = async () => {
    // By default with no fsync, which guards against a power cut and not against the crashes made here.
    const args = [
      "-D",
      folder,
      "-h",
      "127.0.0.1",
      "-p",
      `${port}`,
      "-k",
      "",
      ...(durable ? [] : ["-F"]),
    ];
    const child = startChild(postgresProgram("postgres"), args, options);
    await waitForOutput(child, /ready to accept connections/);
    return child;
  };
  let child = await launch();
  let databases = 0;
  const urlOf = (name: string) => `postgres://etch@127.0.0.1:${port}/${name}`;
  /** SIGQUIT ends it with no checkpoint, as a crash would. */
  const stop = () => stopChild(child, "SIGQUIT");
  return {
    pid: () => child.pid!,
    /** The URL of a new, empty database. */
    async database() {
      const name = `etch${++databases}`;
      const client = new pg.Client(urlOf("postgres"));
      await client.connect();
      await client.query(`create database ${name}`);
      await client.end();
      return urlOf(name);
    },
    stop,
    async resume() {
      child = await launch();
    },
  };
}

/** mk/relay.mk builds it, and names it here. */
export const GETH = process.env.GETH && existsSync(process.env.GETH) ? process.env.GETH : undefined;

/** geth's development chain, with these accounts in its genesis. With no period it mines each transaction at once. */
export async function startGeth(alloc: Record<string, object>, period: number, ...args: string[]) {
  const folder = scratchFolder();
  const run = (...words: string[]) => execFileSync(GETH!, words, { stdio: "pipe" }).toString();
  const genesis = JSON.parse(run("--dev", "dumpgenesis"));
  const gasLimit = 1_000_000_000;
  genesis.gasLimit = toQuantity(gasLimit);
  Object.assign(genesis.alloc, alloc);
  writeFileSync(join(folder, "genesis.json"), JSON.stringify(genesis));
  run("--datadir", folder, "init", join(folder, "genesis.json"));

  const child = startChild(GETH!, [
    ...["--dev", "--dev.period", `${period}`, "--dev.gaslimit", `${gasLimit}`, "--datadir", folder],
    ...["--miner.gaslimit", `${gasLimit}`, "--ipcdisable", "--nodiscover", "--maxpeers", "0"],
    ...["--http", "--http.addr", "127.0.0.1", "--http.port", "0", "--http.api", "eth,txpool"],
    ...["--rpc.txfeecap", "0", ...args],
  ]);
  const port = (await waitForOutput(child, /HTTP server started +endpoint=127.0.0.1:(\d+) /))[1];
  const url = `http://127.0.0.1:${port}`;
  const chainId: number = genesis.config.chainId;
  const options = { staticNetwork: true, cacheTimeout: -1, pollingInterval: 100 };
  const provider = new JsonRpcProvider(url, chainId, options);
  return {
    url,
    chainId,
    provider,
    pid: () => child.pid!,
    async stop() {
      provider.destroy();
      await stopChild(child);
    },
  };
}
