import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { type TestContext, test } from "node:test";
import { HttpRpc } from "../../../relay/src/eth/http-rpc.js";
import { startProxy } from "../support/proxy.js";

test("requests that fail together all move to the next node, and stay there", async (t) => {
  const [dead, live] = [await startProxy(""), await startProxy("")];
  let failures = 0;
  dead.interfere = () => [500, ++failures];
  live.interfere = () => [200, { id: 0, result: "0x1" }];
  const urls = [dead.url, live.url];
  const rpc = new HttpRpc({ urls, chainId: 1n, batchSize: 1, timeoutMs: 60_000 });
  t.after(() => [rpc.close(), dead.stop(), live.stop()]);

  const ask = () => rpc.batch([{ method: "eth_blockNumber", params: [] }]);
  assert.deepEqual(await Promise.all([ask(), ask()]), [[{ result: "0x1" }], [{ result: "0x1" }]]);
  await ask();
  assert.equal(failures, 2);
});

test("a batch that is refused for its bytes makes no later one shorter", async (t) => {
  const node = await startProxy("");
  const lengths: number[] = [];
  node.interfere = (calls) => {
    if (JSON.stringify(calls).length > 1 << 20) return [413, "too large"];
    lengths.push(calls.length);
    return [200, calls.map(({ id }) => ({ id, result: "0x1" }))];
  };
  const rpc = new HttpRpc({ urls: [node.url], chainId: 1n, batchSize: 100, timeoutMs: 60_000 });
  t.after(() => [rpc.close(), node.stop()]);

  const send = (count: number, size: number) =>
    rpc.batch(Array(count).fill({ method: "eth_sendRawTransaction", params: ["0".repeat(size)] }));
  assert.deepEqual(await send(8, 250_000), Array(8).fill({ result: "0x1" }));
  await send(100, 400);
  assert.deepEqual(lengths, [1, 4, 4, 100]);
});

/** A node of chain 1 that answers every call with 0x1, except as `trouble` says. */
async function troubledNode(t: TestContext) {
  const node = {
    lengths: [] as number[],
    agents: new Set(),
    trouble: [] as [number, object?, string?][],
  };
  const server = createServer(async (request, response) => {
    const body = await json(request);
    node.agents.add(request.headers["user-agent"]);
    const [status, headers, text] = node.trouble.shift() ?? [];
    if (status) return void response.writeHead(status, headers).end(text);
    node.lengths.push([body].flat().length);
    response.end(JSON.stringify([body].flat().map(({ id }) => ({ id, result: "0x1" }))));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const urls = [`http://127.0.0.1:${server.address().port}`];
  const rpc = new HttpRpc({ urls, chainId: 1n, batchSize: 500, timeoutMs: 60_000 });
  t.after(() => [rpc.close(), server.close()]);
  const ask = (count = 1) =>
    rpc.batch(Array(count).fill({ method: "eth_blockNumber", params: [] }));
  await ask();
  return { node, ask };
}

test("a passing failure of a gateway costs neither the answer nor batching", async (t) => {
  const { node, ask } = await troubledNode(t);
  const text = JSON.stringify({ id: null, error: { code: -32603, message: "try again shortly" } });
  for (const status of [502, 503, 200]) {
    node.trouble.push([status, {}, text]);
    assert.deepEqual(await ask(2), Array(2).fill({ result: "0x1" }));
    await ask(200);
    assert.equal(node.lengths.at(-1), 200);
  }
  assert.deepEqual([...node.agents], ["etch"]);
});

test("Retry-After is waited for, and a long one keeps requests from the node", async (t) => {
  const { node, ask } = await troubledNode(t);
  node.trouble.push([429, { "retry-after": "1" }]);
  const start = performance.now();
  await ask();
  assert.ok(performance.now() - start >= 990);
  node.trouble.push([429, { "retry-after": new Date(Date.now() + 3_600_000).toUTCString() }]);
  await assert.rejects(ask(), /asks for a wait/);
  await assert.rejects(ask(), /asks for a wait/);
});
