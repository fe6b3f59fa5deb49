import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";

const running = new Set<ChildProcess>();

process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
});

/** Starts a program that is killed, at the latest, when this process exits. */
export function startChild(file: string, args: string[], options: SpawnOptions = {}): ChildProcess {
  const child = spawn(file, args, options);
  running.add(child);
  const forget = () => running.delete(child);
  child.once("exit", forget).once("error", forget);
  return child;
}

/** Signals a child and waits until it is gone. */
export async function stopChild(
  child: ChildProcess,
  signal: NodeJS.Signals = "SIGKILL",
): Promise<void> {
  if (!running.has(child)) return;
  const gone = new Promise((resolve) => child.once("exit", resolve).once("error", resolve));
  child.kill(signal);
  await gone;
}

/** Waits for a child to print something that matches, and then goes on draining its output. */
export function waitForOutput(child: ChildProcess, pattern: RegExp): Promise<RegExpExecArray> {
  return new Promise((resolve, reject) => {
    let output = "";
    const streams = [child.stdout, child.stderr];
    const read = (chunk: Buffer) => {
      output += chunk;
      const match = pattern.exec(output);
      if (!match) return;
      for (const stream of streams) stream?.off("data", read).resume();
      resolve(match);
    };
    for (const stream of streams) stream?.on("data", read);
    child.once("error", reject);
    child.once("close", () => reject(new Error(`${child.spawnfile} stopped: ${output.trim()}`)));
  });
}
