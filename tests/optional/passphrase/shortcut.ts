/** Prints how much of AESCTR-f's work its result really needs. Each is checked against the C. */
import assert from "node:assert/strict";
import { run } from "./driver.js";
import { aesctrFByShortcut } from "./reference.js";

const PASSES = 3;
const PASSWORDS = 9;

console.log("\n| Rows | Steps asked for | Rows that the shortcut makes, median |\n|--:|--:|--:|");
for (const rows of [2 ** 10, 2 ** 13, 2 ** 18, 2 ** 21, 250_000]) {
  const counts = Array.from({ length: PASSWORDS }, (_, n) => {
    const input = { password: Buffer.from(`${n}`), salt: Buffer.alloc(16), rows, passes: PASSES };
    const { hash, rowsMade } = aesctrFByShortcut(input);
    assert.equal(hash, run("aesctr-f", input));
    return rowsMade;
  }).sort((a, b) => a - b);
  const cells = [rows, rows * PASSES, counts[PASSWORDS >> 1]];
  console.log(`| ${cells.map((cell) => cell.toLocaleString("en")).join(" | ")} |`);
}
