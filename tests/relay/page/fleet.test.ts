// The fleet page in Chromium. SCREENSHOTS=folder makes the picture in docs/operators/fleet.png.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, test } from "node:test";
import { encode } from "cborg";
import { Round, RoundState } from "../../../relay/src/domain/round/round.js";
import { startRelay } from "../../../relay/src/server/relay.js";
import { refill } from "../../../relay/src/service/archive/refill.js";
import { Archive } from "../../../relay/src/store/archive/archive.js";
import { joinChain } from "../../../relay/src/store/chain-state.js";
import { enrol } from "../../../relay/src/store/enrolment.js";
import { pruneBatches } from "../../../relay/src/store/final-batches.js";
import { saveRound } from "../../../relay/src/store/rounds.js";
import { column } from "../../../relay/src/store/session.js";
import { openStore } from "../../../relay/src/store/store.js";
import { startHttp } from "../../../relay/src/transport/http/server.js";
import { EPOCH, History, MINUTE, reading, startWorld } from "../evidence/history.js";
import { Bench } from "../support/bench.js";
import { startChain } from "../support/chain.js";
import { batchRecord, STREAM } from "../support/records.js";
import { startMosquitto } from "../support/servers.js";
import { makeKeystore } from "../support/site.js";
import { scratchFolder, until } from "../support/waiting.js";
import {
  downloaded,
  drop,
  errors,
  MARKUP,
  onPhone,
  PHONE,
  page,
  photograph,
  press,
  requested,
  sees,
} from "./browser.js";
import { addressOf, httpOptions, seedFleet } from "./fleet.js";

const token = "a token’s length is enough";
const world = await startWorld();
const { store } = world;
await seedFleet(store, 9999);
const history = new History(world);
const celsius = (i: number) => (4 + Math.sin(i / 30)).toFixed(2);
await history.commit(
  Array.from({ length: 600 }, (_, i) =>
    reading(EPOCH + i * MINUTE, i === 599 ? MARKUP : `${celsius(i)} Cel`),
  ),
);
const LABEL = `Ørsted Århus ${MARKUP} 100%`;
await enrol(store, [{ address: history.address, label: LABEL }]);
await store.db.updateTable("chain").set({ head_block: 4070, final_block: 4006 }).execute();

const options = httpOptions(world);
const server = await startHttp({ ...options, token });
after(() => server.stop().then(world.stop));
await page.clock.install();

afterEach(async () => {
  await page.unrouteAll({ behavior: "ignoreErrors" });
  assert.deepEqual(errors.splice(0), []);
});

const visit = (hash = "", url = server.url) => page.goto(`${url}/#${hash}`);
const DEVICE = `device=${history.address}`;
const firstIndex = (index: number) => sees(new RegExp(`^${index}$`), "#readings tr:first-child");
const focused = () => page.evaluate("document.activeElement.textContent");

/** Hurries the page's own timers until it shows this. */
const comesToShow = (text: string | RegExp, within = "body") =>
  until(async () => {
    if (await page.locator(within).getByText(text).count()) return true;
    await page.clock.fastForward(1000);
  });

async function proofOf(index: number) {
  const headers = { authorization: Buffer.from(`Bearer ${token}`).toString("latin1") };
  return (
    await fetch(`${server.url}/api/devices/${history.address}/proofs/${index}`, { headers })
  ).text();
}

test("a wrong token with a curly quote can be corrected, even after a reload", async () => {
  await visit();
  await page.fill("#token", "“wrong”");
  await page.keyboard.press("Enter");
  await sees("That is not this relay's token.");
  await page.reload();
  await page.fill("#token", token);
  await page.keyboard.press("Enter");
  await sees("1 to 50 of 10,000");
});

test("stuck devices come first, with advice that is in sight on a phone too", async () => {
  const states = await page.locator("#devices .badge").allTextContents();
  assert.deepEqual(states.slice(0, 6), [
    "no funds",
    "over ceiling",
    "silent",
    "no funds",
    "fault",
    "ok",
  ]);
  assert.match(
    await page.locator("#devices tr").first().innerText(),
    /1,846\s+0.000011\s+Its balance .*Send it/s,
  );
  assert.equal(await page.locator(".chart canvas").count(), 4);
  await photograph("fleet");
  await onPhone(async () => {
    const { x, width } = (await page.getByText("Send it some ether").first().boundingBox())!;
    assert.ok(x >= 0 && x + width <= PHONE.width);
  });
});

test("search ignores case, accents and the order of words, and takes a short address", async () => {
  const short = `${history.address.slice(0, 10)}…${history.address.slice(-6)}`;
  for (const search of ["århus", "ARHUS ørsted", "100% ørsted", short]) {
    await page.fill("#search", "_");
    await sees("No device matches.");
    await page.fill("#search", search);
    await sees("1 to 1 of 1");
    await sees(LABEL, "#devices");
    await sees(short, "#devices");
  }
});

test("each view has a URL, which a reload keeps and Back returns to", async () => {
  await page.getByRole("link", { name: "Ørsted" }).press("Enter");
  await sees(MARKUP, "#readings");
  assert.equal(await focused(), LABEL);
  await press("Older");
  await firstIndex(100);
  await page.getByRole("link", { name: "Proof of index 101" }).press("Enter");
  await sees(/^Valid/, "dialog");
  await page.reload();
  await sees("Index 101 of stream", "dialog");
  await page.goBack();
  await page.locator("dialog").waitFor({ state: "detached" });
  await firstIndex(100);
  await page.goBack();
  await firstIndex(599);
  await page.goBack();
  await sees("1 to 1 of 1");
  assert.equal(await focused(), LABEL);
  assert.equal(await page.title(), "Etch fleet");

  await visit();
  await sees("1 to 50 of 10,000");
  await press("Next");
  await page.selectOption("select", "1440");
  await page.reload();
  await sees("51 to 100 of 10,000");
  assert.equal(await page.inputValue("select"), "1440");
});

test("a refresh keeps the focus and the selected text", async () => {
  await visit();
  await sees("1 to 50 of 10,000");
  await page.getByRole("link", { name: "cold room 1008" }).focus();
  await page.evaluate('getSelection().selectAllChildren(document.querySelector("#devices small"))');
  await store.db
    .updateTable("accounts")
    .set({ journal_end: 7777 })
    .where("address", "=", addressOf(1008))
    .execute();
  await comesToShow("7,777", "#devices");
  assert.equal(await focused(), "Antwerp cold room 1008");
  assert.match(await page.evaluate("getSelection().toString()"), /^Send it some ether/);
});

test("a filter keeps its chip when its last device recovers", async () => {
  await press("silent 1");
  await sees("1 to 1 of 1");
  await store.db
    .updateTable("accounts")
    .set({ last_contact: Date.now() })
    .where("address", "=", addressOf(2106))
    .execute();
  await comesToShow("No device matches.");
  await comesToShow("silent 0", "[aria-pressed=true]");
  await press("all 10,000");
  await sees("1 to 50 of 10,000");
});

test("readings are found by time, and have a chart", async () => {
  await visit(DEVICE);
  await firstIndex(599);
  await photograph("device");
  await onPhone();
  await page.getByLabel("From, in UTC").fill("2025-01-01T02:03");
  await page.keyboard.press("Enter");
  await firstIndex(123);
  await sees("2025-01-01 02:03:00 UTC", "#readings tr:first-child");
  await page.getByRole("img", { name: "value, Cel: 3 to 5" }).locator("canvas").waitFor();
  await press("Newer");
  await firstIndex(373);
});

test("an open device refreshes, and a SenML sample is shown at its own time", async () => {
  await visit(DEVICE);
  await firstIndex(599);
  const sample = (seconds: number, value: number) =>
    new Map<number, unknown>([
      [0, "t"],
      [6, seconds],
      [2, value],
    ]);
  await history.commit([reading(EPOCH + 600 * MINUTE, encode([sample(-90, 7), sample(0, 8)]))]);
  await comesToShow("t 7", "#readings");
  const rows = await page.locator("#readings tr").allInnerTexts();
  assert.match(rows[0]!, /600\s+2025-01-01 09:58:30 UTC\s+t 7\s/);
  assert.match(rows[1]!, /2025-01-01 10:00:00 UTC\s+t 8/);
  await enrol(store, [{ address: history.address, label: "Renamed" }]);
  await comesToShow("Renamed", "h2");
});

test("a verdict says when the reading was taken, and a slow one never replaces a later one", async () => {
  const proof = await proofOf(574);
  await drop(proof);
  await sees(/^Valid/, "dialog");
  assert.match(await page.innerText("dialog"), /Taken, by its clock\s+2025-01-01 09:34:00 UTC/);

  const held = new Promise((hold) => page.route("**/api/verify", hold, { times: 1 }));
  await drop(proof);
  const slow = await held;
  await drop(proof.replace(`${celsius(574)} Cel`, "9 Cel"));
  await sees(/^Not valid: the readable entry/, "dialog");
  await Promise.all([
    page.waitForEvent("requestfinished", (request) => request === slow.request()),
    slow.continue(),
  ]);
  await page.clock.runFor(200);
  assert.match(await page.innerText("dialog .notice"), /^Not valid/);

  await drop(proof.slice(0, 99));
  await sees(/^Cannot check: the file is not JSON/, "dialog");
  await page.keyboard.press("Escape");
  const [chooser] = await Promise.all([
    page.waitForEvent("filechooser"),
    press("Check a proof file"),
  ]);
  await chooser.setFiles({
    name: "p.json",
    mimeType: "application/json",
    buffer: Buffer.from(proof),
  });
  await sees(/^Valid/, "dialog");
  await page.keyboard.press("Escape");
});

test("a proof can be saved while its check waits for a node, or has failed", async () => {
  const held = new Promise((hold) => page.route("**/api/verify", hold));
  await visit(`${DEVICE}&proof=5`);
  await sees("Checking…", "dialog");
  assert.equal(readFileSync(await downloaded("Download"), "utf8"), await proofOf(5));
  await (await held).fulfill({ status: 502, json: { error: "no node answers" } });
  await sees("Cannot check: no node answers.", "dialog");
  assert.equal(readFileSync(await downloaded("Download"), "utf8"), await proofOf(5));
});

test("errors are sentences, whatever came back", async () => {
  await visit(`device=${addressOf(-1)}`);
  await sees(`Cannot load this device: ${addressOf(-1)} is not enrolled.`);
  for (const [answer, text] of [
    [
      { status: 502, body: "<h1>Bad Gateway</h1>" },
      "a proxy in front of it, answered with status 502",
    ],
    [{ status: 500, json: {} }, "answered with status 500"],
    [{ status: 200, body: "<html>" }, "something other than the relay answered"],
  ] as const) {
    await page.route("**/api/devices/*", (route) => route.fulfill(answer));
    await comesToShow(text);
  }
});

test("a hung relay raises a warning that stays in sight, and goes when it answers", async () => {
  await visit();
  await sees("1 to 50 of 10,000");
  await page.route("**/api/**", () => {});
  await comesToShow("This page is out of date: the relay gave no answer in 10 s", "#warnings");
  await page.evaluate("scrollTo(0, 2000)");
  assert.equal((await page.locator("#warnings").boundingBox())!.y, 0);
  await page.unrouteAll({ behavior: "ignoreErrors" });
  await page.evaluate('document.dispatchEvent(new Event("visibilitychange"))');
  await page.locator("#warnings p").waitFor({ state: "detached" });
});

test("rounds are shown, with the aggregator's balance", async () => {
  const [aggregator, contract] = [addressOf(-2), world.contract];
  const aggregators = JSON.stringify([{ address: aggregator, term: "open" }]);
  await store.db.updateTable("chain").set({ aggregators }).execute();
  await store.db
    .insertInto("accounts")
    .values({ address: aggregator, probed_at: 1, balance: "250000000000000000" })
    .execute();
  const common = { aggregator, contract, closedAt: Date.now() - 4 * MINUTE };
  await saveRound(
    store,
    Object.assign(new Round(), common, {
      number: 6,
      commitments: 1640,
      state: RoundState.settled,
      blockNumber: 3990,
    }),
  );
  await saveRound(store, Object.assign(new Round(), common, { number: 7, commitments: 1702 }));
  const queued = {
    aggregator,
    contract,
    device: addressOf(1),
    signed: Buffer.alloc(129),
    queued_at: 1,
  };
  await store.db.insertInto("round_queue").values(queued).execute();
  await visit();
  await comesToShow("1,702", ".rounds");
  await comesToShow("not final", ".rounds");
  assert.deepEqual(await page.locator(".rounds dd").allInnerTexts(), [
    "0.250000",
    "0",
    "1",
    "4 min. ago",
  ]);
  assert.match(
    await page.innerText(".rounds tbody"),
    /^7\s.*1,702\s+not final\s+6\s.*1,640\s+final, in block 3,990/s,
  );
  await onPhone();
  await photograph("rounds");
});

test("nothing was loaded from anywhere but the relay", () => {
  assert.deepEqual([...new Set(requested.map((url) => new URL(url).origin))], [server.url]);
});

test("archived readings are shown, and paging steps over lost ones", async (t) => {
  const [archive, device] = [new Archive(scratchFolder()), addressOf(1)];
  await archive.write([batchRecord(device, 0, 10), batchRecord(device, 2000, 250)]);
  const pruned = await openStore(":memory:", archive);
  await joinChain(pruned, 1n, "0x", []);
  await enrol(pruned, [{ address: device }]);
  await refill(pruned, archive, 1n);
  await pruned.db.updateTable("chain").set({ final_block: 5000 }).execute();
  await pruneBatches(pruned, Date.now());
  assert.deepEqual(await column(pruned, "select count(leaves) from batches"), [0]);
  const hole = { device, stream: STREAM, first_index: 10, end_index: 2000, kind: "bytes_lost" };
  await pruned.db.insertInto("holes").values(hole).execute();
  const own = await startHttp({ ...options, store: pruned });
  t.after(() => own.stop().then(pruned.close));

  await visit(`device=${device}`, own.url);
  await firstIndex(2249);
  await press("Older");
  await sees("does not have indices 10 to 1999");
  await press("Older");
  await firstIndex(0);
});

test("with a real engine and broker", async (t) => {
  const chain = await startChain();
  t.after(() => chain.stop());

  await t.test("readings made final just before a crash are counted", async () => {
    const bench = await Bench.open(chain);
    const device = await bench.device();
    device.record(77);
    await bench.until(() => device.idle);
    await bench.restart();
    const own = await startHttp({ ...options, store: bench.store });
    t.after(() => own.stop().then(() => bench.close()));
    await visit("", own.url);
    const tile = page.locator(".tiles .card", { hasText: "Made final" }).locator("dd");
    assert.equal(await tile.innerText(), "77");
  });

  await t.test("a dead broker, a dead node and a dead relay each raise a warning", async () => {
    const mosquitto = await startMosquitto();
    t.after(() => mosquitto.stop());
    const relay = await startRelay({
      ...{ database: join(scratchFolder(), "etch.db"), key: makeKeystore().files },
      ...{ broker: mosquitto.broker, http: { port: 0 }, logLevel: "silent" },
      chain: { id: chain.chainId, contract: chain.contract, rpc: [chain.url], pollMs: 20 },
    });
    t.after(() => relay.stop());
    await until(relay.ready);
    await visit("", relay.httpUrl);
    await sees("No devices yet");
    assert.equal(await page.innerText("#warnings"), "");
    await mosquitto.stop();
    await comesToShow("The relay has lost its broker", "#warnings");
    await chain.stop();
    await comesToShow("The relay cannot follow the chain", "#warnings");
    await relay.stop();
    await comesToShow("This page is out of date: the relay cannot be reached", "#warnings");
  });
});
