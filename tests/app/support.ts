// These tests run the image that FIRMWARE names: a build directory or its zephyr.elf.
import assert from "node:assert/strict";
import { after } from "node:test";
import type { Hex } from "../../relay/src/protocol/bytes.js";
import { checkDevice } from "../../relay/src/tools/demo/check.js";
import { findFirmware } from "../../relay/src/tools/runners/firmware.js";
import { type FirmwareOptions, startFirmware } from "../../relay/src/tools/runners/runners.js";
import type { DeviceShell } from "../../relay/src/transport/serial/shell.js";
import type { Stack } from "../relay/support/stack.js";
import { scratchFolder, until } from "../relay/support/waiting.js";

export function image(): string {
  assert(process.env.FIRMWARE, "set FIRMWARE to a build directory");
  return process.env.FIRMWARE;
}

export const firmware = () => findFirmware(image());

/** Keeps each line that is not an answer. VERBOSE=1 prints them too. */
export function logOf(shell: DeviceShell): string[] {
  const log: string[] = [];
  shell.onLog = (line) => {
    log.push(line);
    if (process.env.VERBOSE) console.log(line);
  };
  return log;
}

export async function boot(options: Partial<FirmwareOptions> = {}) {
  const device = await startFirmware(firmware(), { stateDir: scratchFolder(), ...options });
  after(device.kill);
  return { ...device, log: logOf(device.shell) };
}

export const untilState = (shell: DeviceShell, state: string) =>
  until(async () => (await shell.run("status")).state === state);

/** Changes something with the link down, and lets the device try again with an empty log. */
export async function retryAfter(
  { shell, log }: { shell: DeviceShell; log: string[] },
  change: () => unknown,
): Promise<void> {
  log.length = 0;
  await shell.run("link down");
  await until(() => log.some((line) => line.includes("State: offline")));
  await change();
  log.length = 0;
  await shell.run("link up");
}

/** The readings that an audit finds on the chain, in order. Give `toBlock` if more may follow. */
export async function notarised(stack: Stack, address: Hex, toBlock?: "export"): Promise<Buffer[]> {
  const { readings, failure } = await checkDevice(
    stack,
    stack.relay.store,
    address,
    scratchFolder(),
    toBlock,
  );
  assert.equal(failure, undefined);
  return [...readings.values()];
}
