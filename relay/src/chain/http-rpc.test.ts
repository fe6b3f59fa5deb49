import assert from "node:assert/strict";
import { test } from "node:test";
import { startProxy } from "../../../tests/relay/support/proxy.js";
import { HttpRpc } from "./http-rpc.js";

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
