import { randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** Polls until something is true, with a limit that a loaded machine will not reach. */
export async function until<T>(
  check: () => T | Promise<T>,
  limitMs = 90_000,
): Promise<NonNullable<T>> {
  for (const start = Date.now(); Date.now() - start < limitMs; await sleep(15)) {
    const result = await check();
    if (result) return result;
  }
  throw new Error(`never happened: ${check}`);
}

/** Below the range from which the system gives ports to connections and to `listen(0)`. */
const PORTS = { first: 12_000, count: 10_000 };

async function tryListening(port: number) {
  const server = createServer().listen(port, "127.0.0.1");
  return once(server, "listening").then(
    () => server,
    () => undefined,
  );
}

/**
 * For a server that cannot choose its own port, or that must come back on the same one. Listening
 * on a companion port until this process exits keeps other test processes from choosing it too.
 */
export async function freePort(): Promise<number> {
  for (let tries = 0; tries < 1000; tries++) {
    const port = PORTS.first + randomInt(PORTS.count);
    const companion = (await tryListening(port + PORTS.count))?.unref();
    const server = companion && (await tryListening(port));
    if (!server) continue;
    await once(server.close(), "close");
    return port;
  }
  throw new Error("no port is free");
}

const folders: string[] = [];
process.on("exit", () => {
  for (const folder of folders) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
});

/** Removed when the process exits. */
export function scratchFolder(): string {
  folders.push(mkdtempSync(join(tmpdir(), "etch-")));
  return folders.at(-1)!;
}
