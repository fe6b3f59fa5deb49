// Installs the committed tree as a user would, outside the checkout. Each install may compile SQLite.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { packagePath } from "../../../relay/src/common/paths.js";
import { run, succeeded } from "../cli/cli.js";
import { scratchFolder } from "../support/waiting.js";

const folder = scratchFolder();

function project(name: string): string {
  const cwd = join(folder, name);
  mkdirSync(cwd);
  writeFileSync(join(cwd, "package.json"), "{}");
  return cwd;
}

/** The environment of a user who has this Node, with its headers for native modules. */
async function withNode(major: number): Promise<NodeJS.ProcessEnv> {
  if (process.versions.node.startsWith(`${major}.`)) return process.env;
  const [cwd, name] = [project(`node-${major}`), `node-${process.platform}-${process.arch}`];
  await succeeded(run("npm", ["install", "--no-bin-links", `${name}@${major}`], { cwd }));
  const home = join(cwd, "node_modules", name);
  return {
    ...process.env,
    PATH: join(home, "bin") + delimiter + process.env.PATH,
    npm_config_nodedir: home,
  };
}

const clone = join(folder, "clone");
await succeeded(run("git", ["clone", "--quiet", packagePath(), clone]));
await succeeded(run("npm", ["ci", "--ignore-scripts"], { cwd: clone }));
const packed = await succeeded(run("npm", ["pack", "--silent"], { cwd: clone }));
const sources = {
  "npm pack": join(clone, packed.split("\n").at(-1)!),
  "a git URL": `git+file://${clone}`,
};

for (const major of [20, 24]) {
  const env = await withNode(major);
  for (const [name, source] of Object.entries(sources)) {
    test(`from ${name}, on Node ${major}, the demo runs`, async () => {
      const options = {
        cwd: project(`${name} ${major}`.replaceAll(" ", "-")),
        env,
        timeout: 3_600_000,
      };
      assert.match(
        await succeeded(run("node", ["--version"], options)),
        new RegExp(`^v${major}\\.`),
      );
      await succeeded(run("npm", ["install", source], options));
      const out = await succeeded(run("node_modules/.bin/etch", ["demo"], options));
      assert.equal(out.split("\n").at(-1), "2000 readings notarised, 2000 verified on chain");
    });
  }
}
