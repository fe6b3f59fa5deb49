import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { parse as parseCsv } from "csv-parse/sync";
import { openExports } from "../../../relay/src/common/files.js";
import { packagePath } from "../../../relay/src/common/paths.js";
import { connect } from "../../../relay/src/eth/node.js";
import { type AuditOptions, audit } from "../../../relay/src/evidence/audit/audit.js";
import { exportLines } from "../../../relay/src/evidence/export.js";
import type { OwnerRecord } from "../../../relay/src/evidence/owner-records.js";
import { LeafKind } from "../../../relay/src/protocol/leaves.js";
import { encodeRlp } from "../../../relay/src/protocol/rlp.js";
import { finalBatches } from "../../../relay/src/store/final-batches.js";
import { makeReadings, readInput } from "../../../relay/src/tools/demo/input.js";
import { attempt, cannotCheck, etch, fails, saved } from "../cli/cli.js";
import { attest, nodeOver } from "../support/stack.js";
import { scratchFolder } from "../support/waiting.js";
import { EPOCH, History, leaf, MINUTE, reading, startWorld } from "./history.js";

const world = await startWorld();
after(() => world.stop());
const { anvil, chainId, contract, config, trust } = world;
const node = connect(anvil.url, chainId);
const START = EPOCH + 10 * MINUTE;

const exported = (lines: string[]) => saved(`${lines.join("\n")}\n`);

async function linesOf({ address }: History): Promise<string[]> {
  let text = "";
  for await (const batch of finalBatches(world.store, address)) text += exportLines(batch);
  return text.trimEnd().split("\n");
}

/** The report, with each finding as "kind first-last". */
async function check(
  { address: device }: History,
  lines: string[],
  more: Partial<AuditOptions> = {},
) {
  const options = { node, chainId, contracts: [contract], device, finality: "finalized" } as const;
  const report = await audit({ ...options, files: openExports([exported(lines)]), ...more });
  return {
    ...report,
    found: report.findings.map(({ kind, first, last }) => `${kind} ${first}-${last}`),
  };
}

async function small(count: number, hashId: 1 | 2 | 3 = 1): Promise<History> {
  const history = new History(world, hashId);
  const readings = Array.from({ length: count }, (_, i) => reading(START + i * MINUTE, `${i}`));
  await history.commit([...(await history.boot(START)), ...readings], { size: 8 });
  return history;
}

const OCCUPANCY = packagePath("../shared/vectors/occupancy/datatest.txt");

test("the occupancy data is at hand", {
  skip: !existsSync(OCCUPANCY) && "made-up readings stand in",
}, async () => {
  assert.equal((await readInput(OCCUPANCY)).length, 2666);
});

describe("an audit of 2,666 readings, with the device off for an hour", async () => {
  const input = existsSync(OCCUPANCY) ? await readInput(OCCUPANCY) : makeReadings(2666);
  const history = new History(world);
  const { address } = history;
  const all = input.map(({ bytes }, i) => reading(START + (i < 1500 ? i : i + 59) * MINUTE, bytes));
  const [before, later] = [await history.boot(START), await history.boot(START + 1559 * MINUTE)];
  await history.commit([...before, ...all.slice(0, 1500), ...later, ...all.slice(1500)]);
  const lines = (await etch("export", address, "-c", config)).split("\n").slice(1, -1);
  const lineOf = (index: number) => index + 1 + Math.floor(index / 256);
  const HOLE = "hole 1501-1504";
  const edit = (index: number, change: object) =>
    lines.with(lineOf(index), JSON.stringify({ ...JSON.parse(lines[lineOf(index)]!), ...change }));
  const finds = async (changed: string[], ...expected: string[]) => {
    const report = await check(history, changed);
    assert.deepEqual(
      report.found.filter((finding) => finding !== HOLE),
      expected,
    );
    assert.equal(report.passed, false);
    return report;
  };

  test("passes, and reports the hour and the chain's bounds", async () => {
    const out = await etch("audit", address, exported(lines), ...trust);
    assert.match(
      out,
      /^hole: indices 1501 to 1504: no reading for 1 h from 2025-01-02T01:09:00Z: it was off/m,
    );
    assert.match(out, /from index 1 on, written after 2025-01-01T00:00:00Z/);
    assert.match(
      out,
      /PASSED: 2666 readings verified, 1 hole; for device 0x\w+, direct commits only, all streams, all indices, from block 0 up/,
    );
    await fails(/FAILED/, "audit", address, exported(lines), ...trust, "--fail-on-holes");
    const { bounds } = await check(history, lines);
    const { timestamp } = (await anvil.provider.getBlock(
      JSON.parse(lines[lineOf(2560) - 1]!).block,
    ))!;
    assert.deepEqual([bounds.at(-1)?.last, bounds.at(-1)?.notAfter], [2669, timestamp * 1000]);
  });

  test("finds a changed byte", async () => {
    const { text } = JSON.parse(lines[lineOf(700)]!);
    const changed = edit(700, { text: `${text.slice(0, -1)}7` });
    assert.equal((await finds(changed, "altered 700-700")).readings, 2665);
    await fails(
      /^altered: index 700: it is not what/m,
      "audit",
      address,
      exported(changed),
      ...trust,
    );
  });

  test("finds a changed time, and a field that was added", async () => {
    await finds(edit(700, { time: "2025-01-01T00:00:00.000Z" }), "altered 700-700");
    await finds(edit(700, { senml: [{ name: "t", value: 4 }] }), "altered 700-700");
  });

  test("finds a dropped reading", () => finds(lines.toSpliced(lineOf(300), 1), "missing 300-300"));
  test("finds a dropped batch", () =>
    finds(lines.toSpliced(lineOf(512) - 1, 257), "missing 512-767"));
  test("finds a withheld tail", () => finds(lines.slice(0, lineOf(2560) - 1), "missing 2560-2669"));

  test("finds two swapped readings, whether or not their indices went with them", async () => {
    const [a, b] = [lineOf(40), lineOf(41)];
    const swapped = lines.with(a, lines[b]!).with(b, lines[a]!);
    await finds(swapped, "out of order 40-40");
    const renumbered = swapped
      .with(a, lines[b]!.replace(":41,", ":40,"))
      .with(b, lines[a]!.replace(":40,", ":41,"));
    const { findings } = await finds(renumbered, "altered 40-40", "altered 41-41");
    assert.match(findings[0]!.why, /committed at index 41/);
  });

  test("finds a repeated reading, an invented one and a broken line", async () => {
    await finds([...lines, lines[lineOf(9)]!], "repeated 9-9");
    await finds([...lines, lines.at(-1)!.replace(":2669,", ":2670,")], "not on chain 2670-2670");
    const broken = lines.with(lineOf(9), "{");
    const { verdict } = await finds(broken, "unreadable undefined-undefined", "missing 9-9");
    assert.equal(verdict, "cannot check");
  });

  test("trusts no reading of a batch whose hashes were changed to match", async () => {
    const batch = JSON.parse(lines[0]!);
    const forged = JSON.stringify({ ...batch, hashes: Buffer.alloc(32 * 256).toString("base64") });
    await finds(
      edit(5, { text: "x" }).with(0, forged),
      "altered undefined-undefined",
      "unverifiable 0-255",
    );
  });

  test("takes a range, which the user must name", async () => {
    const range = ["--from", 250, "--to", 260];
    const part = saved(await etch("export", address, "-c", config, ...range));
    assert.match(
      await etch("audit", address, part, ...trust, ...range),
      /PASSED: 11 readings verified, 11 with no lower bound on their time; .*, indices 250 to 260,/,
    );
    assert.deepEqual((await check(history, [], { files: openExports([part]) })).found, [
      "missing 0-249",
      "missing 261-2669",
    ]);
  });

  test("takes an archive: overlapping files, other devices, Windows line ends, sorted keys", async () => {
    const folder = scratchFolder();
    mkdirSync(join(folder, "day"));
    const sorted = lines.map((line) =>
      JSON.stringify(Object.fromEntries(Object.entries(JSON.parse(line)).sort())),
    );
    writeFileSync(join(folder, "day", "b.jsonl"), `\ufeff${sorted.slice(0, 3 * 257).join("\r\n")}`);
    writeFileSync(
      join(folder, "a.jsonl"),
      [...(await linesOf(await small(3))), ...lines.slice(257)].join("\n"),
    );
    const { passed, readings, found } = await check(history, [], { files: openExports([folder]) });
    assert.deepEqual([passed, readings, found], [true, 2666, [HOLE]]);
    const paths = [exported(edit(7, { text: "x" })), folder];
    assert.deepEqual((await check(history, [], { files: openExports(paths) })).found, [
      "altered 7-7",
      HOLE,
    ]);
  });

  test("finds a value hidden behind a repeated key", async () => {
    for (const key of ["text", "t\\u0065xt"]) {
      const forged = lines[lineOf(7)]!.replace("{", `{"${key}":"forged",`);
      await finds(lines.with(lineOf(7), forged), "altered 7-7");
    }
  });

  test("finds an added reading whose device only looks like this one", async () => {
    const forged = (device: string) => edit(7, { device, text: "forged" })[lineOf(7)]!;
    const inCapitals = forged(`0x${address.slice(2).toUpperCase()}`);
    await finds(lines.toSpliced(lineOf(8), 0, inCapitals), "repeated 7-7");
    const oneDigitOff = address.replace(/.$/, (digit) => (digit === "0" ? "1" : "0"));
    for (const device of [oneDigitOff, `${address} `]) {
      const added = lines.toSpliced(lineOf(8), 0, forged(device));
      await finds(added, "not on chain undefined-undefined");
    }
  });

  test("takes an export that was split within a batch", async () => {
    const pieces = [lines.slice(0, 300), lines.slice(300, 400), lines.slice(400)].map(exported);
    const { passed, readings } = await check(history, [], { files: openExports(pieces) });
    assert.deepEqual([passed, readings], [true, 2666]);
  });

  test("takes an export that was gzipped, and cannot check one whose end is lost", async () => {
    const [path, packed] = [join(scratchFolder(), "h.jsonl.gz"), gzipSync(lines.join("\n"))];
    writeFileSync(path, packed);
    assert.match(await etch("audit", address, path, ...trust), /PASSED: 2666 readings/);
    writeFileSync(path, packed.subarray(0, -100));
    await cannotCheck(/cannot be unpacked/, "audit", address, path, ...trust);
  });

  test("keeps within a node's limit on log ranges", async () => {
    let refused = 0;
    const send = (method: string, params: Record<string, number>[]) => {
      if (method !== "eth_getLogs" || params[0]!.toBlock! - params[0]!.fromBlock! < 3)
        return anvil.provider.send(method, params);
      refused++;
      throw new Error("block range is too wide");
    };
    assert.equal((await check(history, lines, { node: nodeOver({ send }) })).readings, 2666);
    assert.ok(refused > 0 && refused < 6, `${refused}`);
  });

  test("fails for another device, and names a file that is no export", async () => {
    assert.equal((await check(new History(world), lines)).passed, false);
    await cannotCheck(/is not JSON Lines/, "audit", address, saved("device,stream\n"), ...trust);
    await cannotCheck(/nowhere: no such file/, "audit", address, "nowhere", ...trust);
  });
});

test("a commitment counts once if it is repeated, and fails the audit if it is contradicted", async () => {
  const history = new History(world, 2);
  const leaves = [reading(START, "a"), reading(START, "b")];
  await history.commit(leaves);
  history.next = 0;
  await history.commit(leaves, { stored: false });
  const lines = await linesOf(history);
  assert.deepEqual((await check(history, lines)).found, []);
  history.next = 1;
  await history.commit([reading(START, "c")], { stored: false });
  assert.deepEqual((await check(history, lines)).found, ["conflict 1-1"]);
});

test("a batch that never reached the chain, and a stream that was left out, are found", async () => {
  const history = await small(6, 3);
  history.next += 8;
  await history.commit([reading(START, "late")]);
  const lines = await linesOf(history);
  assert.deepEqual((await check(history, lines)).found, ["never committed 8-15"]);
  const { stream } = history;
  Object.assign(history, { stream: "0x0123456789abcdef", next: 0 });
  await history.commit([reading(START, "after an erase")]);
  assert.ok((await check(history, lines)).found.includes("missing 0-0"));
  assert.equal((await check(history, lines, { range: { stream, to: 7 } })).passed, true);
  await fails(/several streams/, "proof", history.address, 0, "-c", config);
});

test("a full journal, a silence and a wrong clock are reported", async () => {
  const history = await small(20);
  await history.commit([
    leaf(LeafKind.refused, START + 30 * MINUTE, encodeRlp([7])),
    reading(START + 30 * MINUTE, "after the refusals"),
    reading(START + 200 * MINUTE, "after a silence"),
    ...(await history.boot(START + 500 * MINUTE, [reading(2000, "before the clock was set")])),
    reading(Date.now() + 600 * MINUTE, "from the future"),
  ]);
  const { passed, findings } = await check(history, await linesOf(history));
  assert.ok(!passed);
  const whys = findings.map(({ kind, why }) => `${kind}: ${why.replace(/( from)? \S+Z/, "")}`);
  assert.deepEqual(whys.toSpliced(3, 1), [
    "hole: no reading for 11 min: its journal was full and refused 7",
    "hole: no reading for 2 h 50 min: it gives no reason",
    "hole: no reading for 4 h 59 min: it was off or restarted",
    "wrong time: its time is too late: the chain proves that it was written before",
  ]);
});

test("an owner's records bound which readings count", async () => {
  const history = await small(6);
  const owner = world.owner.address.toLowerCase();
  const say = (record: object, by = world.owner) =>
    attest(by, contract, [
      { device: history.address, record: { version: 1, ...record } as OwnerRecord },
    ]);
  const found = async () => (await check(history, await linesOf(history), { owner })).found;
  const at = (minutes: number) => new Date(START + minutes * MINUTE).toISOString();

  await say({ type: "instrument", serial: "A1" }, anvil.wallet(1));
  assert.deepEqual(await found(), ["owner 2-7"]);
  await say({ type: "instrument", serial: "A1", calibration: "C1", from: at(0), until: at(4) });
  assert.deepEqual(await found(), ["owner 6-7"]);
  await say({ type: "instrument", serial: "A1", calibration: "C2", from: at(4) });
  assert.deepEqual(await found(), []);

  await anvil.provider.send("evm_increaseTime", [100]);
  await history.commit([reading(START + 6 * MINUTE, "backdated by a thief")]);
  const since = new Date((await anvil.provider.getBlock("latest"))!.timestamp * 1000).toISOString();
  await say({ type: "revoked", since });
  await say({ type: "retired" });
  assert.deepEqual(await found(), ["owner 8-8", "not ended undefined-undefined"]);
});

test("CSV has SenML decoded, and text that a spreadsheet will not run", async () => {
  const history = new History(world);
  // [{-2: "probe/", 0: "t", 1: "Cel", 2: -4.5}, {0: "door", 4: true}]
  const senml = Buffer.from(
    "82a4216670726f62652f006174016343656c02f9c480a20064646f6f7204f5",
    "hex",
  );
  await history.commit(
    [senml, '=HYPERLINK("x"),\n', "-3.5", Buffer.of(0, 255)].map((payload) =>
      reading(START, payload),
    ),
  );
  const file = saved("", "readings.csv");
  await etch("export", history.address, "-c", config, "-o", file);
  const rows = parseCsv<Record<string, string>>(readFileSync(file), { columns: true, bom: true });
  assert.deepEqual(
    rows.map(({ index, name, value, unit }) => [index, name, value, unit]),
    [
      ["0", "probe/t", "-4.5", "Cel"],
      ["0", "probe/door", "true", ""],
      ["1", "", `'=HYPERLINK("x"),\n`, ""],
      ["2", "", "-3.5", ""],
      ["3", "", "0x00ff", ""],
    ],
  );
  const lines = await linesOf(history);
  assert.deepEqual((await check(history, lines)).found, []);
  assert.deepEqual((await check(history, lines.with(1, lines[1]!.replace("-4.5", "4.5")))).found, [
    "altered 0-0",
  ]);
  assert.equal((await attempt("export", contract, "-c", config, "-o", file)).code, 1);
  assert.ok(readFileSync(file).includes("probe/t"), "a failed export leaves the old file");
});
