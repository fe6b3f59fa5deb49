// The same image with a policy that names an aggregator.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { drain, record } from "../../relay/src/tools/runners/runners.js";
import { startStack } from "../relay/support/stack.js";
import { scratchFolder, until } from "../relay/support/waiting.js";
import { boot, notarised, untilState } from "./support.js";

const stack = await startStack(scratchFolder(), { aggregator: { intervalMs: 500 } });
after(stack.stop);
const { shell } = await boot({ brokerPort: stack.relay.brokerPort });
const address = await stack.admit(shell);
const readings = [1, 55, 256, 512, 512, 512].map((size, i) => Buffer.alloc(size, i));

test("readings reach the chain through rounds", async () => {
  for (const reading of readings) await record(shell, reading);
  await drain(shell);
  assert.deepEqual(await notarised(stack, address), readings);
});

test("a batch is signed with the link down, and one upload hands it over", async () => {
  await shell.run("link down");
  await untilState(shell, "offline");
  readings.push(Buffer.from("asleep"));
  await record(shell, readings.at(-1)!);
  await shell.run("flush");
  await until(async () => Number((await shell.run("status")).pending) > 0);
  await shell.run("upload 100");
  assert.equal((await shell.run("status")).state, "offline");
  await until(
    async () => (await notarised(stack, address).catch(() => [])).length === readings.length,
  );
  await shell.run("link up");
  await drain(shell);
  assert.deepEqual(await notarised(stack, address), readings);
});

test("the device has had no ether, and has sent no transaction", async () => {
  const { provider } = stack.anvil;
  assert.deepEqual(
    [await provider.getBalance(address), await provider.getTransactionCount(address)],
    [0n, 0],
  );
});
