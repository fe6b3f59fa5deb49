import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "../relay/support/waiting.js";

/** A file system that can be filled. Undefined unless mk/faults.mk could give us our own mounts. */
export function mountSmallDisk() {
  if (!process.env.ETCH_OWN_MOUNTS) return undefined;
  const folder = scratchFolder();
  const ballast = join(folder, "ballast");
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=128m", "etch", folder]);
  return {
    folder,
    fill() {
      assert.throws(() => appendFileSync(ballast, Buffer.alloc(129 << 20)), { code: "ENOSPC" });
    },
    clear: () => rmSync(ballast),
    unmount: () => execFileSync("umount", ["--lazy", folder]),
  };
}
