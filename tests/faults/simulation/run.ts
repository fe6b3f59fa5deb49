import { inspect, parseArgs } from "node:util";
import { Broken } from "./oracle.js";
import { runSchedule, scenarioOf } from "./schedule.js";

/*
 * run.ts --from N --count N   prints a JSON tally for each scenario, and each failure's seed.
 * run.ts --replay N           prints all that happens in one schedule.
 */

export interface Tally {
  scenario: string;
  runs: number;
  lost: number;
  duplicated: number;
  /** Schedules that broke any part of the promise. */
  failed: number;
  readings: number;
  past_saving: number;
}

const FAILURES_SHOWN = 20;

const text = { type: "string" } as const;
const { values } = parseArgs({ options: { from: text, count: text, replay: text } });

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
  for (let seed = from; seed < from + count && failures < FAILURES_SHOWN; seed++) {
    const scenario = scenarioOf(seed);
    const blank = { runs: 0, lost: 0, duplicated: 0, failed: 0, readings: 0, past_saving: 0 };
    tallies[scenario] ??= { scenario, ...blank };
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
    }
  }
  console.log(JSON.stringify(Object.values(tallies)));
  process.exitCode = Number(failures > 0);
}

if (values.replay) {
  console.log(scenarioOf(Number(values.replay)));
  console.log(inspect(await runSchedule(Number(values.replay), show)));
} else {
  await tallySchedules(Number(values.from ?? 0), Number(values.count ?? 100));
}
