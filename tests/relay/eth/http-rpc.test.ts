import assert from "node:assert/strict";
import { test } from "node:test";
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
