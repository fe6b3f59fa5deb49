// A check that cannot fail proves nothing, so the harness is given suites and trees that must.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { scratchFolder } from "../relay/support/waiting.js";

// With these, a nested make or test runner would act as a part of the one that runs this file.
const { MAKEFLAGS: _flags, NODE_TEST_CONTEXT: _context, ...env } = process.env;

/** A project that has the harness and these files. */
function project(files: Record<string, string> = {}) {
  const cwd = scratchFolder();
  for (const path of ["mk/base/checks.mk", "tests/harness/run-check", "tests/harness/summarise"])
    cpSync(path, join(cwd, path));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), text);
  }
  const run = (program: string, ...args: string[]) =>
    spawnSync(program, args, { cwd, env, encoding: "utf8" });
  return { cwd, run };
}

function check(kind: string, command: string[], files?: Record<string, string>) {
  const { cwd, run } = project(files);
  const { status } = run("tests/harness/run-check", "results", "suite", kind, ...command);
  return [status, readFileSync(join(cwd, "results/suite.counts"), "utf8").trim()];
}

const shell = (script: string) => ["sh", "-c", script];

test("run-check counts what passed, failed and was skipped", () => {
  assert.deepEqual(check("tap", shell("echo 'ok 1 - a'; echo 'ok 2 - b # SKIP'")), [0, "1 0 1"]);
  assert.deepEqual(check("tap", shell("echo 'ok 1 - a'; echo 'not ok 2 - b'")), [1, "1 1 0"]);
  assert.deepEqual(check("status", ["true"]), [0, "1 0 0"]);
  assert.deepEqual(check("status", ["false"]), [1, "0 1 0"]);
});

test("run-check fails a suite that ran nothing, or that crashed half way", () => {
  assert.deepEqual(check("tap", ["true"]), [1, "0 1 0"]);
  assert.deepEqual(check("tap", shell("echo 'ok 1 - a'; exit 3")), [1, "1 1 0"]);
});

test("run-check fails a file with no test, even beside one that passes", () => {
  const files = {
    "full.test.ts": 'require("node:test").test("a", () => {});',
    "empty.test.ts": "",
  };
  const node = [process.execPath, "--test", "--test-reporter=tap", ...Object.keys(files)];
  assert.deepEqual(check("tap", node, files), [1, "1 1 0"]);
});

test("summarise fails a check that left no counts", () => {
  const { run } = project({ "results/a.counts": "2 0 0\n" });
  assert.equal(run("tests/harness/summarise", "results", "a").status, 0);
  assert.equal(run("tests/harness/summarise", "results", "a", "b").status, 1);
});

test("check-stray-tests names each test that nothing runs, and no other", () => {
  const sound = {
    Makefile: "BUILD := build\nTIDY_SOURCES := tests/host/built.c\ninclude mk/base/checks.mk\n",
    "tests/host/built.c": "",
    "tests/firmware/CMakeLists.txt": "target_sources(app PRIVATE src/main.c)",
    "tests/firmware/src/main.c": "",
  };
  assert.equal(project(sound).run("make", "check-stray-tests").status, 0);
  for (const stray of ["tests/host/forgotten.c", "relay/src/misplaced.test.ts"]) {
    const { status, stdout } = project({ ...sound, [stray]: "" }).run("make", "check-stray-tests");
    assert.notEqual(status, 0);
    assert.deepEqual(stdout.match(/^\S+(?= never runs)/gm), [stray]);
  }
});
