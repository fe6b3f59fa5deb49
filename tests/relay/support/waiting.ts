import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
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

/** For a server that cannot choose its own port and say which. */
export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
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
