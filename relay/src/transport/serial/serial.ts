import type { Command } from "commander";
import type { SerialPort } from "serialport";
import { messageOf, UserError } from "../../common/errors.js";
import * as parse from "../../common/parse.js";
import { type Answer, DeviceShell } from "./shell.js";

export interface SerialOptions {
  port: string;
  baud: number;
}

const WAKE_TIMEOUT_MS = 20_000;

export const addBaudOption = (command: Command): Command =>
  command.option("--baud <rate>", "the serial port's speed", parse.integer(1), 115_200);

export async function openSerial({ port: path, baud }: SerialOptions): Promise<SerialPort> {
  const { SerialPort } = await import("serialport");
  return new Promise((resolve, reject) => {
    const port: SerialPort = new SerialPort({ path, baudRate: baud }, (cause) => {
      if (cause)
        reject(new UserError(`${path}: ${messageOf(cause).replace(/^Error:? /, "")}`, { cause }));
      else resolve(port);
    });
  });
}

/** Runs some work with the shell of the device on a serial port. */
export async function withSerialShell<T>(
  options: SerialOptions,
  work: (shell: DeviceShell, info: Answer) => Promise<T>,
): Promise<T> {
  const port = await openSerial(options);
  try {
    const shell = new DeviceShell(port, port);
    // Control-C drops what an interrupted run left on the line, where Enter would run it.
    port.write("\x03");
    return await work(shell, await shell.waitUntilAwake(WAKE_TIMEOUT_MS));
  } finally {
    if (port.isOpen) await new Promise((resolve) => port.close(resolve));
  }
}
