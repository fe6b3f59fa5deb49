// Guessing withheld readings from the hashes in a proof or a partial export.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import type { Entry } from "../../../relay/src/evidence/entry.js";
import { entriesOf, exportLines } from "../../../relay/src/evidence/export.js";
import { finalBatches, proofFromStore } from "../../../relay/src/store/final-batches.js";
import { column } from "../../../relay/src/store/session.js";
import { drain, record, startLinuxDevice } from "../../../relay/src/tools/runners/runners.js";
import { startStack } from "../support/stack.js";
import { scratchFolder } from "../support/waiting.js";
import { built } from "./cli.js";

/** How the logger writes a temperature: as text, or in a SenML pack with a failed humidity. */
function formsOf(celsius: string): Buffer[] {
  const pack = Buffer.from("82a3006174016343656c02fa00000000a200616802f97e00", "hex");
  pack.writeFloatBE(Number(celsius), 12);
  return [Buffer.from(celsius), pack];
}

/** Tries each temperature, at each time near that of `near`, and gives the one with this hash. */
function guess(target: Buffer, near: Entry, salt = "0x"): string | undefined {
  const tail = Buffer.from(salt.slice(2), "hex");
  const head = Buffer.of(0, (near.time ? 0x80 : 0) | (tail.length ? 0x10 : 0), 0, 0, 0, 0, 0, 0);
  const time = near.uptimeMs ?? Date.parse(near.time!);
  for (let tenths = 0; tenths < 100; tenths++) {
    const celsius = (tenths / 10).toFixed(1);
    for (const form of formsOf(celsius)) {
      for (let ms = Math.max(0, time - 5); ms <= time + 5; ms++) {
        head.writeUIntBE(ms, 2, 6);
        if (hash("sha256", Buffer.concat([head, form, tail]), "buffer").equals(target))
          return celsius;
      }
    }
  }
  return undefined;
}

const siblingIn = (proof: { path: string[] }) => Buffer.from(proof.path[0]!.slice(2), "hex");
const hashIn = (line: { hashes: string }, position: number) =>
  Buffer.from(line.hashes, "base64").subarray(32 * position, 32 * position + 32);
const parseLines = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

test("a proof and a partial export of unsalted leaves give their neighbours away", () => {
  const site = fileURLToPath(new URL("../../released/3d1c413/sqlite.tar.gz", import.meta.url));
  const read = (name: string) => `${execFileSync("tar", ["-xzOf", site, `./${name}`])}`;
  const proof = JSON.parse(read("proof.json"));
  assert.equal(guess(siblingIn(proof), proof.entry), "4.2");

  // The second batch starts at index 15. An export from 16 on has these two lines, and not that one.
  const lines = parseLines(read("logger.jsonl"));
  const [batch, shown] = [
    lines.filter(({ root }) => root)[1],
    lines.find(({ index }) => index === 16),
  ];
  assert.equal(guess(hashIn(batch, 0), shown), "4.3");
});

test("salted ones confirm no guess, even with the neighbour's time and every salt shown", async (t) => {
  const folder = scratchFolder();
  const stack = await startStack(folder);
  t.after(() => stack.stop());
  const where = { stateDir: join(folder, "device"), bridgePort: stack.bridgePort };
  const { shell, kill } = await startLinuxDevice(built("etch-device"), where);
  t.after(kill);
  const device = await stack.admit(shell);
  for (let i = 0; i < 8; i++) await record(shell, Buffer.from("4.3"));
  await drain(shell);

  const { store } = stack.relay;
  const batch = (await finalBatches(store, device).next()).value;
  const entries = entriesOf(batch);
  const withheld = entries[5]!;
  const proof = await proofFromStore(store, device, 4);
  const partial = exportLines(batch, { to: 4 });
  const [line, ...shown] = parseLines(partial);
  assert.equal(withheld.text, "4.3");
  assert.deepEqual(siblingIn(proof), hashIn(line, 5));

  for (const salt of ["0x", `0x${"00".repeat(15)}`, ...shown.map((entry) => entry.salt)]) {
    assert.equal(guess(siblingIn(proof), withheld, salt), undefined);
  }
  // The salt is all that stands in the way, and neither file has it or its seed.
  assert.equal(guess(siblingIn(proof), withheld, withheld.salt), "4.3");
  assert(!(JSON.stringify(proof) + partial).includes(withheld.salt!.slice(2)));
  assert.equal(new Set(entries.map(({ salt }) => salt)).size, entries.length);
  assert.deepEqual(await column(store, "select seed from batches where seed is not null"), []);

  const program = execFileSync("sha256sum", [built("etch-device")]).toString("latin1", 0, 64);
  for (const note of [entries[0]!, entries.at(-1)!]) {
    assert.equal(
      note.details?.firmwareHash,
      `0x${program}`,
      `the ${note.kind} leaf names the program`,
    );
    assert.match(note.details?.firmwareVersion ?? "", /^\d+\.\d+\.\d+/);
  }
});
