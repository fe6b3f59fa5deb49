// Runs devices on this machine: the Linux port, native_sim, or an image under QEMU.
import { type ChildProcess, execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { UserError } from "../../common/errors.js";
import { packagePath } from "../../common/paths.js";
import { type Answer, DeviceError, DeviceShell } from "../../transport/serial/shell.js";
import { startChild, stopChild } from "./child.js";
import type { Firmware } from "./firmware.js";

export interface RunningDevice {
  shell: DeviceShell;
  /** Its answer to `etch info` when it started. */
  info: Answer;
  /** As a power cut: SIGKILL. */
  kill(): Promise<void>;
}

const LINUX_MODULES = [
  ...["crypto", "eth", "signer", "signer/software", "journal", "account", "notary"],
  ...["port/common", "port/linux"],
];

/** Compiles the Linux device from this package's sources, and returns the program's path. */
export async function buildLinuxDevice(folder: string): Promise<string> {
  const modules = packagePath("modules");
  const includes = readdirSync(modules, { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith("/include"))
    .map((path) => `-I${path}`);
  const sources = LINUX_MODULES.flatMap((module) =>
    readdirSync(join(modules, module))
      .filter((name) => name.endsWith(".c"))
      .map((name) => join(module, name)),
  );
  const program = join(folder, "etch-device");
  const [compiler = "cc", ...flags] = (process.env.CC || "cc").split(/\s+/);
  const { version } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
  const defines = ["-D_DEFAULT_SOURCE", `-DETCH_VERSION=${version}`];
  const args = [...flags, "-std=c11", ...defines, "-O1", ...includes, ...sources];
  try {
    await promisify(execFile)(compiler, [...args, "-o", program], { cwd: modules });
  } catch (cause) {
    const { code, stderr } = cause as { code: unknown; stderr: string };
    const why = code === "ENOENT" ? "it is not installed; set CC to a C compiler" : stderr;
    throw new UserError(`cannot compile the device with ${compiler}: ${why}`, { cause });
  }
  return program;
}

async function attach(child: ChildProcess): Promise<RunningDevice> {
  await once(child, "spawn").catch((cause: NodeJS.ErrnoException) => {
    const why = cause.code === "ENOENT" ? "it is not installed" : cause.message;
    throw new UserError(`cannot run ${child.spawnfile}: ${why}`, { cause });
  });
  const shell = new DeviceShell(child.stdout as Readable, child.stdin as Writable);
  createInterface(child.stderr as Readable).on("line", (line) => shell.log(line));
  const kill = () => stopChild(child);
  try {
    return { shell, info: await shell.waitUntilAwake(), kill };
  } catch (error) {
    await kill();
    throw error;
  }
}

/** Runs some work with a device that is a shell command, and stops that afterwards. */
export async function withProgramShell<T>(
  command: string,
  work: (shell: DeviceShell) => Promise<T>,
): Promise<T> {
  const device = await attach(startChild("sh", ["-c", `exec ${command}`]));
  return work(device.shell).finally(device.kill);
}

export interface LinuxDeviceOptions {
  /** Holds its key and journal. Start it again with the same folder to restart it. */
  stateDir: string;
  /** Where `etch bridge` listens. */
  bridgePort: number;
  args?: string[];
}

export function startLinuxDevice(
  program: string,
  { stateDir, bridgePort, args = [] }: LinuxDeviceOptions,
): Promise<RunningDevice> {
  mkdirSync(stateDir, { recursive: true, mode: 0o700 });
  return attach(startChild(program, ["--state", stateDir, "--bridge", `${bridgePort}`, ...args]));
}

export interface FirmwareOptions {
  /** Holds native_sim's flash. A QEMU board keeps nothing when it is killed. */
  stateDir: string;
  /** The broker on this machine's loopback. Without it, the stored settings are left alone. */
  brokerPort?: number;
  args?: string[];
}

/** Boots an image, stops its own sampling and points it at the broker. */
export async function startFirmware(
  firmware: Firmware,
  { stateDir, brokerPort, args = [] }: FirmwareOptions,
): Promise<RunningDevice> {
  mkdirSync(stateDir, { recursive: true, mode: 0o700 });
  const child = startChild(firmware.program, [...firmware.args, ...args], { cwd: stateDir });
  const device = await attach(child);
  // Echo more than doubles the time that an emulated UART takes. This has no answer.
  child.stdin?.write("shell echo off\n");
  if (brokerPort === undefined) return device;
  try {
    await device.shell.run("period 0");
    await device.shell.run(`broker ${firmware.hostAddress} ${brokerPort}`);
  } catch (error) {
    await device.kill();
    throw error;
  }
  return device;
}

const PATIENCE_MS = 120_000;

/** Polls a device's status until it is as wanted, for as long as readings keep becoming final. */
async function waitFor(
  shell: DeviceShell,
  isDone: (status: Answer) => boolean | Promise<boolean>,
  patienceMs: number,
): Promise<void> {
  let last = { final: "", at: Date.now() };
  for (;;) {
    const status = await shell.run("status");
    if (await isDone(status)) return;
    const { recorded, final = "", state } = status;
    if (final !== last.final) last = { final, at: Date.now() };
    if (Date.now() - last.at > patienceMs) {
      throw new UserError(
        `the device is stuck in state ${state}: ${final} of ${recorded} are final`,
      );
    }
    await sleep(25);
  }
}

/** Records one reading, waiting while the journal is full, and returns its index. */
export async function record(
  shell: DeviceShell,
  reading: Uint8Array,
  patienceMs = PATIENCE_MS,
): Promise<number> {
  const command = `record -x ${Buffer.from(reading).toString("hex")}`;
  let answer: Answer | undefined;
  const attempt = async () => {
    answer = await shell.run(command).catch((error) => {
      if (error instanceof DeviceError && error.code === "ENOSPC") return undefined;
      throw error;
    });
    return answer !== undefined;
  };
  // The device counts each refusal in its log, so try again only when something has changed.
  let triedAt: string | undefined;
  const retry = async ({ free, pending }: Answer) => {
    const hasChanged = free !== triedAt;
    triedAt = free;
    if (hasChanged && (await attempt())) return true;
    if (pending === "0") await shell.run("flush");
    return false;
  };
  if (!(await attempt())) await waitFor(shell, retry, patienceMs);
  return Number(answer?.index);
}

/** Seals what is open, and waits until every reading is final. */
export async function drain(
  shell: DeviceShell,
  patienceMs = PATIENCE_MS,
  onStatus?: (status: Answer) => void,
): Promise<void> {
  await shell.run("flush");
  const isDrained = (status: Answer) => {
    onStatus?.(status);
    // Until it is settled, a flush may yet add a batch that holds only a clock leaf.
    const isQuiet = status.settled === "1" || status.state === "offline";
    return status.final === status.recorded && status.pending === "0" && isQuiet;
  };
  await waitFor(shell, isDrained, patienceMs);
}
