// The nucleo_f439zi production image under Renode, with its watchdog, Ethernet, DHCP and TLS.
// FIRMWARE is its build directory. Run this under `unshare -rn`, with dnsmasq on the PATH.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { connect, createServer } from "node:net";
import { networkInterfaces } from "node:os";
import { resolve } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startChild, stopChild } from "../../relay/src/tools/runners/child.js";
import { until } from "../relay/support/waiting.js";
import { PATIENCE_MS, startRenode } from "./renode.js";
import { startSecured } from "./secured.js";
import { image, notarised } from "./support.js";

const HOST = "192.0.2.1";
const ip = (words: string) => execFileSync("ip", words.split(" "));

assert.deepEqual(networkInterfaces(), {}, "this test needs a network namespace of its own");
ip("link set lo up");
ip("tuntap add tap0 mode tap");
ip(`address add ${HOST}/24 dev tap0`);
ip("link set tap0 up");

const board = await startRenode(`
sysbus LoadBinary @${resolve(image(), "zephyr/zephyr.bin")} 0x08000000
emulation CreateSwitch "switch"
emulation CreateTap "tap0" "tap"
connector Connect host.tap switch
connector Connect ethernet switch`);
const { shell, close, log } = await board.openShell();
after(close);
const dhcp = startChild("dnsmasq", [
  ...["--no-daemon", "--conf-file=/dev/null", "--port=0", "--interface=tap0", "--no-ping"],
  ...["--leasefile-ro", "--dhcp-range=192.0.2.10,192.0.2.20"],
]);
after(() => stopChild(dhcp));

/** Lets this much time pass on the board, as fast as it can, or less if the watchdog expires. */
async function idle(seconds: number): Promise<number> {
  const start = await board.seconds();
  board.command("emulation SetGlobalAdvanceImmediately true");
  board.command("start");
  while (board.watchdogResets() === 0 && (await board.seconds()) < start + seconds) {
    await sleep(1000);
  }
  board.command("emulation SetGlobalAdvanceImmediately false");
  return (await board.seconds()) - start;
}

/** The cipher suites in a TLS 1.2 ClientHello, which follow its random and its session id. */
function suitesIn(hello: Buffer): number[] {
  const at = 44 + hello[43]!;
  return Array.from({ length: hello.readUInt16BE(at) / 2 }, (_, i) =>
    hello.readUInt16BE(at + 2 + 2 * i),
  );
}

test("it idles for a minute without a reset, on its fastest watchdog clock", async () => {
  const seconds = await idle(60);
  assert.equal(board.watchdogResets(), 0, `the watchdog expired within ${seconds} s`);
});

test("it notarises over TLS, and offers only ECDHE with GCM", async () => {
  assert.equal(board.watchdogResets(), 0, "the image does not stay up");
  const { stack, broker, admit } = await startSecured(HOST);
  const hellos: Buffer[] = [];
  const gateway = createServer((device) => {
    const mosquitto = connect(broker.port, "127.0.0.1");
    device.once("data", (hello: Buffer) => hellos.push(hello));
    device.on("error", () => mosquitto.destroy()).pipe(mosquitto);
    mosquitto.on("error", () => device.destroy()).pipe(device);
  });
  gateway.listen(broker.port, HOST).unref();

  await shell.waitUntilAwake(PATIENCE_MS);
  await shell.run("period 1");
  const address = await admit(shell);
  const count = async (field: string) => Number((await shell.run("status"))[field]);
  await until(async () => (await count("recorded")) >= 3, PATIENCE_MS);
  await shell.run("period 0");
  await shell.run("flush");
  await until(async () => (await count("final")) === (await count("recorded")), PATIENCE_MS);

  assert.equal((await notarised(stack, address)).length, await count("recorded"));
  // RFC 5289's four, and RFC 5746's signal, which is no suite.
  assert.deepEqual(suitesIn(hellos[0]!), [0xc02b, 0xc02c, 0xc02f, 0xc030, 0x00ff]);
  assert.equal(board.watchdogResets(), 0);
});

test("when its kernel's timer stops, it restarts with the same key", async () => {
  assert.equal(board.watchdogResets(), 0, "the image does not stay up");
  const { address } = await shell.run("info");
  log.length = 0;
  board.command("sysbus WriteDoubleWord 0xE000E010 0");
  await idle(60);
  assert.equal(board.watchdogResets(), 1);
  await until(() => log.some((line) => line.includes("Booting Zephyr")), PATIENCE_MS);
  assert.equal((await shell.waitUntilAwake(PATIENCE_MS)).address, address);
});
