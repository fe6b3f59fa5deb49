import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { resolve } from "node:path";

/** device_addon.c. It holds one device. */
export const core = createRequire(import.meta.url)(
  resolve(process.env.ETCH_BUILD ?? "build", "faults/device.node"),
);

/** The fields of the answer; undefined if the journal is full, or the power failed. */
export function shell(...words: string[]): Record<string, string> | undefined {
  const [verdict, ...fields] = (core.command(...words) as string).split(" ");
  if (verdict === "ok") return Object.fromEntries(fields.map((field) => field.split("=")));
  assert(core.isOff() || fields[0] === "ENOSPC", `${words[0]}: ${fields.join(" ")}`);
  return undefined;
}
