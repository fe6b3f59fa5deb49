// The fleet page in Chromium, and the server under it. SCREENSHOT=docs/operators/fleet.png renews the picture.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { get } from "node:http";
import { delimiter, join } from "node:path";
import { after, test } from "node:test";
import { chromium } from "playwright-core";
import { Registry } from "prom-client";
import { connect } from "../../../relay/src/eth/node.js";
import { enrol } from "../../../relay/src/store/enrolment.js";
import { startHttp } from "../../../relay/src/transport/http/server.js";
import { EPOCH, History, MINUTE, reading, startWorld } from "../evidence/history.js";
import { addressOf, seedFleet } from "./fleet.js";

const MARKUP = '<img src=x onerror="document.title=1">';
const token = "a token of some length";

const world = await startWorld();
const { store } = world;
await seedFleet(store, 9999);
const history = new History(world);
await history.commit(
  Array.from({ length: 600 }, (_, i) =>
    reading(EPOCH + i * MINUTE, i === 599 ? MARKUP : `${i} Cel`),
  ),
);
await enrol(store, [{ address: history.address, label: `Zurich ${MARKUP} 100%` }]);
await store.db.updateTable("chain").set({ head_block: 4070, final_block: 4006 }).execute();

let isReady = true;
const options = {
  ...{
    store,
    node: connect(world.anvil.url, world.chainId),
    finality: 0,
    registry: new Registry(),
  },
  ...{ ready: async () => isReady, host: "127.0.0.1", port: 0 },
};
const [server, open] = [await startHttp({ ...options, token }), await startHttp(options)];
const api = (path: string) => fetch(`${open.url}/api/${path}`);

const executablePath =
  process.env.CHROMIUM ??
  process.env
    .PATH!.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1280, height: 880 } });
page.setDefaultTimeout(90_000);
const errors: string[] = [];
page.on("pageerror", (error) => errors.push(error.message));
page.on(
  "console",
  (message) => /Content Security/.test(message.text()) && errors.push(message.text()),
);
after(async () => {
  await browser.close();
  await Promise.all([server.stop(), open.stop()]);
  await world.stop();
});

const sees = (text: string | RegExp, within = "body") =>
  page.locator(within).getByText(text).first().waitFor();

test("the server is not open beyond loopback without a token", async () => {
  await assert.rejects(startHttp({ ...options, host: "relay.invalid" }), /needs http.token/);
  await assert.rejects(startHttp({ ...options, token: "short" }), /at least 16/);
  const status = (url: string, headers = {}) =>
    new Promise((resolve) =>
      get(url, { headers }, (response) => resolve(response.resume().statusCode)),
    );
  for (const path of ["/metrics", "/api/fleet", `/api/devices/${history.address}/proofs/1`]) {
    assert.equal(await status(server.url + path), 401);
    assert.equal(await status(server.url + path, { authorization: "Bearer wrong" }), 401);
    assert.equal(await status(server.url + path, { authorization: `Bearer ${token}` }), 200);
    assert.equal(await status(open.url + path), 200);
    assert.equal(await status(open.url + path, { host: "rebound.invalid" }), 403);
    assert.equal(await status(open.url + path, { "x-forwarded-for": "192.0.2.1" }), 403);
  }
  assert.equal(await status(`${server.url}/readyz`), 200);
  isReady = false;
  assert.deepEqual(
    [await status(`${server.url}/readyz`), await status(`${server.url}/healthz`)],
    [503, 200],
  );
});

test("pages of readings join up, and bad requests say why", async () => {
  for (const limit of [128, 256, 599, 600]) {
    const indices: number[] = [];
    for (let from = 0; from !== null; ) {
      const { entries, next } = await (
        await api(`devices/${history.address}/readings?from=${from}&limit=${limit}`)
      ).json();
      assert.equal(entries.length, Math.min(limit, 600 - from));
      indices.push(...entries.map(({ index }: { index: number }) => index));
      from = next;
    }
    assert.deepEqual(indices, [...Array(600).keys()]);
  }
  for (const [path, status, why] of [
    ["devices?limit=1001", 400, /^limit: /],
    ["devices/0x12", 400, /40 hex digits/],
    [`devices/${addressOf(-1)}/readings`, 404, /is not enrolled/],
    [`devices/${history.address}/proofs/600`, 404, /has not reached the relay/],
  ] as const) {
    const response = await api(path);
    assert.equal(response.status, status);
    assert.match((await response.json()).error, why);
  }
  assert.ok(
    (await (await api(`devices/${history.address}/proofs/5?offline=true`)).json()).offline
      .blockHeader,
  );
});

test("the page asks for the token, then shows stuck devices first, with what to do", async (t) => {
  await page.goto(server.url);
  await page.fill("#token", "wrong");
  await page.keyboard.press("Enter");
  await sees("That is not this relay's token.");
  await page.fill("#token", token);
  await page.keyboard.press("Enter");
  await sees("1 to 50 of 10,000");
  const start = performance.now();
  await page.reload();
  await sees("1 to 50 of 10,000");
  t.diagnostic(`10,000 devices load in ${Math.round(performance.now() - start)} ms`);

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
  assert.equal(await page.locator("#charts svg").count(), 4);
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });
});

test("it pages, filters and searches, and a label stays text", async () => {
  await page.click("#next");
  await sees("51 to 100 of 10,000");
  await page.click("#filter-no-funds");
  await sees("1 to 2 of 2");
  await page.click("#filter-");
  await page.fill("#search", "0%");
  await sees("1 to 1 of 1");
  await sees(`Zurich ${MARKUP}`, "#devices");
});

test("a reading opens its proof, and a dropped proof is checked", async () => {
  await page.getByRole("button", { name: "Zurich" }).click();
  await sees(MARKUP, "#device tbody");
  await page.getByRole("button", { name: "Older" }).click();
  await page.getByRole("row", { name: "574 Cel" }).getByRole("button").click();
  await sees(/^Valid/, "#proof");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByText("Download").click(),
  ]);
  const proof = readFileSync(await download.path(), "utf8");

  const drop = async (text: string) => {
    const dataTransfer = await page.evaluateHandle((content) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([content], "dropped.json"));
      return transfer;
    }, text);
    await page.dispatchEvent("body", "drop", { dataTransfer });
  };
  await drop(proof.replace("574 Cel", "4 Cel"));
  await sees(/^Not valid: the readable entry/, "#proof");
  await drop(proof.slice(0, 99));
  await sees(/^Cannot check: the file is not JSON/, "#proof");
  await drop(proof);
  await sees(/^Valid/, "#proof");
  await sees("574 Cel", "#proof");
  assert.deepEqual([errors, await page.title()], [[], "Etch fleet"]);
});

test("it says when the relay has lost its node, or has gone", async () => {
  await store.db.updateTable("chain").set({ fault: "no node answers" }).execute();
  await page.reload();
  await sees("cannot follow the chain: no node answers");
  await server.stop();
  await page.fill("#search", "x");
  await sees("this page is out of date");
});
