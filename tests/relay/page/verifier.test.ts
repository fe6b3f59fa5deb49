// `etch report` and the static verifier, in Chromium. CASES and SEED choose the shipper's cases.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterEach, test } from "node:test";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import type { Rpc } from "../../../relay/src/eth/rpc.js";
import { attempt, etch, saved } from "../cli/cli.js";
import { caseOf } from "../evidence/shipper/cases.js";
import { balancer, CHAIN_ID, NOTARY, serve } from "../evidence/shipper/chain.js";
import { DEVICE, OWNER, Story } from "../evidence/shipper/story.js";
import { scratchFolder } from "../support/waiting.js";
import {
  downloaded,
  drop,
  errors,
  fillIn,
  MARKUP,
  onPhone,
  page,
  photograph,
  press,
  requested,
  sees,
  watchProgress,
} from "./browser.js";
import { HOUR, hasOccupancy, ROWS_BY_SERIAL, type Row, START, ship } from "./shipment.js";

const CASES = Number(process.env.CASES || 16);
const SEED = Number(process.env.SEED || 1);
const folder = scratchFolder();
const open = (name: string) => page.goto(`${pathToFileURL(join(folder, name))}`);
const iso = (ms?: number) => (ms === undefined ? undefined : new Date(ms).toISOString());
const flags = (options: object) =>
  Object.entries(options).flatMap(([name, value]) =>
    [value ?? []].flat().flatMap((each) => [`--${name}`, each]),
  );

await etch("verifier", "-o", join(folder, "verifier.html"));
afterEach(() => assert.deepEqual(errors.splice(0), []));

const outcome = () =>
  page.locator("#result").locator(".verdict strong, p.notice").first().innerText();

/** Limits of 20.5 to 23, worked out from the rows alone. No row follows another by over ten minutes but at the hole. */
function expectedFigures(rows: Row[]) {
  const values = rows.map(({ temperature }) => temperature);
  const outside = rows.filter(({ temperature }) => temperature < 20.5 || temperature > 23);
  const waits = outside.map((row) => (rows[rows.indexOf(row) + 1] ?? row).time - row.time);
  const seconds = waits.filter((ms) => ms <= 600_000).reduce((sum, ms) => sum + ms / 1000, 0);
  return [rows.length, Math.min(...values), Math.max(...values), outside.length, seconds];
}

async function shownFigures(serial: string) {
  const section = page.locator("section", { has: page.getByRole("heading", { name: serial }) });
  const texts = await section.locator(".figures").first().locator("dd").allInnerTexts();
  const units = { d: 86_400, h: 3600, min: 60, s: 1 };
  const seconds = [...texts[4]!.matchAll(/(\d+) (\w+)/g)].reduce(
    (sum, [, n, unit]) => sum + n * units[unit],
    0,
  );
  return [...texts.slice(0, 4).map(Number.parseFloat), seconds];
}

test("the occupancy data is at hand", { skip: !hasOccupancy && "made-up rows stand in" }, () => {
  assert.deepEqual(ROWS_BY_SERIAL["TL-0001"][0], {
    time: START,
    temperature: 23.7,
    humidity: 26.272,
  });
});

for (const commits of ["direct", "aggregated"] as const) {
  test(`three devices' window, with ${commits} commits`, async (t) => {
    const world = await ship(commits, commits === "direct" ? undefined : MARKUP);
    t.after(() => world.stop());
    const owner = world.owner.address;
    const [since, until] = [START + 5.5 * HOUR, START + 33 * HOUR];
    const window = { since: iso(since), until: iso(until) };
    const [exported, report] = [join(folder, `${commits}.jsonl`), join(folder, `${commits}.html`)];
    const title = commits === "direct" ? "Shipment 4711, Antwerp to Riga" : `</title>${MARKUP}`;
    const limit = "Cel=20.5..23";
    const form = {
      rpc: world.anvil.url,
      chainId: `${world.chainId}`,
      contracts: world.contract,
      owner,
    };
    const makeReport = (file: string, options: object) =>
      attempt(
        "report",
        "all",
        file,
        ...world.trust,
        "-o",
        report,
        ...flags({ owner, limit, title, ...options }),
      );

    await t.test(
      "one command exports it, and one makes a report with the right figures",
      async () => {
        await etch(
          "export",
          "all",
          "-c",
          world.config,
          "-o",
          exported,
          ...flags({ owner, ...window }),
        );
        assert.equal(
          readFileSync(exported, "utf8").includes('"aggregator"'),
          commits === "aggregated",
        );
        const { code, all } = await makeReport(exported, window);
        assert.equal(code, 0, all);
        requested.length = 0;
        await open(`${commits}.html`);
        for (const [serial, rows] of Object.entries(ROWS_BY_SERIAL)) {
          const expected = expectedFigures(
            rows.filter(({ time }) => time >= since && time <= until),
          );
          assert.deepEqual(await shownFigures(serial), expected);
          t.diagnostic(`${serial}: ${expected.join(", ")}`);
        }
        for (const text of [
          "Audit passed",
          "Out of range",
          "3 of 3 devices passed",
          "proves nothing until you check it",
          "1.4.0, hash 0xf1f1",
        ]) {
          await sees(text);
        }
        await sees(commits === "direct" ? "Certificate 2027-114" : MARKUP, ".terms");
        assert.deepEqual(
          [await page.title(), await page.locator("img, script").count(), requested.length],
          [title, 0, 1],
        );
        await onPhone();
        if (commits === "direct") await photograph("report", true);
      },
    );

    await t.test(
      "the verifier passes it from disk, by keyboard, and saves the same report",
      async () => {
        await open("verifier.html");
        await watchProgress();
        requested.length = 0;
        await fillIn({ ...form, ...window, limits: limit, title });
        const [chooser] = await Promise.all([
          page.waitForEvent("filechooser"),
          press("Choose files"),
        ]);
        await chooser.setFiles(exported);
        assert.equal(await outcome(), "Audit passed");
        assert.equal(
          readFileSync(await downloaded("Save the report"), "utf8"),
          readFileSync(report, "utf8"),
        );
        assert.ok(await page.evaluate("steps.some((step) => step > 0 && step < 1)"));
        assert.deepEqual(
          new Set(requested.map((url) => new URL(url).origin)),
          new Set([world.anvil.url]),
        );
        assert.equal(await page.locator("img").count(), 0);
        await onPhone();
        if (commits === "direct") await photograph("verifier", true);
      },
    );

    await t.test("it fails the export without one of the devices", async () => {
      const lines = readFileSync(exported, "utf8").split("\n");
      await page.getByLabel("Devices").pressSequentially(" ");
      assert.equal(await page.innerText("#result"), "");
      await drop(lines.filter((line) => !line.includes(world.addresses[2]!)).join("\n"));
      assert.equal(await outcome(), "Audit failed");
      await sees("2 of 3 devices passed");
    });

    await t.test("it checks a proof for any device of the owner's", async () => {
      const proof = await etch("proof", world.addresses[0]!, 1, "-c", world.config);
      await fillIn(form);
      await drop(proof);
      assert.match(await outcome(), /^Valid/);
      await sees(`temperature ${ROWS_BY_SERIAL["TL-0001"][0]!.temperature} Cel`, "#result");
      await fillIn({ ...form, devices: world.addresses[1] });
      await drop(proof);
      assert.match(await outcome(), /^Not valid: it is for device/);
    });

    if (commits === "aggregated") return;
    await t.test(
      "a hole is drawn, counts as neither in nor out of range, and fails a window",
      async () => {
        const whole = join(folder, "whole.jsonl");
        await etch("export", "all", "-c", world.config, "-o", whole, "--owner", owner);
        assert.equal((await makeReport(whole, {})).code, 0);
        await open("direct.html");
        assert.deepEqual(await shownFigures("TL-0002"), expectedFigures(ROWS_BY_SERIAL["TL-0002"]));
        await sees("passed, 1 hole");
        await sees(/^2 h [12] min/, ".figures");

        assert.equal(
          (await makeReport(whole, { since: iso(since), until: iso(START + 41 * HOUR) })).code,
          1,
        );
        await page.reload();
        await sees("Audit failed");
      },
    );
  });
}

test("on a web server, a wrong setting is named, and an export that ends early can be checked", async (t) => {
  const html = readFileSync(join(folder, "verifier.html"));
  const host = createServer((_, response) =>
    response.setHeader("content-type", "text/html").end(html),
  );
  await once(host.listen(0, "127.0.0.1"), "listening");
  t.after(() => host.close().closeAllConnections());
  const story = new Story().clock().read(3).commit();
  story.attest({ type: "instrument", serial: "T-1" });
  const lines = story.exported().join("\n");
  story.read(2).commit();
  const form = {
    rpc: await serve(balancer(story.chain)),
    chainId: `${CHAIN_ID}`,
    contracts: NOTARY,
    owner: OWNER,
  };
  await page.goto(`http://127.0.0.1:${host.address().port}/any/path`);
  await fillIn({ ...form, fromBlock: "1e3" });
  await drop(lines);
  assert.match(await outcome(), /^Cannot check: From block: It must be a whole number/);
  await page.locator("#fromBlock:focus").fill("");
  await page.keyboard.press("Enter");
  assert.equal(await outcome(), "Audit failed");
  await press("Check only that far");
  await sees("Audit passed");
  await sees("where the export says it ends", ".scope");

  await fillIn({ ...form, toBlock: "export" });
  await page.setInputFiles(
    "[type=file]",
    saved(gzipSync(`\ufeff${lines.replaceAll("\n", "\r\n")}`), "export.jsonl.gz"),
  );
  assert.equal(await outcome(), "Audit passed");
});

/** A faulty node picks its backend by chance, so both verifiers must be given the same answers. */
function steady(rpc: Rpc): Rpc {
  const answers = new Map<string, unknown>();
  const ask = async (call) => {
    const key = JSON.stringify([call.method, call.params]);
    if (!answers.has(key)) answers.set(key, rpc.batch([call]));
    return (await answers.get(key))[0];
  };
  return { batch: (calls) => Promise.all(calls.map(ask)) };
}

const statusOf = (text: string) =>
  [/^(Audit passed|Valid)/, /^(Audit failed|Not valid)/, /^Cannot check/].findIndex((start) =>
    start.test(text),
  );

test(`in ${CASES} of the dishonest shipper's cases, it gives the command's verdict`, async (t) => {
  const statuses: number[] = [];
  await open("verifier.html");
  for (let seed = SEED; seed < SEED + CASES; seed++) {
    const { story, files, question, proved, rpc: node } = caseOf(seed);
    const { range, fromBlock, toBlock, owner, aggregators, failOnHoles } = question;
    const rpc = await serve(steady(node));
    const both = { rpc, owner };
    const window = { since: iso(question.since), until: iso(question.until), ...range };
    const form = {
      ...both,
      chainId: `${CHAIN_ID}`,
      contracts: NOTARY,
      devices: DEVICE,
      fromBlock,
      aggregators: aggregators?.join(),
    };
    const trust = flags({
      ...both,
      chain: CHAIN_ID,
      contract: NOTARY,
      "from-block": fromBlock,
      aggregator: aggregators,
    });

    const scope = [
      ...flags({ ...window, "to-block": toBlock }),
      ...(failOnHoles ? ["--fail-on-holes"] : []),
    ];
    const { code, out } = await attempt(
      "audit",
      DEVICE,
      ...files.map((text) => saved(text)),
      ...trust,
      ...scope,
    );
    await fillIn({ ...form, ...window, toBlock, failOnHoles });
    await drop(...files);
    assert.equal(statusOf(await outcome()), code, `seed ${seed}: ${out}`);
    const [line] = await page.locator(".scope").allInnerTexts();
    assert.equal(
      line,
      out.startsWith("Device") ? out.trimEnd().split("\n").at(-1) : undefined,
      `seed ${seed}`,
    );
    statuses.push(code);

    if (seed % 4 !== 0) continue;
    const proof = story.proofOf(proved);
    const verified = await attempt("verify", saved(proof), "--device", DEVICE, ...trust);
    await fillIn(form);
    await drop(proof);
    assert.equal(statusOf(await outcome()), verified.code, `seed ${seed}: ${verified.out}`);
  }
  t.diagnostic(`exit statuses of the audits: ${statuses.join("")}`);
  if (CASES >= 16) assert.equal(new Set(statuses).size, 3, "the cases reach each verdict");
});
