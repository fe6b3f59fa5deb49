import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import type { Case } from "./cases.js";

/** The driver's answer to each line. */
export function ask(lines: string[]): string[] {
  const program = process.env.ETCH_DRIVER ?? "build/etch-driver";
  const input = lines.map((line) => `${line}\n`).join("");
  const answers = execFileSync(program, { input, encoding: "utf8", maxBuffer: 2 ** 28 });
  return answers.split("\n").slice(0, -1);
}

export function expectAnswers(cases: Case[]): void {
  const answers = ask(cases.map(({ line }) => line));
  assert.ok(cases.length > 0);
  assert.equal(answers.length, cases.length);
  for (const [index, { line, expected }] of cases.entries()) {
    assert.equal(answers[index], expected, line.slice(0, 2000));
  }
}
