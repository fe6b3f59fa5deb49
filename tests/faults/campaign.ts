import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { plantFaults } from "./planted.js";
import { killAtRandom } from "./processes.js";
import { blankTally, type Tally } from "./tally.js";

/* `make faults`: the simulation, the real processes and the planted faults. */

const { ETCH_BUILD = "build", FIRMWARE } = process.env;
const schedules = Number(process.env.SCHEDULES);
const seconds = Number(process.env.FAULT_SECONDS);

/** A fresh process for each share bounds the memory that closed databases leave behind. */
const SHARE = 5000;

async function simulate() {
  const totals = new Map<string, Tally>();
  let next = 0;
  const work = async () => {
    while (next < schedules) {
      const share = ["--from", `${next}`, "--count", `${Math.min(SHARE, schedules - next)}`];
      next += SHARE;
      const args = [...process.execArgv, "tests/faults/simulation/run.ts", ...share];
      const { stdout } = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "inherit"] });
      for (const { scenario, ...counts } of (await json(stdout)) as Tally[]) {
        const total = totals.get(scenario) ?? blankTally(scenario);
        for (const [key, count] of Object.entries(counts))
          total[key as keyof typeof counts] += count;
        totals.set(scenario, total);
      }
    }
  };
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  return [...totals.values()];
}

const program = join(ETCH_BUILD, "etch-device");
const [simulated, real] = await Promise.all([
  simulate(),
  killAtRandom({ seconds, program, firmware: FIRMWARE }),
]);
const tallies = [...simulated, real];
writeFileSync(join(ETCH_BUILD, "faults.json"), `${JSON.stringify(tallies, undefined, 2)}\n`);
console.table(tallies, Object.keys(blankTally("")));
console.log(`faults among the real processes: ${JSON.stringify(real.faults)}`);

const planted = plantFaults();
for (const { name, caughtBy } of planted)
  console.log(`planted: ${name}\n  ${caughtBy ?? "NOT CAUGHT"}`);
process.exitCode = Number(
  tallies.some(({ failed }) => failed > 0) || planted.some(({ caughtBy }) => !caughtBy),
);
