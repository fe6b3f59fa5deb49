// A production image whose TLS and credentials are in our model of a modem, against Mosquitto.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Authority } from "../../relay/src/admin/pki/authority.js";
import { uploadCommands } from "../../relay/src/admin/pki/credential.js";
import { drain } from "../../relay/src/tools/runners/runners.js";
import { scratchFolder, until } from "../relay/support/waiting.js";
import { Modem, OPTIONS } from "./modem.js";
import { startSecured } from "./secured.js";
import { boot, image, notarised, retryAfter } from "./support.js";

const { stack, tls, broker, admit } = await startSecured();
const modem = new Modem();
const device = await boot({ args: [`-modem=${await modem.listen()}`] });
const { shell, log } = device;
await shell.run("period 0");
const address = await admit(shell);
const stranger = await Authority.create(scratchFolder());

const logged = (text: string) => until(() => log.some((line) => line.includes(text)));

async function upload(slot: "ca" | "cert", pem: string): Promise<void> {
  for (const command of uploadCommands(slot, pem)) await shell.run(command);
}

/** How the next handshake ends, after a change with the link down. */
async function handshakeAfter(change: () => unknown): Promise<string> {
  await retryAfter(device, async () => {
    await change();
    modem.handshakes.length = 0;
  });
  return until(() => modem.handshakes[0]);
}

test("the image is for production, and has no TLS code, heap for it, or eventfd", () => {
  const config = readFileSync(join(image(), "zephyr/.config"), "utf8");
  assert.match(config, /^CONFIG_ETCH_PRODUCTION=y/m);
  assert.doesNotMatch(config, /^CONFIG_(MBEDTLS_(ENABLE_HEAP|SSL_PROTO)|ETCH_MQTT_EVENTFD)/m);
});

test("it is provisioned as any device is, and its readings reach the chain", async () => {
  await shell.run("period 1");
  await until(async () => Number((await shell.run("status")).recorded) > 3);
  await shell.run("period 0");
  await drain(shell);
  assert((await notarised(stack, address)).length > 0);
  assert.deepEqual(modem.handshakes, ["full"]);
});

test("the application can wake an idle link long before its next ping", async () => {
  log.length = 0;
  await shell.run("link down");
  await until(() => log.some((line) => line.includes("State: offline")), 30_000);
  await shell.run("link up");
  await logged("State: ready");
  assert.deepEqual(modem.handshakes, ["full", "resumed"]);
});

test("a certificate for another key does not reach the modem", async () => {
  await assert.rejects(upload("cert", stranger.certificate), { code: "EPERM" });
});

test("a broker with another name is refused, though its session is cached", async () => {
  const rename = (host: string) => () => shell.run(`broker ${host} ${broker.port}`);
  assert.equal(await handshakeAfter(rename("localhost")), "ERR_TLS_CERT_ALTNAME_INVALID");
  await rename(broker.host)();
  await logged("State: ready");
});

test("so is one from another authority, even by a modem that cannot forget a session", async () => {
  modem.refuses.add(OPTIONS.purge);
  assert.match(await handshakeAfter(() => upload("ca", stranger.certificate)), /CERT|VERIFY/);
  modem.refuses.delete(OPTIONS.purge);
  await upload("ca", tls.authority.certificate);
  await logged("State: ready");
});

test("there is no connection through a modem that will not check the broker", async () => {
  const names = { verify: "TLS_PEER_VERIFY", host: "TLS_HOSTNAME", tags: "TLS_SEC_TAG_LIST" };
  for (const [option, name] of Object.entries(names)) {
    await retryAfter(device, () => {
      modem.refuses.add(OPTIONS[option]);
      modem.handshakes.length = 0;
    });
    await logged(`refuses ${name} (-22)`);
    await logged("Link failed (-22)");
    assert.deepEqual(modem.handshakes, []);
    modem.refuses.delete(OPTIONS[option]);
    await logged("State: ready");
  }
});

test("a poll that fails ends the connection, and the next one works", async () => {
  await handshakeAfter(() => Object.assign(modem, { breaksPolls: true }));
  await logged("Link failed (-5)");
  log.length = 0;
  modem.breaksPolls = false;
  await logged("State: ready");
});
