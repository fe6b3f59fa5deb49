// The nucleo_f439zi image behind MCUboot, under Renode, linked by its UART to the bridge.
// FIRMWARE is the sysbuild directory. renode, smpmgr and imgtool must be on the PATH.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";
import { drain, record } from "../../relay/src/tools/runners/runners.js";
import { bridge } from "../../relay/src/transport/serial/bridge.js";
import { openSerial } from "../../relay/src/transport/serial/serial.js";
import { startStack } from "../relay/support/stack.js";
import { until } from "../relay/support/waiting.js";
import { PATIENCE_MS, startRenode } from "./renode.js";
import { image, notarised } from "./support.js";

const built = (name: string) => resolve(image(), name, "zephyr");
const { cwd, shellPort, linkPort, command, openShell } = await startRenode(`
sysbus LoadBinary @${built("mcuboot")}/zephyr.bin 0x08000000
sysbus LoadBinary @${built("app")}/zephyr.signed.bin 0x08020000`);
const execute = async (program: string, ...args: string[]) =>
  (await promisify(execFile)(program, args, { cwd })).stdout;
const stack = await startStack(cwd);
after(stack.stop);

async function plugInBridge() {
  const port = await openSerial({ port: linkPort, baud: 115_200 });
  bridge(port, { brokerUrl: stack.relay.brokerUrl });
  return () => new Promise((closed) => port.close(closed));
}

let device = await openShell();
command("start");
await device.shell.waitUntilAwake(PATIENCE_MS);
await device.shell.run("period 0");
const address = await stack.admit(device.shell);
let unplug = await plugInBridge();
after(() => Promise.all([device.close(), unplug()]));
const readings: Buffer[] = [];

async function recordSome(count: number): Promise<void> {
  for (let i = 0; i < count; i++) {
    readings.push(Buffer.from(`reading ${readings.length}`));
    await record(device.shell, readings.at(-1)!);
  }
}

const logged = (text: string) =>
  until(() => device.log.some((line) => line.includes(text)), PATIENCE_MS);

/** Waits for MCUboot to start this version, and for that to answer with the same key. */
async function booted(version: string): Promise<void> {
  await logged(`Image version: v${version}`);
  const info = await device.shell.waitUntilAwake(PATIENCE_MS);
  assert.equal(info.address?.toLowerCase(), address);
}

async function assertAllNotarised(): Promise<void> {
  await drain(device.shell, PATIENCE_MS);
  assert.deepEqual(await notarised(stack, address), readings);
}

/** Signs the same code as another version, and has the device try it. */
async function install(version: string): Promise<void> {
  const config = readFileSync(join(built("app"), ".config"), "utf8");
  const option = (name: string) => config.match(`CONFIG_${name}="?([^"\n]*)`)![1]!;
  const layout = ["--header-size", option("ROM_START_OFFSET"), "--slot-size", `${384 << 10}`];
  const signing = ["--key", option("MCUBOOT_SIGNATURE_KEY_FILE"), "--version", version];
  await execute("imgtool", "sign", ...layout, ...signing, `${built("app")}/zephyr.bin`, "new.bin");
  // The shell and MCUmgr share one port. Naming the slot is what marks the image for a trial.
  await device.close();
  await execute(
    "smpmgr",
    "--port",
    shellPort,
    "--timeout",
    "120",
    "upgrade",
    "--slot",
    "1",
    "new.bin",
  );
  device = await openShell();
  await booted(version);
  await logged("on trial");
}

test("it notarises readings", async () => {
  await recordSome(20);
  await assertAllNotarised();
});

test("an update that cannot reach the relay is reverted, and nothing is lost", async () => {
  await unplug();
  await recordSome(5);
  await install("0.2.0");
  await recordSome(5);
  await logged("Swap type: revert");
  await booted("0.1.0");
  unplug = await plugInBridge();
  await assertAllNotarised();
});

test("an update that reaches it is confirmed, and nothing is lost", async () => {
  await unplug();
  await recordSome(5);
  await install("0.3.0");
  assert(!device.log.some((line) => line.includes("is confirmed")));
  unplug = await plugInBridge();
  await logged("is confirmed");
  await assertAllNotarised();

  device.log.length = 0;
  command("machine RequestReset");
  await logged("Swap type: none");
  await booted("0.3.0");
});
