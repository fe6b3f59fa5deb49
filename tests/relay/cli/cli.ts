// Runs the built `etch` command, as a user does.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { packagePath } from "../../../relay/src/common/paths.js";
import { scratchFolder } from "../support/waiting.js";

export const CLI = packagePath("relay/dist/cli.js");

export const built = (name: string) => resolve(process.env.ETCH_BUILD ?? "build", name);

export interface Result {
  code: number;
  out: string;
  /** Both streams. */
  all: string;
}

type Word = string | number | bigint;

export function run(program: string, args: Word[], options = {}): Promise<Result> {
  return new Promise((done) => {
    const settings = { maxBuffer: 1 << 28, timeout: 900_000, ...options };
    execFile(program, args.map(String), settings, (error, out, err) =>
      done({ code: error ? Number(error.code) || 1 : 0, out: out.trim(), all: `${out}${err}` }),
    );
  });
}

export const attempt = (...args: Word[]) => run(process.execPath, [CLI, ...args]);

export async function succeeded(running: Promise<Result>): Promise<string> {
  const { code, out, all } = await running;
  assert.equal(code, 0, all);
  return out;
}

/** Returns what it printed on standard output. */
export const etch = (...args: Word[]) => succeeded(attempt(...args));

const REPORT_USAGE = `data:text/javascript,process.on("exit", () => console.error(JSON.stringify(process.resourceUsage())))`;

/** For benchmarks: what a command that succeeds takes, with its start. */
export async function measured(...args: Word[]) {
  const { code, out, all } = await run(process.execPath, ["--import", REPORT_USAGE, CLI, ...args]);
  assert.equal(code, 0, all.slice(-4000));
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(all.trim().split("\n").at(-1)!);
  return { out, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, megabytes: maxRSS / 1024 };
}

export async function fails(why: RegExp, ...args: Word[]): Promise<void> {
  const { code, all } = await attempt(...args);
  assert.match(all, why);
  assert.equal(code, 1, all);
}

/** The third verdict of `etch verify` and `etch audit`. */
export async function cannotCheck(why: RegExp, ...args: Word[]): Promise<void> {
  const { code, all } = await attempt(...args);
  assert.match(all, why);
  assert.equal(code, 2, all);
}

let folder: string | undefined;
let count = 0;

export function saved(content: string | Uint8Array, name = `file-${count++}`): string {
  folder ??= scratchFolder();
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}
