import { inspect, parseArgs } from "node:util";
import { blankTally, type Tally } from "../tally.js";
import { Broken } from "./oracle.js";
import { modeOf, runSchedule, scenarioOf } from "./schedule.js";

/*
 * run.ts --from N --count N   prints a JSON tally for each scenario, and each failure's seed.
 *        --scenario NAME      runs only that scenario's seeds.
 *        --until PATTERN      stops at the first failure that matches.
 * run.ts --replay N           prints all that happens in one schedule.
 */

const MOST_FAILURES = 20;

const text = { type: "string" } as const;
const { values } = parseArgs({
  options: { from: text, count: text, replay: text, scenario: text, until: text },
});

const nameOf = (seed: number) =>
  scenarioOf(seed) + (modeOf(seed) === "direct" ? "" : `; ${modeOf(seed)}`);

function show(what: string, detail?: unknown) {
  const brief = (_: string, value: { type?: string; data?: unknown[] }) => {
    if (typeof value === "bigint") return Number(value);
    return value?.type === "Buffer" ? value.data!.length : (value ?? undefined);
  };
  const json = JSON.stringify(detail, brief) ?? "";
  console.log(what, json.replace(/(0x\w{8})\w{9,}/g, "$1").replaceAll('"', ""));
}

async function tallySchedules(from: number, count: number) {
  const tallies: Record<string, Tally> = {};
  let failures = 0;
  for (let seed = from; seed < from + count && failures < MOST_FAILURES; seed++) {
    if (values.scenario && scenarioOf(seed) !== values.scenario) continue;
    const scenario = nameOf(seed);
    tallies[scenario] ??= blankTally(scenario);
    const tally = tallies[scenario];
    tally.runs++;
    try {
      const { readings, pastSaving } = await runSchedule(seed);
      tally.readings += readings;
      tally.past_saving += pastSaving;
    } catch (error) {
      if (error instanceof Broken) tally[error.kind]++;
      tally.failed++;
      failures++;
      console.error(`seed ${seed} (${scenario}): ${String(error).split("\n")[0]}`);
      if (values.until && new RegExp(values.until).test(String(error))) break;
    }
  }
  console.log(JSON.stringify(Object.values(tallies)));
  process.exitCode = Number(failures > 0);
}

if (values.replay) {
  console.log(nameOf(Number(values.replay)));
  console.log(inspect(await runSchedule(Number(values.replay), show)));
} else {
  await tallySchedules(Number(values.from ?? 0), Number(values.count ?? 100));
}
