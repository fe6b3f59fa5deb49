// Types the commands of docs/operators/operating.md into a shell. While its five devices record, it
// then changes the relay's key, and moves the treasury's into a signer, as keys.md says.
import assert from "node:assert/strict";
import type { ChildProcess } from "node:child_process";
import { existsSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { Wallet } from "ethers";
import { parse, stringify } from "yaml";
import { packagePath } from "../../../relay/src/common/paths.js";
import { startChild, stopChild, waitForOutput } from "../../../relay/src/tools/runners/child.js";
import { attempt, built, CLI, etch, fails, saved } from "../cli/cli.js";
import { startSigner } from "../support/signer.js";
import { spawnRelay } from "../support/site.js";
import { freePort, scratchFolder, until } from "../support/waiting.js";

const guide = readFileSync(packagePath("docs/operators/operating.md"), "utf8");
const section = guide.split("\n## ").find((text) => text.startsWith("A fleet in ten commands"))!;
const script = [...section.matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block).join("");
/** A loop is one command. */
const commands = script.trim().split(/\n(?! |done)/);

const checkout = scratchFolder();
for (const name of ["relay", "node_modules"]) symlinkSync(packagePath(name), join(checkout, name));
symlinkSync(dirname(built("etch-device")), join(checkout, "build"));
const inFleet = (name: string) => join(checkout, "fleet", name);
const config = ["-c", inFleet("relay.yaml")];

const ports = {
  8545: await freePort(),
  8883: await freePort(),
  7000: await freePort(),
  8080: await freePort(),
};
Object.assign(process.env, { ETCH_BROKER_LISTEN_PORT: ports[8883], ETCH_HTTP_PORT: ports[8080] });
const rpc = `http://127.0.0.1:${ports[8545]}`;

// In a process group of its own, so that its jobs end with it.
const shell = startChild("bash", ["-e", "-O", "expand_aliases"], { cwd: checkout, detached: true });
shell.setMaxListeners(0).stdin!.write("trap 'kill -KILL 0' EXIT\n");
let relay: ChildProcess | undefined;
let printed = "";
shell.stdout!.on("data", (chunk) => {
  printed += chunk;
});
after(async () => {
  shell.stdin!.end();
  await stopChild(shell, "SIGTERM");
  if (relay) await stopChild(relay);
});

async function type(command: string): Promise<void> {
  const done = waitForOutput(shell, /^typed$/m);
  shell.stdin!.write(`${command.replace(/8545|8883|7000/g, (port) => ports[port])}\necho typed\n`);
  await done;
}

const api = (path: string) =>
  fetch(`http://127.0.0.1:${ports[8080]}/api/${path}`).then(
    (response) => response.json(),
    () => undefined,
  );
const devices = async () => (await api("devices"))?.devices ?? [];

/** From each device's own last status. It counts as final only what a key that it trusts has signed. */
const counts = (name: "recorded" | "final") =>
  [1, 2, 3, 4, 5].map((n) => {
    const log = readFileSync(inFleet(`device-${n}.log`), "utf8");
    return Number([...log.matchAll(new RegExp(` ${name}=(\\d+)`, "g"))].at(-1)?.[1] ?? 0);
  });

async function allGoOn(): Promise<void> {
  const recorded = counts("recorded");
  await until(() => counts("final").every((final, i) => final > recorded[i]));
}

async function restartWith(change: (settings) => void): Promise<void> {
  const settings = parse(readFileSync(inFleet("relay.yaml"), "utf8"), { schema: "failsafe" });
  change(settings);
  writeFileSync(inFleet("relay.yaml"), stringify(settings));
  await (relay ? stopChild(relay, "SIGTERM") : type("kill $RELAY; wait $RELAY"));
  relay = (await spawnRelay(inFleet("relay.yaml"), [process.execPath, CLI])).child;
}

const laptop = scratchFolder();
let secondPolicy = "";
const keyIn = (folder: string, name: string) => [
  ...["--keystore", join(folder, `${name}.json`)],
  ...["--password-file", join(folder, `${name}.password`)],
];

test("at most ten commands get five devices notarising over mutual TLS", async () => {
  assert.ok(commands.length <= 10, commands.join("\n\n"));
  for (const command of commands) {
    // This check depends on the same targets, and must not build into the tree as it runs.
    if (command.startsWith("make ")) {
      for (const target of command.split(" ").slice(1))
        assert.ok(existsSync(join(checkout, target)));
    } else {
      await type(command);
    }
    if (command.startsWith("etch relay")) await type("RELAY=$!");
  }
  await until(() => printed.match(/ TL-\d$/gm)?.length === 5);
  await allGoOn();
  await until(async () => (await devices()).every(({ status }) => status === "ok"));
  assert.match(readFileSync(inFleet("relay.log"), "utf8"), /"broker":"mqtts:/);
  assert.ok(existsSync(inFleet("etch.db.archive")));
});

test("the relay's key changes by an update that is signed on another machine", async () => {
  for (const name of ["owner.json", "owner.password"])
    renameSync(inFleet(name), join(laptop, name));
  const [, keystore, , passwordFile] = keyIn(inFleet(""), "relay-key-2");
  const address = await etch("key", "new", keystore, "--password-file", passwordFile);
  await restartWith((settings) => {
    settings.formerKey = settings.key;
    settings.key = { keystore, passwordFile };
  });
  await allGoOn();
  assert.ok((await devices()).every(({ status }) => status !== "wrong relay"));

  const policy = saved(await etch("policy", "--from", inFleet("policy.txt"), "--relay", address));
  secondPolicy = policy;
  const [request, signed] = [join(laptop, "request.json"), join(laptop, "signed.json")];
  const prepare = [
    "device",
    "update",
    "--all",
    ...config,
    "--policy",
    policy,
    "--prepare",
    request,
  ];
  assert.equal(await etch(...prepare), "Prepared version 2 for 5 devices.");
  const sign = ["owner", "sign", request, ...keyIn(laptop, "owner"), "-o", signed];
  const shown = new RegExp(
    `owner +0x\\w+ \\(this key\\)\n  relay +${address}\n.*nothing was signed`,
    "is",
  );
  await fails(shown, ...sign);
  await fails(/is not signed/, "device", "submit", request, ...config);
  await etch(...sign, "--yes");
  const altered = readFileSync(signed, "utf8").replace(
    address.slice(2).toLowerCase(),
    "11".repeat(20),
  );
  await fails(/has been altered/, "device", "submit", saved(altered), ...config);
  assert.equal(
    await etch("device", "submit", signed, ...config),
    "Queued version 2 for 5 devices.",
  );

  await until(async () => /5 with it, and 0 yet to take it/.test((await attempt(...prepare)).all));
});

test("devices go on with the new key alone, and a signer tops up one that goes to direct commits", async () => {
  const [json, password] = ["json", "password"].map((kind) =>
    readFileSync(inFleet(`treasury.${kind}`), "utf8"),
  );
  const treasury = new Wallet(Wallet.fromEncryptedJsonSync(json, password.trim()).privateKey);
  const { url } = await startSigner("clef", treasury);
  await restartWith((settings) => {
    const { keystore, passwordFile, ...terms } = settings.funding;
    settings.funding = { ...terms, signer: url, account: treasury.address };
    settings.formerKey = undefined;
  });
  await allGoOn();
  const all = await devices();
  assert.ok(all.every(({ balance }) => !Number(balance)));
  const { address } = all[0];
  const direct = saved(await etch("policy", "--from", secondPolicy, "--direct"));
  await etch("device", "update", address, "--policy", direct, ...config, ...keyIn(laptop, "owner"));
  await until(async () => (await api(`devices/${address}`))?.nonce > 0);
  await allGoOn();

  const contract = /CONTRACT=(\w+)/.exec(printed)![1];
  const aggregator = /AGGREGATOR=(\w+)/.exec(printed)![1];
  const history = saved(await etch("export", address, ...config));
  const scope = [
    "--rpc",
    rpc,
    "--chain",
    31337,
    "--contract",
    contract,
    "--aggregator",
    aggregator,
  ];
  const toBlock = JSON.parse(readFileSync(history, "utf8").split("\n")[0]).toBlock;
  assert.match(await etch("audit", address, history, ...scope, "--to-block", toBlock), /PASSED/);
});
