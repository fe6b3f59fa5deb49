import { open, rename } from "node:fs/promises";
import { dirname } from "node:path";

/** Waits until a file's bytes, or a directory's names, would survive a power cut. */
export async function sync(path: string): Promise<void> {
  const handle = await open(path, "r");
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** Puts a finished file in its place, so that it is there whole or not at all. */
export async function install(draft: string, path: string): Promise<void> {
  await sync(draft);
  await rename(draft, path);
  await sync(dirname(path));
}
