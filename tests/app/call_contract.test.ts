/** Runs the image of samples/call_contract that FIRMWARE names, against a relay and a chain. */
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { expectReport, REPORT_SELECTOR, survey } from "../eth/survey.js";
import { deploy, startStack } from "../relay/support/stack.js";
import { scratchFolder, until } from "../relay/support/waiting.js";
import { boot, firmware } from "./support.js";

test("the contract sees the values that the firmware gave its bindings", async () => {
  const stack = await startStack(scratchFolder());
  after(stack.stop);
  const { address } = await deploy(stack.anvil.wallet(1), survey);
  const { shell, log } = await boot();

  await shell.run(`broker ${firmware().hostAddress} ${new URL(stack.relay.brokerUrl).port}`);
  const calls = [{ destination: address.toLowerCase(), selector: REPORT_SELECTOR }];
  const device = await stack.admit(shell, undefined, { calls });
  const outcome = () => log.find((line) => /call \d+ (succeeded|failed)|not sent/.test(line));
  await until(async () => outcome() !== undefined);

  assert.match(outcome()!, /succeeded/);
  expectReport(await stack.anvil.provider.getLogs({ address, fromBlock: 0 }), device);
});
