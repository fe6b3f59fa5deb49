// A nucleo_f439zi in Renode, which must be on the PATH.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after } from "node:test";
import { packagePath } from "../../relay/src/common/paths.js";
import { startChild, stopChild } from "../../relay/src/tools/runners/child.js";
import { openSerial } from "../../relay/src/transport/serial/serial.js";
import { DeviceShell } from "../../relay/src/transport/serial/shell.js";
import { scratchFolder, until } from "../relay/support/waiting.js";
import { logOf } from "./support.js";

export const PATIENCE_MS = 600_000;

/** Runs `setup` in Renode's monitor, and leaves the board stopped at its reset vector. */
export async function startRenode(setup: string) {
  const cwd = scratchFolder();
  const [shellPort, linkPort] = [join(cwd, "shell"), join(cwd, "link")];
  const script = `
include @${packagePath("boards/nucleo_f439zi/renode.resc")}
${setup}
runMacro $reset
emulation CreateUartPtyTerminal "shell" "${shellPort}"
connector Connect usart3 shell
emulation CreateUartPtyTerminal "link" "${linkPort}"
connector Connect usart6 link`;
  writeFileSync(join(cwd, "board.resc"), script);
  const renode = startChild("renode", ["--console", "--disable-gui", "board.resc"], {
    cwd,
    timeout: 3 * PATIENCE_MS,
  });
  after(() => stopChild(renode));
  let output = "";
  renode.stdout?.on("data", (chunk) => {
    output += chunk;
    if (process.env.VERBOSE) process.stdout.write(chunk);
  });
  await until(() => existsSync(linkPort), PATIENCE_MS);

  const command = (line: string) => renode.stdin?.write(`${line}\n`);
  return {
    cwd,
    shellPort,
    linkPort,
    command,
    watchdogResets: () => output.split("Watchdog reset triggered").length - 1,
    /** The time on the board's own clock, which runs on across a reset. */
    async seconds(): Promise<number> {
      const from = output.length;
      const answer = () => /Virtual Time: (\d+):(\d+):([\d.]+)\s/.exec(output.slice(from));
      command("emulation GetTimeSourceInfo");
      await until(() => answer() !== null, PATIENCE_MS);
      const [, ...parts] = answer()!;
      return parts.reduce((total, part) => 60 * total + Number(part), 0);
    },
    async openShell() {
      const port = await openSerial({ port: shellPort, baud: 115_200 });
      const shell = new DeviceShell(port, port);
      const close = () => new Promise((closed) => port.close(closed));
      return { shell, close, log: logOf(shell) };
    },
  };
}
