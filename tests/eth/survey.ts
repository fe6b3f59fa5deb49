/** The contract of samples/call_contract, and what it should be told. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { hexlify, Interface, type Log, toUtf8Bytes } from "ethers";
import { packagePath } from "../../relay/src/common/paths.js";
import { compile } from "../../relay/src/tools/contracts/compile.js";

export const samplePath = (name: string) => packagePath(`samples/call_contract/${name}`);

export const survey = compile({ "Survey.sol": readFileSync(samplePath("Survey.sol"), "utf8") })
  .Survey!;

const surveyInterface = new Interface(survey.abi);

export const REPORT_SELECTOR = surveyInterface.getFunction("report")!.selector;

/** The contract decodes its arguments and encodes them afresh for its event. */
export function expectReport(logs: readonly Log[], device: string): void {
  assert.equal(logs.length, 1);
  const [sender, ...values] = surveyInterface.parseLog(logs[0]!)!.args.toArray(true);
  assert.equal(sender.toLowerCase(), device.toLowerCase());
  assert.deepEqual(values, [
    "Cold store 7",
    [
      ["freezer", [-1850n, -1825n, -1790n]],
      ["loading bay", [1240n]],
      ["spare", []],
    ],
    [hexlify(toUtf8Bytes("the freezer door was open for two minutes")), "0x"],
  ]);
}
