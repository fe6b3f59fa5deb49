// What an operator types or saves.
import assert from "node:assert/strict";
import * as ethers from "ethers";
import fc from "fast-check";
import { readEnrolments } from "../../../relay/src/admin/enrolment/import.js";
import { provisionCommand, readPolicyFile } from "../../../relay/src/admin/owner/policy.js";
import { UserError } from "../../../relay/src/common/errors.js";
import * as parse from "../../../relay/src/common/parse.js";
import { parseConfig } from "../../../relay/src/server/config.js";
import { saved } from "../../relay/cli/cli.js";
import { attempt, fuzz, fuzzText } from "./fuzz.js";
import { damagedText, key, policy, spoiled } from "./inputs.js";

const config = {
  chain: { id: "1", rpc: ["http://127.0.0.1:1"], contract: key.address, finality: "2" },
  broker: { listen: { port: "0" } },
  funding: { amount: "1gwei", below: "1gwei", deviceDaily: "1gwei", daily: "1gwei" },
};
fuzz(
  "the configuration",
  500,
  fc.property(spoiled(config), (input) => void attempt(() => parseConfig(input), UserError)),
);

const sheet = `Fleet\r\naddress,label,owner\r\n${key.address},"a,""b",\r\n0x${"ab".repeat(20)},c,${key.address}\r\n`;
fuzzText("a sheet gives only addresses that it holds", sheet, async (text) => {
  for (const { address } of await readEnrolments(saved(text, "sheet"))) {
    assert.match(address, /^0x[0-9a-f]{40}$/);
    assert.ok(text.toLowerCase().includes(address));
  }
});

const line = `etch provision ${policy.toString("hex")}\n`;
fuzzText("a policy file gives the policy that it spells", line, async (text) => {
  const [, digits] = provisionCommand(await readPolicyFile(saved(text, "policy"))).split(" ");
  assert.ok(text.toLowerCase().trimEnd().endsWith(digits!));
});

/** Each parser, some sound values, and another way to read what it takes. */
const OPTIONS: [(text: string) => unknown, string[], (text: string) => unknown][] = [
  [
    parse.address,
    [key.address, ethers.getAddress(key.address)],
    (text) => ethers.getAddress(`0x${text.slice(2)}`).toLowerCase(),
  ],
  [
    parse.amount,
    ["0.01ether", "50 gwei", "1000wei"],
    (text) => {
      const unit = text.replace(/^[\d. ]+/, "").toLowerCase();
      const digits = text.slice(0, text.length - unit.length).trim();
      return ethers.parseUnits(digits, unit === "eth" ? "ether" : unit || "wei");
    },
  ],
  [parse.chainId, ["1", "18446744073709551615"], (text) => BigInt.asUintN(64, BigInt(text))],
  [parse.integer(), ["0", "9007199254740991"], (text) => ethers.getNumber(BigInt(text))],
  [parse.hex(4), ["0x0a0B0c0d", "01020304"], (text) => ethers.hexlify(`0x${text.slice(-8)}`)],
  [
    parse.time,
    ["2028-02-29", "2027-03-31T12:00Z", "2027-12-31T23:59:59.5+05:30"],
    (text) => {
      const [year = 0, month = 0, day = 0] = text.slice(0, 10).split("-").map(Number);
      const midnight = new Date(new Date(0).setUTCFullYear(year, month - 1, day));
      assert.deepEqual([midnight.getUTCMonth() + 1, midnight.getUTCDate()], [month, day]);
      const sinceMidnight = Date.parse(`1970-01-01${text.slice(10)}`);
      return new Date(midnight.getTime() + sinceMidnight).toISOString();
    },
  ],
];
const typed = fc.oneof(
  ...OPTIONS.flatMap(([ours, samples, theirs]) =>
    samples.map((sample) => damagedText(sample).map((text) => ({ text, ours, theirs }))),
  ),
);
fuzz(
  "an option's value is refused, or means what it says",
  3000,
  fc.property(typed, ({ text, ours, theirs }) => {
    const value = attempt(() => ours(text), parse.InvalidValueError);
    if (value !== undefined) assert.equal(value, theirs(text));
  }),
);
