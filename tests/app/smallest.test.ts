// The smallest configuration: what it adds to a bare application, and that it does the whole job.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { after, describe, test } from "node:test";
import { updatePolicy } from "../../relay/src/admin/owner/updates.js";
import type { Hex } from "../../relay/src/protocol/bytes.js";
import { signingKey } from "../../relay/src/protocol/keys.js";
import { encodePolicy } from "../../relay/src/protocol/policy.js";
import { enrol } from "../../relay/src/store/enrolment.js";
import { startChild, stopChild } from "../../relay/src/tools/runners/child.js";
import { startStack } from "../relay/support/stack.js";
import { scratchFolder, until } from "../relay/support/waiting.js";
import { image, notarised } from "./support.js";

const LIMITS = { flash: 64 * 1024, ram: 12 * 1024 };
const [FLASH_SIZE, RAM_SIZE] = [256 * 1024, 16 * 1024];
const PAINT = 0xaa;

const build = resolve(image());
const cached = (name: string) =>
  new RegExp(`^${name}:\\w+=(.*)`, "m").exec(
    readFileSync(join(build, "CMakeCache.txt"), "utf8"),
  )![1];
const board = cached("CACHED_BOARD");

function symbol(folder: string, name: string) {
  const table = execFileSync(cached("CMAKE_NM"), ["-P", join(folder, "zephyr/zephyr.elf")]);
  const [, value, size = "0"] = new RegExp(`^${name} \\w (\\w+) (\\w+)?`, "m").exec(`${table}`)!;
  return { value: Number.parseInt(value, 16), size: Number.parseInt(size, 16) };
}

const footprint = (folder: string) => ({
  flash: readFileSync(join(folder, "zephyr/zephyr.bin")).length,
  ram: symbol(folder, "_image_ram_end").value - symbol(folder, "_image_ram_start").value,
});

test("it adds at most 64 kB of flash and 12 kB of RAM to Zephyr's hello_world", (t) => {
  const bare = join(build, "bare");
  const source = join(cached("ZEPHYR_BASE"), "samples/hello_world");
  const options = [`-DBOARD=${board}`, "-DCONFIG_MINIMAL_LIBC=y"];
  execFileSync("cmake", ["-GNinja", "-S", source, "-B", bare, ...options], { stdio: "pipe" });
  execFileSync("cmake", ["--build", bare]);
  const [whole, without] = [footprint(build), footprint(bare)];
  for (const memory of ["flash", "ram"]) {
    const added = whole[memory] - without[memory];
    t.diagnostic(`${memory}: ${whole[memory]} - ${without[memory]} = ${added} bytes`);
    assert(added <= LIMITS[memory], `it adds ${added} bytes of ${memory}`);
  }
});

/** Boots from a whole flash image, with paint in RAM. `answer` may give bytes for the UART. */
async function powerOn(flash: Buffer, answer: (line: string) => Promise<Buffer | undefined>) {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "flash.bin"), flash);
  writeFileSync(join(cwd, "ram.bin"), Buffer.alloc(RAM_SIZE, PAINT));
  const options = [
    ...["-M", "microbit", "-display", "none", "-monitor", "none", "-serial", "stdio"],
    ...["-kernel", "flash.bin", "-device", "loader,file=ram.bin,addr=0x20000000,force-raw=on"],
    ...["-qmp", "unix:qmp,server,nowait"],
  ];
  const child = startChild("qemu-system-arm", options, { cwd });
  await once(child, "spawn");
  child.stdin?.on("error", () => {});
  createInterface(child.stdout as Readable).on("line", async (line) => {
    if (process.env.VERBOSE) console.log(line);
    const reply = await answer(line);
    if (reply) child.stdin?.write(`${reply.toString("hex")}\n`);
  });

  async function command(execute: string, parameters = {}) {
    const socket = connect(join(cwd, "qmp"));
    socket.write(JSON.stringify({ execute: "qmp_capabilities" }));
    socket.write(JSON.stringify({ execute, arguments: parameters, id: 1 }));
    for await (const line of createInterface(socket)) {
      const { id, error } = JSON.parse(line);
      assert.equal(error, undefined);
      if (id === 1) break;
    }
    socket.destroy();
  }
  async function read(address: number, size: number) {
    await command("memsave", { val: address, size, filename: "read.bin", "cpu-index": 0 });
    return readFileSync(join(cwd, "read.bin"));
  }
  return {
    async stackUse() {
      const { value, size } = symbol(build, "z_main_stack");
      return { size, used: size - (await read(value, size)).findIndex((byte) => byte !== PAINT) };
    },
    /** Returns what the flash then holds. */
    async cutPower() {
      await command("stop");
      return read(0, FLASH_SIZE).finally(() => stopChild(child));
    },
    stop: () => stopChild(child),
  };
}

const skip = !board.startsWith("qemu_cortex_m0") && "QEMU has no such board";

describe("in QEMU", { skip }, async () => {
  const folder = scratchFolder();
  const [token, tokenFile] = ["the-token-of-the-gateway", join(folder, "token")];
  writeFileSync(tokenFile, token);
  const stack = await startStack(folder, {
    aggregator: { intervalMs: 500 },
    http: { port: 0 },
    carriers: { modem: { tokenFile } },
  });
  const policy = stack.policyFor(stack.relay.address);
  const seen = { addresses: [] as Hex[], recorded: 0, final: 0, asked: 0, errors: [] as string[] };
  const stackUses: { size: number; used: number }[] = [];

  /** The factory's station, and then the modem with its gateway. */
  async function answer(line: string): Promise<Buffer | undefined> {
    const [word, hex] = line.split(" ");
    if (word === "policy?") {
      seen.asked++;
      return encodePolicy(policy);
    }
    if (word === "development") {
      seen.addresses.push(`0x${hex}`);
      await stack.fund(`0x${hex}`);
      await enrol(stack.relay.store, [{ address: `0x${hex}` }]);
    }
    const [, recorded, final] = /^reading (\d+): error 0, (\d+) final/.exec(line) ?? [];
    if (recorded) Object.assign(seen, { recorded: Number(recorded), final: Number(final) });
    if (/error -|FATAL/.test(line)) seen.errors.push(line);
    // What fails is a lost packet, such as a line that the power cut ended.
    return word === "send" ? carry(hex).catch(() => Buffer.alloc(0)) : undefined;
  }

  async function carry(hex: string): Promise<Buffer> {
    const response = await fetch(`${stack.relay.httpUrl}/carry/${seen.addresses[0]}`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: JSON.stringify({ packets: [Buffer.from(hex, "hex").toString("base64")] }),
    });
    const { packets } = await response.json();
    return Buffer.from(packets[0] ?? "", "base64");
  }

  // QEMU would leave the rest of the flash at zero, where an erased chip has ones.
  const erased = Buffer.alloc(FLASH_SIZE, 0xff);
  readFileSync(join(build, "zephyr/zephyr.bin")).copy(erased);
  let emulator = await powerOn(erased, answer);
  after(() => emulator.stop());
  after(stack.stop);

  /** Waits until the device has freed a reading that it has yet to record, and audits them all. */
  async function notarisesMore() {
    const wanted = seen.recorded + 1;
    await until(() => seen.final >= wanted || seen.errors.length > 0, 180_000);
    assert.deepEqual(seen.errors, []);
    const readings = (await notarised(stack, seen.addresses[0], "export")).map(String);
    assert(readings.length >= wanted);
    assert.deepEqual(
      readings,
      readings.map((_, i) => `reading ${i + 1}`),
    );
    stackUses.push(await emulator.stackUse());
  }

  test("it takes a policy, and its readings reach the chain", notarisesMore);

  test("it keeps its key and its journal across a power cut", async () => {
    const { asked } = seen;
    emulator = await powerOn(await emulator.cutPower(), answer);
    await until(() => seen.addresses.length === 2);
    await notarisesMore();
    assert.deepEqual([seen.asked, seen.addresses[1]], [asked, seen.addresses[0]]);
  });

  test("its owner moves it to aggregated commits, which need no transaction", async () => {
    const [device] = seen.addresses;
    const update = { ...policy, format: 2 as const, version: 2, aggregator: stack.aggregator };
    await updatePolicy(stack.relay.store, [device], update, signingKey(stack.owner.privateKey));
    await notarisesMore();
    await notarisesMore();
    const sent = await stack.anvil.provider.getTransactionCount(device);
    await notarisesMore();
    assert.equal(await stack.anvil.provider.getTransactionCount(device), sent);
  });

  test("a fifth of its stack stays unused", (t) => {
    const used = Math.max(...stackUses.map((each) => each.used));
    t.diagnostic(`stack: ${used} of ${stackUses[0].size} bytes`);
    assert(used <= 0.8 * stackUses[0].size);
  });
});
