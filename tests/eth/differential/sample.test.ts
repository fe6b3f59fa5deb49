/** The samples that use a contract, as far as they go without Zephyr. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { bindgen } from "../../../relay/src/tools/bindgen/bindgen.js";
import { deploy, startAnvil } from "../../relay/support/stack.js";
import { expectReport, samplePath, survey } from "../survey.js";
import { readTurnstileFile, turnstile } from "../turnstile.js";
import { runC } from "./bindings.js";

test("each sample's bindings are those of its contract", () => {
  const generated = bindgen("Survey.abi", JSON.stringify(survey.abi));
  assert.equal(readFileSync(samplePath("src/survey.h"), "utf8"), generated);
  const views = bindgen("Turnstile.abi", JSON.stringify(turnstile.abi), { only: ["gates"] });
  assert.equal(readTurnstileFile("src/turnstile.h"), views);
});

test("the contract sees the values that the sample gave its bindings", async (context) => {
  const [data] = runC(
    [`#include "${samplePath("src/report.c")}"`],
    ["print_data(encode_report(&the_encoder, &data));"],
  );
  const anvil = await startAnvil();
  context.after(anvil.stop);
  const wallet = anvil.wallet();
  const { address } = await deploy(wallet, survey);
  const receipt = await (await wallet.sendTransaction({ to: address, data })).wait();
  expectReport(receipt!.logs, wallet.address);
});
