// From nothing to a retired device, by the commands of docs/operators/operating.md and docs/operators/lifecycle.md.
// The Linux device has its shell and its link on two serial ports, and Mosquitto asks for TLS.
import assert from "node:assert/strict";
import type { ChildProcess } from "node:child_process";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { parseEther } from "ethers";
import mqtt from "mqtt";
import { quantity } from "../../../relay/src/eth/node.js";
import { startChild, stopChild, waitForOutput } from "../../../relay/src/tools/runners/child.js";
import { drain } from "../../../relay/src/tools/runners/runners.js";
import { withSerialShell } from "../../../relay/src/transport/serial/serial.js";
import type { DeviceShell } from "../../../relay/src/transport/serial/shell.js";
import { startMosquitto } from "../support/servers.js";
import { makeKeystore, QUICK, spawnRelay, writeConfig } from "../support/site.js";
import { startAnvil } from "../support/stack.js";
import { freePort, scratchFolder, until } from "../support/waiting.js";
import { built, CLI, etch, fails, saved } from "./cli.js";

const folder = scratchFolder();
const anvil = await startAnvil({ args: ["--slots-in-an-epoch", "0"] });
const mosquitto = await startMosquitto();
const [link, port] = [join(folder, "link"), join(folder, "shell")];
const powered: ChildProcess[] = [];
let relay: ChildProcess | undefined;
const powerDown = () => Promise.all(powered.splice(0).map((child) => stopChild(child, "SIGTERM")));
after(() => Promise.all([anvil.stop(), mosquitto.stop(), powerDown(), relay && stopChild(relay)]));

async function serialPort(path: string, other: string): Promise<void> {
  powered.push(startChild("socat", [`PTY,link=${path},rawer`, other], { stdio: "ignore" }));
  await until(() => existsSync(path));
}

/** Starts the device afresh, as when it wakes, and perhaps a bridge for it. */
async function powerUp(...bridgeOptions: string[]): Promise<void> {
  await powerDown();
  const linkPort = await freePort();
  await serialPort(link, `TCP-LISTEN:${linkPort},bind=127.0.0.1,reuseaddr`);
  if (bridgeOptions.length > 0) {
    powered.push(startChild(process.execPath, [CLI, "bridge", "--port", link, ...bridgeOptions]));
    await waitForOutput(powered.at(-1)!, /Bridging/);
  }
  await serialPort(
    port,
    `EXEC:${built("etch-device")} --state ${folder}/state --bridge ${linkPort}`,
  );
}

const onShell = <T>(work: (shell: DeviceShell) => Promise<T>) =>
  withSerialShell({ port, baud: 115_200 }, work);

const keyOptions = ({ files }: ReturnType<typeof makeKeystore>) => [
  "--keystore",
  files.keystore,
  "--password-file",
  files.passwordFile,
];
const [owner, heir, stranger] = [makeKeystore(), makeKeystore(), makeKeystore()];
for (const { address } of [owner, heir])
  await anvil.provider.send("anvil_setBalance", [address, quantity(parseEther("1"))]);

describe("a device's life", async () => {
  const chain = ["--rpc", anvil.url, "--chain", anvil.chainId];
  const key = {
    keystore: join(folder, "relay.json"),
    passwordFile: join(folder, "relay.password"),
  };
  const newKey = ["key", "new", key.keystore, "--password-file", key.passwordFile];
  const relayAddress = await etch(...newKey);
  const contract = await etch("deploy", ...chain, ...keyOptions(owner));
  const trust = [...chain, "--contract", contract];
  const ca = mosquitto.pki.folder;
  const configFile = writeConfig({
    ...{ database: join(folder, "etch.db"), key, broker: mosquitto.broker, timing: QUICK },
    chain: { id: anvil.chainId, rpc: [anvil.url], contract, pollMs: 50 },
  });
  const config = ["-c", configFile];
  const parties = ["--chain", anvil.chainId, "--contract", contract, "--relay", relayAddress];
  const first = saved(await etch("policy", ...parties, "--owner", owner.address));
  const provision = [
    "provision",
    ...config,
    "--port",
    port,
    "--policy",
    first,
    "--serial",
    "=TL-1",
  ];
  let device = "";
  const wake = () => powerUp("--broker", mosquitto.deviceUrl, "--ca", ca);
  const notarise = (text: string) =>
    onShell(async (shell) => {
      await shell.run(`record ${text}`);
      await drain(shell);
      return shell.run("info");
    });

  test("keys are private, and are never overwritten", async () => {
    const authority = readFileSync(join(ca, "ca.key"));
    await etch("ca", "init", ca, "--host", "127.0.0.1");
    await mosquitto.restart();
    assert.deepEqual(readFileSync(join(ca, "ca.key")), authority);
    for (const path of [key.keystore, key.passwordFile, join(ca, "ca.key")])
      assert.equal(statSync(path).mode & 0o77, 0);
    await fails(/relay.json: file already exists/, ...newKey);
  });

  test("provisioning can be repeated, and funds once", async () => {
    await powerUp();
    const funded = [...provision, "--fund", "0.01ether", ...keyOptions(owner)];
    const label = await etch(...funded);
    assert.match(label, /^address,serial,owner,.*\n0x[0-9a-f]{40},'=TL-1,/);
    assert.equal(await etch(...funded), label);
    device = label.split("\n")[1]!.slice(0, 42);
    assert.equal(await anvil.provider.getBalance(device), parseEther("0.01"));
    await fails(/already enrolled as "=TL-1"/, ...provision, "--serial", "TL-2");
    const other = saved(await etch("policy", ...parties, "--owner", stranger.address));
    await fails(/provisioned already, with owner/, ...provision, "--policy", other);
    await etch("owner", "import", saved(label), ...trust, ...keyOptions(owner));
  });

  test("a reading crosses a serial bridge and mutual TLS, and its proof names the instrument", async () => {
    await etch("device", "credential", device, ...config, "--ca", ca, "--for-bridge");
    relay = (await spawnRelay(configFile, [process.execPath, CLI])).child;
    await wake();
    await notarise("4.1");
    const entries = (await etch("export", device, ...config))
      .split("\n")
      .map((line) => JSON.parse(line));
    const proof = saved(
      await etch("proof", device, entries.find(({ text }) => text === "4.1").index, ...config),
    );
    const verdict = await etch(
      "verify",
      proof,
      ...trust,
      "--device",
      device,
      "--owner",
      owner.address,
    );
    assert.match(verdict, /reading: 4.1\n.*owner: instrument, serial =TL-1 \(record /s);
    assert.match(
      await etch("device", "list", ...config),
      new RegExp(`${device} +ok .* ago +0 .* =TL-1$`),
    );
  });

  test("only the owner updates the policy, and only forwards", async () => {
    const second = saved(
      await etch("policy", "--from", first, "--owner", heir.address, "--refill", "1gwei"),
    );
    const update = ["device", "update", "--all", ...config, "--policy", second];
    await fails(/the owner of 0x\w+ is/, ...update, ...keyOptions(stranger));
    const astray = saved(await etch("policy", "--from", first, "--contract", stranger.address));
    await fails(
      /does not name the policy's contract/,
      ...update,
      "--policy",
      astray,
      ...keyOptions(owner),
    );
    assert.equal(await etch(...update, ...keyOptions(owner)), "Queued version 2 for 1 device.");
    assert.equal(await etch(...update, ...keyOptions(owner)), "Queued version 2 for 0 devices.");
    await fails(/an update needs a higher one/, ...update, "--policy", first, ...keyOptions(heir));
    await wake();
    const info = await notarise("4.2");
    assert.deepEqual([info.policy, info.owner?.toLowerCase()], ["2", heir.address]);
    await etch(
      "owner",
      "attest",
      device,
      "--serial",
      "TL-1",
      "--calibration",
      "C7",
      ...trust,
      ...keyOptions(heir),
    );
  });

  test("retirement ends the stream and returns the balance, and the audit needs all of it", async () => {
    const retire = ["device", "retire", device, ...config];
    await fails(/the owner of 0x\w+ is/, ...retire, ...keyOptions(owner));
    await etch(...retire, ...keyOptions(heir));
    const before = await anvil.provider.getBalance(heir.address);
    await wake();
    await until(async () =>
      /status +retired/.test(await etch("device", "show", device, ...config)),
    );
    await until(
      async () => (await anvil.provider.getBalance(heir.address)) > before + parseEther("0.009"),
    );

    const text = await etch("export", device, ...config);
    const audit = (file: string, by: string) => [
      "audit",
      device,
      saved(file),
      ...trust,
      ...["--to-block", "export", "--owner", by],
    ];
    assert.match(
      await etch(...audit(text, heir.address)),
      /ended by the device.*PASSED: 2 readings verified, \d holes?[,;]/s,
    );
    await fails(
      /^missing: .*^not ended: /ms,
      ...audit(
        text.slice(0, text.lastIndexOf('{"format"', text.lastIndexOf('"root"'))),
        heir.address,
      ),
    );
    await fails(/this owner has no final record/, ...audit(text, stranger.address));
  });

  test("a revoked device is barred at the broker", async () => {
    const read = (name: string) => readFileSync(join(ca, name));
    const tls = {
      ca: read("ca.crt"),
      cert: read(`devices/${device}.crt`),
      key: read(`devices/${device}.key`),
    };
    const publish = async () => {
      const client = await mqtt.connectAsync(mosquitto.deviceUrl, { ...tls, protocolVersion: 5 });
      await client
        .publishAsync(`etch/v1/${device}/up`, "x", { qos: 1 })
        .finally(() => client.end(true));
    };
    await powerDown();
    await publish();
    await etch("device", "revoke", device, ...config, "--ca", ca);
    await mosquitto.restart();
    await assert.rejects(publish, /Not authorized/);
    await fails(
      /is revoked/,
      "device",
      "credential",
      device,
      ...config,
      "--ca",
      ca,
      "--for-bridge",
    );
  });
});
