// The HTTP server under the fleet page.
import assert from "node:assert/strict";
import { get } from "node:http";
import { after, test } from "node:test";
import { startHttp } from "../../../relay/src/transport/http/server.js";
import { EPOCH, History, MINUTE, reading, startWorld } from "../evidence/history.js";
import { addressOf, httpOptions } from "./fleet.js";

const token = "a token of some length";
const world = await startWorld();
const history = new History(world);
await history.commit(
  Array.from({ length: 600 }, (_, i) => reading(EPOCH + i * MINUTE, `${i} Cel`)),
);

const faults: string[] = [];
const options = httpOptions(world, faults);
const [server, open] = [await startHttp({ ...options, token }), await startHttp(options)];
const api = (path: string) => fetch(`${open.url}/api/${path}`);
after(async () => {
  await Promise.all([server.stop(), open.stop()]);
  await world.stop();
});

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
  faults.push("no broker");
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
