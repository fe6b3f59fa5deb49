// The application in neighbour/ keeps its settings, shell, TLS connection and updater.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { createHash, X509Certificate } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { after, test } from "node:test";
import { createServer } from "node:tls";
import { decode, encode } from "cborg";
import { freePort, scratchFolder, until } from "../relay/support/waiting.js";
import { startSecured } from "./secured.js";
import { boot, firmware, image, notarised, untilState } from "./support.js";

// Places in native_sim's flash.
const [SLOT0, SLOT1, SETTINGS, READINGS] = [0xc000, 0x75000, 0x100000, 0x180000];
const FLASH_SIZE = 4 << 20;
const [IMAGE_GROUP, SETTINGS_GROUP, ZEPHYR_GROUP] = [1, 3, 63];
const ACCESS_DENIED = 11;

const { stack, admit } = await startSecured();
const stateDir = scratchFolder();
const flash = () => readFileSync(join(stateDir, "flash.bin"));
const blankFlash = () => Buffer.alloc(FLASH_SIZE, 0xff);

function signImage(version: string, ...options: string[]): Buffer {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "in.bin"), Buffer.alloc(1000, version));
  const layout = ["-H", "512", "--pad-header", "--align", "8", "-S", `${SLOT1 - SLOT0}`];
  execFileSync("imgtool", ["sign", "-v", version, ...layout, ...options, "in.bin", "out.bin"], {
    cwd,
  });
  return readFileSync(join(cwd, "out.bin"));
}

// As MCUboot leaves an update: in the first slot, on trial.
const running = signImage("1.2.3+4", "--pad");
const initial = blankFlash();
running.copy(initial, SLOT0);
writeFileSync(join(stateDir, "flash.bin"), initial);

let device = await boot({ stateDir });
let address = "";

/** Rubs out the "etch " that the shell's driver types first, which works only with echo on. */
async function type(line: string) {
  await device.shell.run("status\nshell echo on");
  return device.shell.run(`${"\b".repeat(5)}${line}`);
}

const own = async (line: string) => (await type(`own ${line}`)).value;

async function printed(line: string): Promise<string> {
  device.log.length = 0;
  await type(`${line}\nown name`);
  return device.log.join("\n");
}

async function notarise(text: string): Promise<void> {
  assert.equal(await own(`sample ${text}`), "0");
  await until(async () => `${(await notarised(stack, address).catch(() => [])).at(-1)}` === text);
}

const udp = createSocket("udp4").bind(0, "127.0.0.1");
after(() => udp.close());
const smpPort = await freePort();

/** One request of MCUmgr's protocol, SMP. */
async function smp(write: boolean, group: number, command: number, request: object) {
  const body = encode(request);
  const header = [write ? 2 : 0, 0, body.length >> 8, body.length, 0, group, 0, command];
  udp.send([Uint8Array.from(header), body], smpPort, "127.0.0.1");
  // native_sim's socket cannot send while it waits to receive, and an empty datagram ends the wait.
  const nudge = setInterval(() => udp.send("", smpPort, "127.0.0.1"), 50);
  const [answer] = await once(udp, "message", { signal: AbortSignal.timeout(60_000) }).finally(() =>
    clearInterval(nudge),
  );
  return decode(answer.subarray(8));
}

test("the snippet leaves the settings in FCB, and TLS on", async () => {
  const config = readFileSync(join(image(), "zephyr/.config"), "utf8");
  assert.match(config, /^CONFIG_SETTINGS_FCB=y/m);
  assert.match(config, /^CONFIG_ETCH_TLS=y/m);
  assert.equal(await own("name boiler"), "boiler");
  assert.equal(flash().readUInt32LE(SETTINGS), 0xc0ffeeee);
});

test("with no key yet, the factory has Zephyr's commands", async () => {
  assert.match(await printed("settings list"), /own\/name/);
});

test("the application's TLS connection and Etch's carry data side by side", async () => {
  const cwd = scratchFolder();
  const key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key";
  execFileSync("openssl", `req -x509 ${key} -subj /CN=own.example -out cert`.split(" "), {
    cwd,
    stdio: "pipe",
  });
  const files = { key: readFileSync(`${cwd}/key`), cert: readFileSync(`${cwd}/cert`) };
  const server = createServer(files, (socket) =>
    socket
      .unref()
      .on("error", () => {})
      .pipe(socket),
  );
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const { port } = server.address() as AddressInfo;
  const der = new X509Certificate(files.cert).raw.toString("hex");

  assert.equal(await own(`connect ${port} ${der}`), "0");
  address = await admit(device.shell);
  await notarise("first");
  assert.equal(await own("echo one"), "one");
  await notarise("second");
  assert.equal(await own("echo two"), "two");
});

test("a production image hides its memory as soon as it has a key", async () => {
  await assert.rejects(type("settings list"), { code: "EACCES" });
});

test("after a restart, the application's settings and Etch's key are both there", async () => {
  await device.shell.run("lock");
  await device.kill();
  device = await boot({ stateDir });
  assert.equal(await own("name"), "boiler");
  await notarise("third");
});

test("locked, it refuses Zephyr's commands and MCUmgr's groups, and keeps its own", async () => {
  for (const line of [
    "devmem 0",
    `flash read ${SETTINGS.toString(16)} 40`,
    "flash_map list",
    "settings delete etch/v1/locked",
    '"settings" list',
    "kernel thread list",
    "device list",
  ]) {
    await assert.rejects(type(line), { code: "EACCES" }, line);
  }
  assert.match(await printed("date get"), /\d{4}-\d\d-\d\d/);

  assert.equal(await own(`serve ${smpPort}`), "0");
  const lock = { name: "etch/v1/locked" };
  assert.deepEqual(await smp(false, SETTINGS_GROUP, 0, lock), { rc: ACCESS_DENIED });
  assert.deepEqual(await smp(true, SETTINGS_GROUP, 1, lock), { rc: ACCESS_DENIED });
  assert.deepEqual(await smp(true, ZEPHYR_GROUP, 0, {}), { rc: ACCESS_DENIED });
  assert.equal((await device.shell.run("info")).locked, "1");
});

test("the application confirms its image, and MCUmgr brings the next", async () => {
  await untilState(device.shell, "ready");
  assert.equal(await own("confirmed"), "0");
  assert.equal(await own("confirmed now"), "1");

  const next = signImage("1.3.0");
  for (let off = 0; off < next.length; ) {
    const piece = { off, len: next.length, data: next.subarray(off, off + 256) };
    const answer = await smp(true, IMAGE_GROUP, 1, piece);
    assert(answer.off > off, JSON.stringify(answer));
    off = answer.off;
  }
  const { images } = await smp(false, IMAGE_GROUP, 0, {});
  assert.deepEqual(
    images.map(({ version }) => version),
    ["1.2.3.4", "1.3.0"],
  );
  await notarise("fourth");
});

test("the journal names the version and hash in MCUboot's header", () => {
  const hash = createHash("sha256").update(running.subarray(0, 1512)).digest();
  const named = Buffer.concat([Buffer.from("1.2.3+4"), Buffer.of(0xa0), hash]);
  assert(flash().subarray(READINGS).includes(named));
});

test("with no such header, it names the hash that the build wrote", async () => {
  await device.kill();
  const stateDir = scratchFolder();
  device = await boot({ stateDir });
  assert.equal(await own("sample any"), "0");
  const hash = readFileSync(join(image(), "zephyr/zephyr.sha256"), "utf8").trim();
  assert.match(hash, /^[0-9a-f]{64}$/);
  assert(readFileSync(join(stateDir, "flash.bin")).includes(hash, READINGS, "hex"));
});

// The second is the entry with which NVS opens a sector, as a key kept in NVS would have.
for (const [what, offset, bytes] of [
  ["other data in a journal partition", READINGS + 50_000, Buffer.from("calibration")],
  ["NVS where FCB is expected", SETTINGS + 4096 - 16, Buffer.from("ffff00000000ff5c", "hex")],
] as const) {
  test(`${what} is left as it is`, async () => {
    const folder = scratchFolder();
    const before = blankFlash();
    bytes.copy(before, offset);
    writeFileSync(join(folder, "flash.bin"), before);
    const { program, args } = firmware();
    const child = spawn(program, args, { cwd: folder, stdio: ["pipe", "pipe", "ignore"] });
    after(() => child.kill());
    let output = "";
    child.stdout.on("data", (text) => {
      output += text;
    });
    await until(() => child.stdin.write("own started\n") && output.includes("value=ENOTEMPTY"));
    const partition = (all: Buffer) =>
      all.subarray(offset - (offset % 0x10000)).subarray(0, 0x10000);
    assert(partition(readFileSync(join(folder, "flash.bin"))).equals(partition(before)));
  });
}
