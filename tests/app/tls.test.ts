// Mutual TLS to Mosquitto. The image needs CONFIG_ETCH_TLS and debug.conf.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { Authority } from "../../relay/src/admin/pki/authority.js";
import { installCertificate, uploadCommands } from "../../relay/src/admin/pki/credential.js";
import { drain } from "../../relay/src/tools/runners/runners.js";
import { scratchFolder, until } from "../relay/support/waiting.js";
import { startSecured } from "./secured.js";
import { boot, firmware, notarised, retryAfter } from "./support.js";
import { startTap } from "./tap.js";

const { mosquitto, stack, tls, broker, nameBroker, admit } = await startSecured();
const device = await boot();
const { shell, log } = device;
await shell.run("period 0");
const address = await admit(shell);
const stranger = await Authority.create(scratchFolder());
const handshakesRefused = () => log.filter((line) => line.includes("TLS handshake error"));

/** The log runs behind the shell, so it is the log that says when a step has ended. */
const logged = (text: string) => until(() => log.some((line) => line.includes(text)));

async function upload(slot: "ca" | "cert", pem: string): Promise<void> {
  for (const command of uploadCommands(slot, pem)) await shell.run(command);
}

async function assertBrokerRefused(): Promise<void> {
  await until(() => handshakesRefused().length >= 2);
  // MBEDTLS_ERR_X509_CERT_VERIFY_FAILED
  assert.match(handshakesRefused().at(-1)!, /-0x2700/);
  assert(!log.some((line) => line.includes("Link up")));
}

test("a reading reaches the chain over mutual TLS", async () => {
  await shell.run("record secret");
  await drain(shell);
  assert.deepEqual(await notarised(stack, address), [Buffer.from("secret")]);
});

test("a second upload resumes the session, with under half the handshake", async (t) => {
  const tap = await startTap(broker.port);
  const uploadFour = async () => {
    for (let i = 0; i < 4; i++) await shell.run(`record -x ${"5a".repeat(32)}`);
    await shell.run("flush");
    await shell.run("upload 80");
    await until(() => tap.ended.length > 0);
    return tap.ended.pop()!;
  };
  await retryAfter(device, async () => {
    await shell.run(`broker ${broker.host} ${tap.port}`);
    const [full, resumed] = [await uploadFour(), await uploadFour()];
    t.diagnostic(JSON.stringify({ full, resumed }));
    assert.deepEqual([full.isResumed, resumed.isResumed], [false, true]);
    assert(resumed.bytes - resumed.dataBytes < (full.bytes - full.dataBytes) / 2);
    await shell.run(`broker ${broker.host} ${broker.port}`);
  });
  await logged("State: ready");
});

test("a certificate that is cut short, out of order or for another key is not stored", async () => {
  const own = readFileSync(mosquitto.pki.files(`devices/${address}`).cert, "utf8");
  await shell.run(uploadCommands("cert", own)[0]!);
  await assert.rejects(shell.run("tls save cert"), { code: "EBADMSG" });
  await assert.rejects(shell.run("tls cert 300 00"), { code: "EINVAL" });
  await assert.rejects(upload("cert", stranger.certificate), { code: "EPERM" });
});

test("a renewal is used, and one that the broker refuses does not cut the device off", async () => {
  const own = readFileSync(mosquitto.pki.files(`devices/${address}`).cert);
  const { publicKey } = new X509Certificate(own);
  const bad = await stranger.certify("bad", { name: address, publicKey, role: "client", days: 1 });
  await retryAfter(device, () => upload("cert", bad));
  await logged("State: ready");
  assert.equal(handshakesRefused().length, 1);
  // Resuming the old certificate's session must not pass for proof of the new one.
  await retryAfter(device, () => {});
  await logged("State: ready");
  assert.equal(handshakesRefused().length, 1);

  await retryAfter(device, () => installCertificate(shell, stack.relay.store, address, tls));
  await logged("State: ready");
  assert.equal(handshakesRefused().length, 0);
});

test("a broker from another authority is refused", async () => {
  await retryAfter(device, () => upload("ca", stranger.certificate));
  await assertBrokerRefused();
  await upload("ca", tls.authority.certificate);
  await logged("State: ready");
});

test("a broker with another name is refused", async () => {
  await retryAfter(device, () => nameBroker("other.example"));
  await assertBrokerRefused();
  await nameBroker(broker.host, "127.0.0.1");
  await logged("Link up");
});

test("a session is not resumed under another name", async () => {
  await logged("State: ready");
  // The same address, as a name that the certificate does not have.
  await retryAfter(device, () => shell.run(`broker ${broker.host}:1 ${broker.port}`));
  await assertBrokerRefused();
  await shell.run(`broker ${broker.host} ${broker.port}`);
  await logged("Link up");
});

test("a chain of RSA-4096 certificates fits", async () => {
  const cwd = scratchFolder();
  const make = (name: string, ...more: string[]) => {
    const key = ["-newkey", "rsa:4096", "-nodes", "-keyout", `${name}.key`];
    const args = ["req", "-x509", ...key, "-subj", `/CN=${name}`, "-out", name, ...more];
    execFileSync("openssl", args, { cwd, stdio: "pipe" });
    return readFileSync(`${cwd}/${name}`, "utf8");
  };
  const by = (issuer: string) => ["-CA", issuer, "-CAkey", `${issuer}.key`];
  await retryAfter(device, async () => {
    const [root, middle] = [make("root"), make("middle", ...by("root"))];
    const leaf = make("leaf", ...by("middle"), "-addext", `subjectAltName=IP:${broker.host}`);
    writeFileSync(mosquitto.pki.files("broker").cert, leaf + middle + root);
    writeFileSync(mosquitto.pki.files("broker").key, readFileSync(`${cwd}/leaf.key`));
    await mosquitto.restart();
    await upload("ca", root);
  });
  await logged("Link up");
});

const skip = firmware().board === "native_sim" && "its threads run on the host's stacks";
test("after all that, a fifth of every stack is unused", { skip }, async (t) => {
  log.length = 0;
  await shell.run("status\nkernel thread stacks");
  await until(() => log.some((line) => line.includes("IRQ")));
  const stacks = log.flatMap((line) => {
    const [, name, used, size] = line.match(/0x\w+ (.*?) *\(real.*usage +(\d+) \/ +(\d+)/) ?? [];
    return name ? { name, used: Number(used), size: Number(size) } : [];
  });
  for (const { name, used, size } of stacks) t.diagnostic(`${name}: ${used} of ${size} bytes`);
  assert(stacks.some(({ name }) => name === "etch"));
  assert.deepEqual(
    stacks.filter(({ used, size }) => used > 0.8 * size),
    [],
  );
});
