import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { join } from "node:path";
import { test } from "node:test";
import { HashId } from "../../../relay/src/protocol/hashes.js";
import { auditPath, leafHash, levelsOf, rootFromPath } from "../../../relay/src/protocol/merkle.js";
import { built } from "../cli/cli.js";

const leaves = Array.from({ length: 300 }, (_, i) =>
  hash("sha512", `leaf ${i}`, "buffer").subarray(0, 1 + (i % 64)),
);
const hexes = leaves.map((leaf) => leaf.toString("hex"));

const linesFrom = (program: string, args: string[], lines: string[]) =>
  execFileSync(program, args, {
    input: `${lines.join("\n")}\n`,
    encoding: "utf8",
    maxBuffer: 1 << 27,
  })
    .trim()
    .split("\n");

const reference: { root: string; paths: string[] }[] = linesFrom(
  built("venv/bin/python"),
  [join(import.meta.dirname, "reference_tree.py")],
  hexes,
).map((line) => JSON.parse(line));

test("the device's roots are pymerkle's, for 1 to 300 leaves", () => {
  const requests = hexes.map((_, i) => `root ${hexes.slice(0, i + 1).join(" ")}`);
  assert.equal(reference.length, 300);
  assert.deepEqual(
    linesFrom(built("etch-driver"), [], requests),
    reference.map(({ root }) => root),
  );
});

test("our path for each leaf of those trees is pymerkle's, and leads to its root", () => {
  const hashes = leaves.map((leaf) => leafHash(HashId.sha256, leaf));
  for (const { root, paths } of reference) {
    const tree = levelsOf(HashId.sha256, hashes.slice(0, paths.length));
    paths.forEach((expected, i) => {
      const path = auditPath(tree, i);
      const follow = (steps: Buffer[]) =>
        rootFromPath(HashId.sha256, hashes[i]!, i, paths.length, steps);
      assert.equal(Buffer.concat(path).toString("hex"), expected);
      assert.equal(follow(path)?.toString("hex"), root);
      if (i % 50 > 0) return;
      assert.equal(follow([...path, hashes[0]!]), undefined);
      if (path.length > 0) assert.equal(follow(path.slice(1)), undefined);
    });
  }
});
