import assert from "node:assert/strict";
import { once } from "node:events";
import { chmodSync, readdirSync } from "node:fs";
import { test } from "node:test";
import { startChild, waitForOutput } from "../../../relay/src/tools/runners/child.js";
import { scratchFolder, until } from "../support/waiting.js";
import { built, CLI, fails, run, saved, succeeded } from "./cli.js";

const lines = Array.from({ length: 1016 }, (_, i) => `"${i}";21,5 °C;${"x".repeat(i % 490)}`);

test("the demo notarises each line of a file, at under 110 gas, and cleans up", async () => {
  const TMPDIR = scratchFolder();
  const input = saved(`\ufeff${lines.join("\r\n")}\r\n\r\n`, "my readings.txt");
  const args = [CLI, "demo", "--input", input, "--devices", 2];
  const out = await succeeded(run(process.execPath, args, { env: { ...process.env, TMPDIR } }));
  assert.equal(out.split("\n").at(-1), "1016 readings notarised, 1016 verified on chain");
  assert.match(out, /^Transaction 0x[0-9a-f]{64}: /m);
  assert.ok(Number(/^In all, .* ([\d.]+) gas for each reading$/m.exec(out)?.[1]) < 110, out);
  assert.deepEqual(readdirSync(TMPDIR), []);
});

test("the demo refuses bad input before it starts anything", async () => {
  const long = saved(`a\n\n${"é".repeat(257)}\n`);
  await fails(
    /^etch: line 3 has 514 bytes, and a reading has at most 512\n$/,
    "demo",
    "--input",
    long,
  );
  await fails(/^etch: \S+ is not a file/, "demo", "--report", scratchFolder());
  await fails(/^etch: nowhere.txt: no such file or directory\n$/, "demo", "--input", "nowhere.txt");
  await fails(/holds no readings/, "demo", "--input", saved("\r\n \n"));
  await fails(/is not text/, "demo", "--input", saved(Buffer.from("21.5\n", "utf16le")));
  await fails(/is not an ELF file/, "demo", "--firmware", long);
  await fails(/^etch: \S+ exists and is not a report/, "demo", "--report", long);
  await fails(/^etch: nowhere\/r.html: no such file/, "demo", "--report", "nowhere/r.html");
});

test("an interrupted demo leaves nothing running", async () => {
  // In place of a compiler, this hands over the device that is already built.
  const CC = saved(`#!/bin/sh\nfor output; do :; done\ncp '${built("etch-device")}' "$output"\n`);
  chmodSync(CC, 0o755);
  const TMPDIR = scratchFolder();
  const options = { env: { ...process.env, TMPDIR, CC }, detached: true };
  const demo = startChild(process.execPath, [CLI, "demo", "--stay"], options);
  await waitForOutput(demo, /on the Linux port/);
  demo.kill("SIGTERM");
  assert.deepEqual(await once(demo, "exit"), [143, null]);
  const living = async () =>
    (await run("ps", ["-o", "stat=", "--sid", demo.pid!])).out.replaceAll(/Z.*/g, "").trim();
  await until(async () => !(await living()));
  assert.deepEqual(readdirSync(TMPDIR), []);
});
