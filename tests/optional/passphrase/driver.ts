import { execFileSync } from "node:child_process";
import type { Input } from "./reference.js";

/** What the C code gives. */
export function run(name: string, { rows, passes, password, salt }: Input): string {
  const args = [name, `${rows}`, `${passes}`, password.toString("hex"), salt.toString("hex")];
  return execFileSync(process.env.ETCH_DRIVER as string, args, { encoding: "utf8" }).trim();
}
