import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { scratchFolder } from "../relay/support/waiting.js";

/* Plants one fault at a time in a copy of the source. The simulation must catch each. */

const SCHEDULES = "20000";

export const PLANTED = [
  {
    name: "the relay acknowledges before its commit",
    file: "relay/src/service/deliver/replies.ts",
    right: "if (reply) this.queue.push([to, reply]);",
    wrong: `if (reply?.type === "progress") publishReply(this.options, to, reply);
      else if (reply) this.queue.push([to, reply]);`,
    symptom: /spoke before its commit/,
  },
  {
    name: "the relay takes an included block for final",
    file: "relay/src/domain/batch/batch.ts",
    right: " && batch.blockNumber <= chain.finalBlock",
    wrong: "",
    symptom: /freed too soon/,
  },
  {
    name: "the relay takes a missing receipt for a nonce that another transaction took",
    file: "relay/src/domain/sender/finality.ts",
    right: " || !isExplained(sender, nonce)",
    wrong: "",
    symptom: /false_outcomes|two outcomes/,
  },
  {
    name: "the relay moves a batch without finding what used its nonce",
    file: "relay/src/domain/device/commits.ts",
    right: " || sender.unreadUntil !== null) return false;",
    wrong: ") return false;",
    symptom: /duplicated/,
  },
  {
    name: "the relay takes any failed estimate for a call that reverts",
    file: "relay/src/service/send/estimator.ts",
    right: "} else if (gas.fails) {",
    wrong: "} else if (gas) {",
    symptom: /too little gas/,
  },
  {
    name: "the relay waits out a step of its clock",
    file: "relay/src/domain/account.ts",
    right: "  undoClockStep(account, context);",
    wrong: "",
    symptom: /stuck/,
  },
  {
    name: "the device frees on included",
    file: "modules/account/jobs.c",
    right: "	if (is_new) {",
    wrong: `if (is_new && flag == SLOT_INCLUDED && etch_pending_is_oldest(&account->pending, slot)) {
      account->pending.checkpoint.freed[slot->queue] = slot->first + slot->count;
    }
    if (is_new) {`,
    symptom: /freed too soon/,
  },
  {
    name: "the device moves a batch to a new nonce when asked for a higher fee",
    file: "modules/account/sender_sign.c",
    right: "		signed_job.price = price;",
    wrong: "signed_job.price = price; signed_job.nonce = account->pending.next_nonce;",
    symptom: /duplicated/,
  },
  {
    name: "the device takes any signature on final",
    file: "modules/account/receive.c",
    right: "	return etch_address_signed(",
    wrong: "return true || etch_address_signed(",
    symptom: /freed too soon/,
  },
  {
    name: "the journal accepts a reading whose write failed",
    file: "modules/journal/log.c",
    right: "		log->offset += span;",
    wrong: "log->offset += span; error = 0;",
    symptom: /count of readings changed|lost/,
  },
  {
    name: "the budget refills at boot",
    file: "modules/signer/budget.c",
    right: "	if (size < 0 && size != -ENOENT",
    wrong: "etch_u256_set(&budget->record.spent, 0); if (size < 0 && size != -ENOENT",
    symptom: /past its budget/,
    // Few schedules spend the whole budget and then restart.
    scenario: "dishonest relay",
  },
  ...["by_device", "by_relay"].map((clock) => ({
    name: `the budget refills ${clock.replace("_", " the ")}'s clock alone`,
    file: "modules/signer/budget.c",
    right: "passed = by_relay < by_device ? by_relay : by_device;",
    wrong: `passed = 0 * (by_relay + by_device) + ${clock};`,
    symptom: /past its budget/,
    scenario: "deep sleep",
  })),
];

/** Gives, for each planted fault, the first failure that showed it, if any did. */
export function plantFaults() {
  const cwd = scratchFolder();
  const copied = [
    "Makefile",
    "package.json",
    "package-lock.json",
    "mk",
    "modules",
    "relay",
    "tests",
  ];
  execFileSync("cp", ["-a", ...copied, cwd]);
  symlinkSync(resolve("node_modules"), join(cwd, "node_modules"));
  const env = { ...process.env, ETCH_BUILD: "build", MAKEFLAGS: "" };

  return PLANTED.map(({ name, file, right, wrong, symptom, scenario }) => {
    const source = readFileSync(file, "utf8");
    assert.equal(source.split(right).length, 2, `${file} has no one place to plant "${name}"`);
    writeFileSync(join(cwd, file), source.replace(right, wrong));
    const addon = [
      "-o",
      "node_modules/.package-lock.json",
      "BUILD=build",
      "build/faults/device.node",
    ];
    execFileSync("make", addon, { cwd, env, stdio: "pipe" });
    const simulation = [
      "tests/faults/simulation/run.ts",
      ...["--count", SCHEDULES, "--until", symptom.source],
      ...(scenario ? ["--scenario", scenario] : []),
    ];
    const { stderr } = spawnSync(process.execPath, ["--import", "tsx", ...simulation], {
      cwd,
      env,
    });
    writeFileSync(join(cwd, file), source);
    return {
      name,
      caughtBy: `${stderr}`.split("\n").find((line) => /^seed/.test(line) && symptom.test(line)),
    };
  });
}
