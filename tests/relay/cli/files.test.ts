// What commands may write over, and the ordinary files that they must read.
import assert from "node:assert/strict";
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CSV_HEADER } from "../../../relay/src/admin/csv.js";
import { CSV_OUTPUT, EXPORT_OUTPUT, PROOF_OUTPUT } from "../../../relay/src/admin/output-kinds.js";
import { openExports } from "../../../relay/src/common/files.js";
import { writeOutput } from "../../../relay/src/common/output.js";
import { decodeChunks } from "../../../relay/src/common/text.js";
import { readInput } from "../../../relay/src/tools/demo/input.js";
import { makeKeystore } from "../support/site.js";
import { scratchFolder } from "../support/waiting.js";
import { attempt, CLI, etch, fails, run, saved } from "./cli.js";

const read = (path: string) => readFileSync(path, "utf8");
const fields = Array.from({ length: 20 }, (_, i) => ({ name: `lot${i}`, type: "uint64" }));
const types = { "Depot:Release": fields };
const abi = saved(JSON.stringify({ types }), "depot.json");

test("-o replaces only its own kind of file", async () => {
  const { keystore } = makeKeystore().files;
  for (const path of [keystore, abi, saved("SQLite format 3\0")]) {
    const before = read(path);
    await fails(/exists and is not a header from etch bindgen/, "bindgen", abi, "-o", path);
    await assert.rejects(writeOutput(path, ["{}"], PROOF_OUTPUT), /is not a proof/);
    await assert.rejects(writeOutput(path, ["{}"], EXPORT_OUTPUT), /is not an export/);
    assert.equal(read(path), before);
  }
  await fails(/is not a file/, "bindgen", abi, "-o", scratchFolder());

  const [header, link] = [saved(""), join(scratchFolder(), "link.h")];
  chmodSync(header, 0o640);
  symlinkSync(header, link);
  for (const prefix of ["one", "two"]) await etch("bindgen", abi, "--prefix", prefix, "-o", link);
  assert.match(read(header), /"Depot:Release\(uint64 lot0,.*two_hash_depot_release/s);
  assert.ok(lstatSync(link).isSymbolicLink());
  assert.equal(statSync(header).mode & 0o777, 0o640);
});

test("-o writes into a pipe, and leaves it one", async () => {
  const pipe = join(scratchFolder(), "pipe");
  await run("mkfifo", [pipe]);
  const [{ out }] = await Promise.all([run("cat", [pipe]), etch("bindgen", abi, "-o", pipe)]);
  assert.match(out, /#endif$/);
  assert.ok(lstatSync(pipe).isFIFO());
});

test("an export replaces another only if it holds all of it", async () => {
  const jsonl = (device: string, indices: number[]) => [
    '{"format":"etch-export/1"}\n',
    ...indices.map((index) => `${JSON.stringify({ device, stream: "0x02", index })}\n`),
  ];
  const csv = (device: string, indices: number[]) => [
    CSV_HEADER,
    ...indices.map((index) => `${device},0x02,${index},reading\r\n`),
  ];
  for (const [lines, kind] of [
    [jsonl, EXPORT_OUTPUT],
    [csv, CSV_OUTPUT],
  ] as const) {
    const folder = scratchFolder();
    const path = join(folder, "history");
    await writeOutput(path, lines("0x01", [1, 2, 3]), kind);
    for (const less of [
      lines("0x01", [2, 3, 4]),
      lines("0x01", [1, 3]),
      lines("0x09", [1, 2, 3]),
    ]) {
      await assert.rejects(
        writeOutput(path, less, kind),
        /holds indices 1 to 3 of stream 0x02 of 0x01/,
      );
    }
    await assert.rejects(
      writeOutput(path, [], kind === CSV_OUTPUT ? EXPORT_OUTPUT : CSV_OUTPUT),
      /is not an export/,
    );
    assert.equal(read(path), lines("0x01", [1, 2, 3]).join(""));
    await writeOutput(path, lines("0x01", [0, 1, 2, 3, 4]), kind);
    assert.equal(read(path), lines("0x01", [0, 1, 2, 3, 4]).join(""));
    assert.deepEqual(readdirSync(folder), ["history"]);
  }
});

test("output that is cut short is a failure", async () => {
  const folder = scratchFolder();
  const parties = ["contract", "owner", "relay"].map((role) => `--${role} 0x${"1".repeat(40)}`);
  const limited = (rest: string) =>
    run("sh", ["-c", `ulimit -f 1; "$0" "$1" ${rest}`, process.execPath, CLI, abi], {
      cwd: folder,
    });
  for (const rest of [
    'bindgen "$2" -o cut.h',
    'bindgen "$2" > out',
    `policy --chain 1 ${parties.join(" ")} >> out`,
  ]) {
    const { code, all } = await limited(rest);
    assert.match(all, /file too large/);
    assert.equal(code, 1, rest);
  }
  assert.deepEqual(readdirSync(folder), ["out"]);
});

test("etch ca init keeps its own keys, and anyone else's files", async () => {
  const init = (folder: string) => ["ca", "init", folder, "--host", "localhost"];
  const ours = scratchFolder();
  await etch(...init(ours));
  const [key, certificate] = [read(join(ours, "broker.key")), read(join(ours, "broker.crt"))];
  await etch(...init(ours));
  assert.equal(read(join(ours, "broker.key")), key);
  assert.notEqual(read(join(ours, "broker.crt")), certificate);
  for (const [name, text] of [
    ["relay.key", "{}"],
    ["broker.crt", certificate],
  ]) {
    const folder = scratchFolder();
    writeFileSync(join(folder, name), text);
    await fails(/so it was left as it is/, ...init(folder));
    assert.equal(read(join(folder, name)), text);
  }
});

test("a folder of exports may hold what operating systems leave, and UTF-16", async () => {
  const folder = scratchFolder();
  for (const name of ["lost+found", "day"]) mkdirSync(join(folder, name));
  for (const name of ["lost+found/1.jsonl", "day/._1.jsonl"])
    writeFileSync(join(folder, name), "\0\x05");
  chmodSync(join(folder, "lost+found"), 0o500);
  writeFileSync(join(folder, "day/1.jsonl"), Buffer.from("\ufeff4 °C\r\n", "utf16le"));
  let text = "";
  for await (const { name, stream } of openExports([folder])) {
    for await (const part of decodeChunks(name, stream())) text += part;
  }
  chmodSync(join(folder, "lost+found"), 0o700);
  assert.equal(text, "4 °C\r\n");
});

test("an error does not pass on a file's terminal escapes", async () => {
  for (const args of [
    ["bindgen", saved("\x1b[2J")],
    ["policy", "--owner", "\x1b[2J"],
  ]) {
    const { code, all } = await attempt(...args);
    assert.deepEqual([code, all.includes("\x1b"), all.includes("\\u{1b}")], [1, false, true]);
  }
});

test("the demo's input has a limit on its readings", async () => {
  await assert.rejects(readInput(saved("1\n".repeat(1_000_001))), /more than 1000000 readings/);
});
