// The report's rules, on cases small enough to work out by hand. tests/relay/page has the whole command.
import assert from "node:assert/strict";
import { test } from "node:test";
import { auditAll } from "../../../relay/src/evidence/index.js";
import { ReportBuilder } from "../../../relay/src/evidence/report/content.js";
import { figuresOf } from "../../../relay/src/evidence/report/figures.js";
import { parseLimit } from "../../../relay/src/evidence/report/limits.js";
import { renderReport } from "../../../relay/src/evidence/report/report.js";
import { samplesOf } from "../../../relay/src/evidence/report/samples.js";
import { balancer, MINUTE } from "./shipper/chain.js";
import { expected, filesOf } from "./shipper/checks.js";
import { DEVICE, Story } from "./shipper/story.js";

test("the manual's example", () => {
  const rows = [
    [0, 8, 1],
    [10, 9, 1],
    [20, 8.5, 1],
    [30, 7, 1],
    [40, 9.5, 1],
    [100, 6, 2],
  ];
  const points = rows.map(([time, value, run]) => ({ time, value, run }));
  assert.deepEqual(figuresOf(points, [], parseLimit("2..8")), {
    ...{ count: 6, minimum: 6, maximum: 9.5, samplesOutOfRange: 3, msOutOfRange: 20 },
    excursions: [
      { since: 10, until: 30, peak: 9, hasOpenStart: false, hasOpenEnd: false },
      { since: 40, until: 40, peak: 9.5, hasOpenStart: false, hasOpenEnd: true },
    ],
    gaps: [{ since: 40, until: 100 }],
  });
  const { minimum, samplesOutOfRange, msOutOfRange } = figuresOf(points, [-3], parseLimit("2.."));
  assert.deepEqual([minimum, samplesOutOfRange, msOutOfRange], [-3, 1, 0]);
});

test("text gives a number only where it can mean nothing else", () => {
  for (const [text, found] of Object.entries({
    "4.2": "value 4.2 ",
    " -18 °C\n": "value -18 °C",
    "probe 2: 4.25 Cel": "probe 2 4.25 Cel",
    "rh=45%": "rh 45 %",
    '{"t":4,"door":true,"id":"7"}': "t 4 ",
    '"1","2015-02-02, 14:19",23.7,26': "column 3 23.7 |column 4 26 ",
    ...{ "4,2": "", "4,2 °C": "", "1;4,2;5,5": "", "14:19": "", "2027-03-31": "", "0x10": "" },
    "probe: \u22123.5 °C": "probe -3.5 °C",
    ...{ "1e999": "", "{4": "", "door open 3 times": "" },
  })) {
    const samples = samplesOf({ text }).map(({ name, value, unit }) => `${name} ${value} ${unit}`);
    assert.equal(samples.join("|"), found, text);
  }
});

test("a limit is refused unless it is plain", () => {
  assert.deepEqual(parseLimit("Cel=-25..-15.5"), { name: "Cel", low: -25, high: -15.5 });
  assert.deepEqual(parseLimit("..0"), { name: undefined, low: undefined, high: 0 });
  for (const text of ["", "..", "8..2", "2-8", "2...8", "2,5..8", "=2..8"])
    assert.throws(() => parseLimit(text), /lower end first/);
});

async function contentOf(story: Story, limit: string, lines = story.exported()) {
  const builder = new ReportBuilder();
  const options = {
    ...expected,
    devices: [DEVICE],
    rpc: balancer(story.chain),
    onLeaf: builder.onLeaf,
  };
  return builder.contentOf(await auditAll(filesOf(lines), options), {
    ...expected,
    limits: [parseLimit(limit)],
  });
}

test("an altered reading is in no figure, and the page does not call the rest in range", async () => {
  // Indices 2 to 6 read 2 to 6 °C.
  const story = new Story().clock().read(5).commit();
  const content = await contentOf(
    story,
    "2..5",
    story.exported().map((line) => line.replace("4 °C", "-9 °C").replace("6 °C", "5 °C")),
  );
  const { points, gaps } = content.devices[0]!.series[0]!;
  assert.deepEqual([points.map(({ value }) => value), gaps.length], [[2, 3, 5], 1]);
  assert.match(renderReport(content), /Audit failed.*In range, as far as is known/s);
});

test("a reading from before the clock was set takes the time that the audit gives it", async () => {
  const story = new Story().read(2).clock().read(1).commit();
  const { msOutOfRange, excursions } = (await contentOf(story, "2..8")).devices[0]!.series[0]!;
  assert.deepEqual([msOutOfRange, excursions[0]!.since], [MINUTE, story.facts[1]!.time]);
});

test("a limit that fits no series is a warning, and never a kept limit", async () => {
  const html = renderReport(await contentOf(new Story().clock().read(3).commit(), "Celsius=0..9"));
  assert.match(html, /No series has the name or unit &quot;Celsius&quot;/);
  assert.doesNotMatch(html, /In range/);
});

test("a probe that fails keeps the page from calling its series in range", async () => {
  const story = new Story().clock().read(3).commit();
  assert.match(renderReport(await contentOf(story, "0..9")), />In range</);
  story.write("reading", Buffer.from("NaN °C"));
  const html = renderReport(await contentOf(story.commit(), "0..9"));
  assert.match(html, /Audit passed.*In range, as far as is known.*Readings without it<.dt><dd>1</s);
});

test("the largest numbers are drawn at the chart's edges", async () => {
  const story = new Story().clock();
  for (const value of [Number.MAX_VALUE, 0, -Number.MAX_VALUE]) {
    story.chain.now += MINUTE;
    story.write("reading", Buffer.from(`${value} °C`));
  }
  const html = renderReport(await contentOf(story.commit(), "0..9"));
  const path = /class="values" d="([^"]*)"/.exec(html)![1]!;
  const heights = [...path.matchAll(/[ V]([^A-Zh]+)/g)].map(([, height]) => Number(height));
  assert.deepEqual(heights, [0, 500, 1000]);
});
