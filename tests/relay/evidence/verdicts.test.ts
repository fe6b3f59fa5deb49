// Evidence that must not pass, and nodes that must not be believed, with each verdict's words.
import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CLI, cannotCheck, etch, fails, run, saved } from "../cli/cli.js";
import { scratchFolder } from "../support/waiting.js";
import { type Backend, balancer, CHAIN_ID, MINUTE, NOTARY, serve } from "./shipper/chain.js";
import { audited, SERIAL, verified } from "./shipper/checks.js";
import { DEVICE, OWNER, Story } from "./shipper/story.js";

const YEAR = 365 * 1440 * MINUTE;
const iso = (ms: number) => new Date(ms).toISOString();

const trust = async (...node: Parameters<typeof balancer>) => [
  ...["--rpc", await serve(balancer(...node)), "--chain", CHAIN_ID, "--contract", NOTARY],
];

test("a backend that is behind hides neither the last batch nor a revocation", async () => {
  const story = new Story();
  story.attest(SERIAL);
  const short = saved(story.clock().read().commit().exported().join("\n"));
  const proof = saved(story.proofOf(story.facts.at(-1)!));
  const head = story.chain.head.number;
  story.read().commit().attest({ type: "revoked", since: "2020-01-01T00:00:00Z" });
  const auditing = ["audit", DEVICE, short];
  const verifying = ["verify", proof, "--device", DEVICE, "--owner", OWNER];

  const forRanges = await trust(story.chain, ({ params }) => (params[0]?.toBlock ? { head } : {}));
  await fails(
    /ends at block 3\. .* --to-block export.\nFAILED: .* 1 missing;/,
    ...auditing,
    ...forRanges,
  );
  await fails(/^INVALID: .* revoked/, ...verifying, ...forRanges);
  assert.match(
    await etch(...auditing, ...forRanges, "--to-block", "export"),
    /^PASSED: 1 reading .* up to block 3 \(\S+, where the export says it ends\), leaving out 1 batch in later blocks$/m,
  );

  const forLogs = await trust(story.chain, ({ method }) =>
    /Logs|Receipts/.test(method) ? { head } : {},
  );
  await cannotCheck(/^CANNOT CHECK: the node gives no logs of block 5/, ...verifying, ...forLogs);
  const behind = await trust(story.chain, () => ({ head }));
  await cannotCheck(
    /block 5 is past the node's last final block, 3/,
    ...auditing,
    ...behind,
    "--to-block",
    5,
  );
  await cannotCheck(/unknown option/, ...auditing, ...behind, "--to-bock", 5);
});

test("a node that is pruned or behind is blamed, and a true proof or export is not", async () => {
  const story = new Story().clock().read().commit().read().commit();
  for (const backend of [{ oldestReceipts: 9 }, { head: 2 }, { down: true }]) {
    const rpc = balancer(story.chain, () => backend);
    assert.match(await verified(story, { rpc }), /^cannot check: /);
    assert.match(await audited(story, { rpc }), /^cannot check: /);
  }
});

test("a node with no old state passes a device that sends calls, and a busy owner", async () => {
  const story = new Story(30);
  story.attest(SERIAL);
  story.clock().read().commit();
  for (let i = 0; i < 60; i++) story.chain.mine() && story.chain.send(i % 2 ? OWNER : DEVICE);
  const rpc = balancer(story.chain, () => ({
    stateDepth: 0,
    maxLogBlocks: 10,
    noTransactionIndex: true,
  }));
  assert.match(await audited(story, { rpc, owner: OWNER }), /^PASSED: 1 reading verified;/m);
});

test("an erased journal is a hole, even if the first stream never reached the chain", async () => {
  const story = new Story().clock().read(3).commit().read(360).erase().clock().read(3).commit();
  const report = await audited(story, { failOnHoles: true });
  assert.match(report, /^hole: .* no reading for 6 h 1 min from \S+: its journal was erased/m);
  assert.match(report, /^FAILED: 6 readings verified, 1 hole;/m);
  const range = { stream: story.batches[0]!.stream };
  assert.match(
    await audited(story, { range }),
    /^PASSED: 3 .* 1 hole; .* 1 batch of other streams$/m,
  );

  const unseen = new Story().read(360).erase().clock().read().commit();
  assert.match(
    await audited(unseen, { failOnHoles: true }),
    /key is older than this stream.*\nFAILED/,
  );
});

test("a narrowed audit says so, and counts only what was asked", async () => {
  const story = new Story().clock().read(2).commit().read(2).commit().read(2).commit();
  const cut = await audited(story, { toBlock: 3 }, story.exported().slice(0, -4));
  assert.match(cut, /: 4 readings in 2 batches; /);
  assert.match(
    cut,
    /^PASSED: 4 readings verified, 1 cut; .* up to block 3 \(\S+, as asked\), leaving out 1 /m,
  );
  const apart = [story.exported({ to: 3 }), story.exported({ from: 6 })];
  assert.match(await audited(story, {}, ...apart), /^FAILED: 4 readings verified, 2 missing,/m);
  const onlyOne = await audited(story, { range: { to: 3 } }, ...apart);
  assert.match(onlyOne, /^PASSED: 2 readings verified; .* indices 0 to 3, /m);

  story.erase().clock().read().commit();
  assert.match(
    await audited(story, { fromBlock: 5 }, story.exported({ stream: story.stream })),
    /^PASSED: 1 reading verified, 1 hole; .* from block 5 up .* 3 batches in earlier blocks$/m,
  );
});

test("a clock that is a year slow does not revive a calibration", async () => {
  const story = new Story();
  const { now } = story.chain;
  story.attest({ ...SERIAL, from: iso(now - 2 * YEAR), until: iso(now - YEAR / 2) });
  story.clockError = -YEAR;
  story.clock().read(2).commit();
  assert.match(
    await audited(story),
    /^wrong time: indices 1 to 3: its time is too early.*\nFAILED/m,
  );
  assert.match(await verified(story, { owner: OWNER }), /^cannot check: .* dates ran out/);
  const range = { from: 2 };
  assert.match(
    await audited(story, { owner: OWNER, range }, story.exported(range)),
    /^cannot check/,
  );

  story.clockError = YEAR;
  story.boot().clock().read().commit();
  assert.match(await verified(story), /^invalid: its time is 2027.*, yet it was committed at 2026/);
});

test("a reading with no time is judged on the whole of its bounds", async () => {
  const story = new Story().read();
  story.attest({ ...SERIAL, from: iso(story.chain.now + 1) });
  story.commit();
  assert.match(
    await audited(story, { owner: OWNER }),
    /^owner: index 1: it has no time.*\nFAILED/m,
  );
  assert.match(await verified(story, { owner: OWNER }), /^cannot check: it has no time/);
  story.clock().boot().read().commit();
  assert.match(await audited(story, { owner: OWNER, range: { from: 2 } }), /^PASSED: 1 reading/m);
});

test("a correction voids a record, and one made after the readings is flagged", async () => {
  const story = new Story();
  const wrong = story.attest(SERIAL);
  story.clock().read(4).commit();
  const options = { owner: OWNER, fromBlock: story.chain.head.number };
  assert.match(await audited(story, options), /^PASSED: 4 readings verified;/m);
  const until = iso(story.facts.at(-1)!.time);
  const right = story.attest({ ...SERIAL, until, corrects: [wrong] });
  const report = await audited(story, options);
  assert.match(
    report,
    RegExp(`record ${wrong}, made \\S+ in block 2; VOID, corrected by ${right}`),
  );
  assert.match(report, /in block 4; AFTER readings/);
  assert.match(
    report,
    /^FAILED: 4 readings verified, 1 owner, 1 owner's record made after the readings;/m,
  );

  const unknown = story.attest({ type: "recalled" });
  assert.match(await audited(story, options), /^cannot check: cannot read the owner's record/);
  story.attest({ type: "withdrawn", corrects: [unknown, right] });
  assert.match(await audited(story, options), /this owner has no final record/);
});

test("lost readings are counted in full", async () => {
  const story = new Story().clock().read().refuse(310).refuse(310).read().refuse(1, true).boot();
  const first = story.clock().read().commit().exported();
  const report = await audited(story);
  assert.match(report, /refused 620\n.*refused at least 1; it was off/);
  assert.match(report, /^PASSED: 3 readings verified, 2 holes, at least 621 refused;/m);
  assert.match(await audited(story.read(1280).commit(), {}, first), /^FAILED: .* 1280 missing/m);
});

test("the report says which firmware took which readings", async () => {
  const story = new Story().clock().read(2).boot().read();
  story.firmware = "2.0";
  const report = await audited(story.boot().clock().read(4).commit());
  assert.match(
    report,
    /indices 2 to 5, 3 readings: firmware 1.0, 0x\w{64}\n.*8 to 11, 4 readings: firmware 2.0/,
  );
});

test("a file that cannot be read is neither valid nor invalid", async () => {
  const story = new Story().clock().read().commit();
  const proof = story.proofOf(story.facts[0]!);
  for (const text of ["", "[]", proof.slice(0, 99), proof.replace("proof/2", "proof/9")]) {
    assert.match(await verified(story, {}, text), /^cannot check: the file is not/);
  }
  const nested = proof.replace('"boot"', `${"[".repeat(1e6)}${"]".repeat(1e6)}`);
  assert.equal(await verified(story, {}, nested), "invalid: entry: must be an entry");
  const later = story.exported().map((line) => line.replace("export/2", "export/9"));
  assert.match(await audited(story, {}, later), /^cannot check: .* needs a later etch/);
});

test("an audit reports its progress, and resumes only from its own checkpoint", async () => {
  const story = new Story().clock();
  for (let i = 0; i < 40; i++) story.read().commit();
  const stages = new Set();
  await audited(story, { onProgress: ({ stage }) => stages.add(stage) });
  assert.deepEqual([...stages], ["Searching for commitments", "Checking lines", "Reading blocks"]);

  const asked: number[] = [];
  let failsFrom = 30;
  const node = await trust(story.chain, ({ params }): Backend => {
    const from = Number(params[0]?.fromBlock);
    if (from >= 0) asked.push(from);
    return { maxLogBlocks: 4, down: from >= failsFrom };
  });
  const cache = scratchFolder();
  const args = [CLI, "audit", DEVICE, saved(story.exported().join("\n")), ...node];
  const attempt = (...more: string[]) =>
    run(process.execPath, [...args, ...more], { env: { ...process.env, XDG_CACHE_HOME: cache } });
  const stopped = await attempt();
  assert.equal(stopped.code, 2, stopped.all);
  const resume = /--resume \w+/.exec(stopped.all)![0].split(" ");
  [failsFrom, asked.length] = [Infinity, 0];
  assert.match((await attempt(...resume)).out, /^PASSED: 40 readings/m);
  assert.ok(Math.min(...asked) >= 30, `${asked}`);
  assert.deepEqual(readdirSync(join(cache, "etch")), []);

  writeFileSync(join(cache, "etch", `audit-${resume[1]}.json`), "{}");
  const forged = await attempt(...resume);
  assert.deepEqual([forged.code, /has changed/.test(forged.out)], [2, true]);
});

test("a broken line excuses no more than it could have held", async () => {
  const story = new Story().clock().read(5).commit();
  const lines = story.exported();
  assert.match(await audited(story, {}, lines.with(5, "{")), /^cannot check/);
  assert.match(
    await audited(story, {}, lines.toSpliced(5, 2, lines[5]! + lines[6]!)),
    /^cannot check/,
  );
  assert.match(await audited(story, {}, lines.toSpliced(5, 3, "{")), /FAILED: .* 3 missing/);
  const twice = lines[1]!.replace("{", '{"block":1,');
  assert.match(await audited(story, {}, lines.with(1, twice)), /^cannot check/);
  assert.match(await audited(story, { range: { from: 3, to: 2 } }), /^cannot check/);
});
