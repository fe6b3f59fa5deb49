// Evidence by time, and for several devices.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { auditAll, formatReports } from "../../../relay/src/evidence/index.js";
import { enrol } from "../../../relay/src/store/enrolment.js";
import { pageOfReadings } from "../../../relay/src/transport/http/readings.js";
import { etch, fails, saved } from "../cli/cli.js";
import { writeConfig } from "../support/site.js";
import { scratchFolder } from "../support/waiting.js";
import { caseOf } from "./shipper/cases.js";
import { balancer, CHAIN_ID, hashOf, MINUTE, NOTARY, serve } from "./shipper/chain.js";
import { audited, expected, filesOf, SERIAL } from "./shipper/checks.js";
import { isWindow } from "./shipper/oracle.js";
import { exportWindow, storeOf } from "./shipper/store.js";
import { AGGREGATORS, DEVICE, OWNER, Story } from "./shipper/story.js";

const owned = { owner: OWNER };
const OTHER = hashOf("another device", 20);

/** Eight uploads of 20 readings. The window is from the third's 6th reading to the fifth's 10th. */
function journey(aggregator?: string, during: Record<number, (story: Story) => unknown> = {}) {
  const story = new Story();
  story.attest(SERIAL);
  if (aggregator) story.term("opened", aggregator).aggregator = aggregator;
  story.clock();
  const starts: number[] = [];
  for (let upload = 0; upload < 8; upload++) {
    starts.push(story.chain.now);
    during[upload]?.(story);
    story.read(20).clock().commit();
    if (aggregator) story.round(aggregator);
  }
  return { story, window: { since: starts[2]! + 6 * MINUTE, until: starts[4]! + 10 * MINUTE } };
}

async function exported({ story, window }: ReturnType<typeof journey>) {
  const store = await storeOf(story);
  return (await exportWindow(store, story, window).finally(() => store.close()))!;
}

const auditOf = async (given: ReturnType<typeof journey>) =>
  audited(given.story, { ...owned, ...given.window }, await exported(given));

for (const aggregator of [undefined, AGGREGATORS[0]]) {
  test(`${aggregator ? "in rounds" : "directly"}, a window needs each line of its export, and has no other`, async () => {
    const { story, window } = journey(aggregator);
    const lines = await exported({ story, window });
    const asked = { ...owned, ...window };
    assert.match(
      await audited(story, asked, lines),
      /^PASSED: 45 readings verified; .* since 2026-\S+ until 2026-\S+, from block/m,
    );
    assert.match(await audited(story, asked), /^PASSED: 45 readings verified;/m);

    // From the clock leaf that ends the second upload, to the first that names a later block.
    const shown = story.facts.filter(({ line }) => lines.includes(line));
    assert.deepEqual(shown, story.facts.slice(43, 128));
    for (const { line, index } of shown.slice(1)) {
      const short = lines.filter((each) => each !== line);
      if (index % 21 < 3) assert.match(await audited(story, asked, short), /^FAILED/m, line);
    }
    const rounds = story.rounds.filter(({ line }) => lines.includes(line));
    assert.deepEqual(
      rounds.map(({ number }) => number),
      aggregator ? [2, 4, 5, 6, 7, 8, 9, 10] : [],
    );
    for (const { line } of rounds) {
      assert.match(
        await audited(
          story,
          asked,
          lines.filter((each) => each !== line),
        ),
        /^FAILED/m,
      );
    }
    assert.match(
      await audited(story, asked, story.exported({}, story.batches[4]!.anchor.block)),
      /^no edge: .*FAILED/ms,
    );
  });
}

test("a hole fails a window only if it reaches into it", async () => {
  const restart = (story: Story) => story.boot().clock();
  const pause = (story: Story) => {
    story.chain.now += 30 * MINUTE;
  };
  const erase = (story: Story) => story.erase().clock();
  for (const hole of [restart, pause, erase, (story: Story) => story.refuse(5)]) {
    assert.match(await auditOf(journey(undefined, { 3: hole })), /^hole: .*FAILED: .* 1 hole/ms);
    assert.match(await auditOf(journey(undefined, { 1: hole, 6: hole })), /^PASSED: 45 readings/m);
  }
  // These lie between the edges.
  assert.match(
    await auditOf(journey(undefined, { 2: restart, 5: restart })),
    /^PASSED: 45 readings/m,
  );

  const asleep = new Story().clock().read().commit();
  const since = asleep.chain.now + 2 * MINUTE;
  asleep.read().chain.now += 600 * MINUTE;
  asleep.chain.mine();
  asleep.read().clock().commit();
  assert.match(
    await audited(asleep, { since, until: since + 500 * MINUTE }),
    /no reading for 8 h 20 min.*FAILED: 0 readings/s,
  );
});

test("a stepped clock moves no reading out of a window", async () => {
  const stepped = (minutes: number) =>
    journey(undefined, {
      3: (story) =>
        story
          .step(minutes * MINUTE)
          .read(3)
          .step(0),
    });
  for (const minutes of [-600, 600])
    assert.match(await auditOf(stepped(minutes)), /^wrong time: .*FAILED/ms);
  // The chain cannot disprove these times, which are before the window. They still count in it.
  assert.match(await auditOf(stepped(-19)), /^FAILED: 48 readings verified, 1 hole;/m);

  // Nor does a clock leaf whose own time is after the window make an edge.
  const { story, window } = journey(undefined, {
    4: (story) =>
      story
        .step(15 * MINUTE)
        .clock()
        .step(0),
  });
  const early = story.facts.find(({ kind, time }) => kind === "clock" && time > window.until)!;
  assert.match(await audited(story, window, story.exported({ to: early.index })), /^no edge/m);
});

test("a window's export gets the verdict that the whole history gets", async () => {
  let passed = 0;
  for (let seed = 1; seed <= 150; seed++) {
    const given = caseOf(seed);
    const { story, question } = given;
    const numbers = new Set(story.rounds.map(({ aggregator, number }) => aggregator + number));
    // No relay's database holds two rounds under one number.
    if (!isWindow(given) || numbers.size < story.rounds.length) continue;
    const whole = (await audited(story, question)).match(/^PASSED: \d+/m);
    const lines = await exported({ story, window: question });
    if (!whole) continue;
    assert.match(
      await audited(story, question, lines),
      new RegExp(`^${whole[0]} `, "m"),
      `${seed}`,
    );
    passed++;
  }
  assert.ok(passed >= 10, `${passed}`);
});

test("all of an owner's devices are those in service in the window", async () => {
  const attest =
    (name: string, ...records: object[]) =>
    (story: Story) =>
      records.map((record) => story.attest(record, hashOf(name, 20)));
  const withdraw = (story: Story) => {
    const [id] = attest("hidden", { ...SERIAL, serial: "H" })(story);
    attest("hidden", { type: "withdrawn", corrects: [id] })(story);
  };
  const { story, window } = journey(undefined, {
    0: attest("retired", SERIAL, { type: "retired" }),
    1: attest("omitted", { ...SERIAL, serial: "T-2" }),
    3: withdraw,
    7: attest("later", SERIAL),
  });
  const verdicts = async (devices?: string[]) => {
    const options = { ...expected, ...owned, ...window, devices, rpc: balancer(story.chain) };
    return (await auditAll(filesOf(story.exported()), options)).map(({ device, verdict }) => [
      device,
      verdict,
    ]);
  };
  const [ours, omitted] = [
    [DEVICE, "passed"],
    [hashOf("omitted", 20), "failed"],
  ];
  assert.deepEqual(await verdicts(), [ours, omitted, [hashOf("hidden", 20), "failed"]]);
  assert.deepEqual(await verdicts(["T-2", "T-1", DEVICE]), [omitted, ours]);
  await assert.rejects(verdicts(["T-9"]), /no record of serial T-9/);
});

test("no record made after the readings, or dated after the window, hides a device", async () => {
  const { story, window } = journey(undefined, {
    0: (story) => {
      story.attest({ ...SERIAL, serial: "T-2" }, OTHER);
      story.attest({ type: "revoked", since: "2040-01-01T00:00:00.000Z" }, OTHER);
    },
  });
  const reports = (scope: object, devices?: string[]) =>
    auditAll(filesOf(story.exported()), {
      ...expected,
      ...owned,
      ...scope,
      devices,
      rpc: balancer(story.chain),
    });
  const taken = async (scope: object, devices?: string[]) =>
    (await reports(scope, devices)).map(({ device }) => device);
  assert.deepEqual(await taken(window), [DEVICE, OTHER]);

  const hidden = hashOf("hidden", 20);
  const id = story.attest({ ...SERIAL, from: "2020-01-01T00:00:00.000Z" }, hidden);
  story.attest({ type: "withdrawn", corrects: [id] }, hidden);
  assert.deepEqual(await taken({ until: window.until }), [DEVICE, OTHER, hidden]);
  assert.deepEqual(await taken({ until: window.until }, ["T-1"]), [DEVICE, hidden]);

  // With no window, the scope too began before the record was withdrawn.
  assert.deepEqual(await taken({}), [DEVICE, OTHER, hidden]);
  const ofSerial = await reports({}, ["T-1"]);
  assert.deepEqual(
    ofSerial.map(({ verdict }) => verdict),
    ["passed", "failed"],
  );
  assert.match(
    formatReports(ofSerial),
    RegExp(`VOID.*\nFAILED: 1 of 2 .*not passed: ${hidden}$`, "s"),
  );
});

test("a clock leaf far before the left edge is a loose bound, not none", async () => {
  const story = new Story().clock().read(5).commit().read(5).commit();
  story.attest(SERIAL);
  const since = story.chain.now + 1000;
  const until = story.read(5).chain.now;
  story.commit().read().clock().commit().read().clock().commit();
  assert.match(
    await auditOf({ story, window: { since, until } }),
    /written after .*^PASSED: (\d) readings verified, \1 with a loose lower bound on their time;/ms,
  );
});

test("the commands and the API take times, labels and serials", async (t) => {
  const { story, window } = journey(AGGREGATORS[0], {
    0: (story) => story.attest({ ...SERIAL, serial: "T-2" }, OTHER),
  });
  const database = join(scratchFolder(), "etch.db");
  const store = await storeOf(story, database);
  t.after(() => store.close());
  await enrol(store, [{ address: DEVICE, label: "van 7" }]);
  const rpc = await serve(balancer(story.chain));
  const config = [
    "-c",
    writeConfig({ database, chain: { id: Number(CHAIN_ID), rpc: [rpc], contract: NOTARY } }),
  ];
  const trust = ["--rpc", rpc, "--chain", CHAIN_ID, "--contract", NOTARY, "--owner", OWNER];
  const [since, until, now] = [window.since, window.until, story.chain.now].map((ms) =>
    new Date(ms).toISOString(),
  );
  const times = ["--since", since, "--until", until];
  const file = saved("");

  await etch("export", "van 7", "T-2", "--owner", OWNER, ...times, ...config, "-o", file);
  assert.deepEqual(
    readFileSync(file, "utf8").trimEnd().split("\n"),
    await exported({ story, window }),
  );
  assert.match(
    await etch("audit", "van 7,T-1", file, ...times, ...trust, ...config),
    /^PASSED: 45 readings/m,
  );
  await fails(
    new RegExp(`^FAILED: 1 of 2 devices passed, .* not passed: ${OTHER}$`, "m"),
    "audit",
    "all",
    file,
    ...times,
    ...trust,
  );
  await fails(/no right edge yet .* export again/, "export", DEVICE, "--until", now, ...config);

  const proof = (name: string, ...rest: string[]) => ["proof", name, "50", ...config, ...rest];
  assert.equal(await etch(...proof("van 7")), await etch(...proof(DEVICE)));
  assert.match(await etch("device", "show", "van 7", ...config), new RegExp(`address +${DEVICE}`));
  await fails(/van 8 is no address or known label/, ...proof("van 8"));
  await fails(/An address is 0x and 40 hex digits/, ...proof("0x12"));
  await fails(/give the device's address/, ...proof("van 7", "--export", file));

  const dated = story.facts
    .filter(({ time }) => time >= window.since && time <= window.until)
    .map(({ index }) => index);
  const csv = await etch("export", DEVICE, ...times, ...config, "--format", "csv");
  assert.deepEqual(
    csv
      .split("\r\n")
      .slice(1)
      .map((row) => Number(row.split(",")[2])),
    dated,
  );
  const paged: number[] = [];
  for (let from: number | null = 0; from !== null; ) {
    const page = await pageOfReadings(store, DEVICE, { ...window, from, limit: 20 });
    paged.push(...page.entries.map(({ index }) => index));
    from = page.next;
  }
  assert.deepEqual(paged, dated);
  const page = (query: object) => pageOfReadings(store, DEVICE, { from: 0, limit: 1, ...query });
  assert.equal((await page({ ...window, from: "last" })).entries[0]!.index, dated.at(-1));
  assert.deepEqual((await page({ since: story.chain.now })).entries, []);
});

test("a step of the clock hides no silence, and is named where it makes one", async () => {
  // Readings come each minute, so ten minutes of silence are allowed.
  for (const [before, silence, after, verdict] of [
    [4, 12, 0, /no reading for 13 min 1 s from \S+: it gives no reason/],
    [4, 8, 0, /^PASSED/m],
    [-4, 2, 4, /no reading for 11 min 1 s from \S+: its clock was put forward by 8 min/],
  ] as const) {
    const given = journey(undefined, {
      1: (story) => story.step(before * MINUTE),
      3: (story) => {
        story.chain.now += silence * MINUTE;
        story.step(after * MINUTE).clock();
      },
      4: (story) => story.step(0).clock(),
    });
    assert.match(await auditOf(given), verdict);
    assert.match(await audited(given.story, { ...owned, failOnHoles: true }), verdict);
  }
});
