/** The tables and the chart of docs/optional/accelerator.md. */
import { execFileSync } from "node:child_process";
import { packagePath } from "../../relay/src/common/paths.js";
import { countJob, type Workload } from "./count.js";
import { hardwareOf, instructionTime, type Machine } from "./machine.js";
import { blocksFor, breakEvenWake, type Job, timeWith, type Unit } from "./model.js";
import * as paper from "./papers.js";

const UNITS: Unit[] = ["point", "keccak", "sha256", "sha512"];
const whole = (value: number) => Math.round(value).toLocaleString("en");
const ms = (microseconds: number) => (microseconds / 1000).toFixed(2);

export function table(head: string[], rows: (string | number)[][]): string {
  const lines = [head, head.map(() => "---"), ...rows];
  return `${lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n")}\n`;
}

export function counts(): string {
  const cases: [Workload, number][] = [
    ["ethereum", 32],
    ["sawtooth", 32],
    ["sawtooth", 32_768],
    ["batch", 32],
  ];
  const { each } = countJob("ethereum", 32, 1);
  const rows = cases.map(([workload, payload]) => {
    const { total, calls } = countJob(workload, payload, 1);
    return [
      `${workload}, ${whole(payload)} B`,
      whole(total),
      ...UNITS.map((unit) => blocksFor(calls, unit)),
    ];
  });
  const costs = ["Instructions for each", "", ...UNITS.map((unit) => whole(each[unit]))];
  return table(["Job", "Instructions", ...UNITS], [...rows, costs]);
}

/** Our counts of operations, at the speed of the paper's software. */
function atPapersSpeed({ workload, payload }: paper.Result): Job {
  const { total, ...shares } = paper.SOFTWARE[workload];
  const small = countJob(workload, 32, 1).calls;
  const each = { ...shares };
  for (const unit of UNITS) each[unit] *= total / Math.max(blocksFor(small, unit), 1);
  if (payload === 32) return { total, each, calls: small };

  // The paper profiles only the small payload. Further blocks take what it gives for one.
  const { calls } = countJob(workload, payload, 1);
  const [few, all] = [blocksFor(small, "sha512"), blocksFor(calls, "sha512")];
  each.sha512 = (few * each.sha512 + (all - few) * paper.SOFTWARE_SHA512) / all;
  const baseline = paper.RESULTS.find((result) => result.payload === payload);
  return { total: 1000 * Number(baseline?.milliseconds), each, calls };
}

export function besideThePaper({ busCycles }: Machine): string {
  const rows = paper.RESULTS.map((result) => {
    const { workload, payload, units, depth, milliseconds } = result;
    const word = busCycles / paper.CPU_MHZ;
    const hardware = { latency: paper.LATENCY, depth, wake: paper.LINUX_WAKE, word };
    const jobs = [atPapersSpeed(result), countJob(workload, payload, 1 / paper.CPU_MHZ)];
    return [
      `${workload}, ${whole(payload)} B`,
      (units.join(", ") || "none") + (depth > 1 ? `; ${depth} blocks` : ""),
      milliseconds.toFixed(2),
      ...jobs.map((job) => ms(timeWith(job, hardware, units))),
    ];
  });
  return table(["Job", "Hardware", "Paper, ms", "Model, its software", "Model, Etch's"], rows);
}

/** Whether each unit, and all of them, would pay for these jobs. */
export function payOff(machine: Machine, cases: [Workload, number][]): string {
  const hardware = hardwareOf(machine);
  const rows = cases.flatMap(([workload, payload]) => {
    const job = countJob(workload, payload, instructionTime(machine));
    const used = UNITS.filter((unit) => blocksFor(job.calls, unit) > 0);
    return [...used.map((unit) => [unit]), used].map((units) => {
      const time = timeWith(job, hardware, units);
      const wake = breakEvenWake(job, hardware, units);
      return [
        `${workload}, ${whole(payload)} B`,
        units === used ? "all" : units.join(),
        ...[ms(job.total), ms(time), `${(job.total / time).toFixed(2)}×`],
        wake > 0 ? whole(wake) : "never",
      ];
    });
  });
  const head = ["Job", "Hardware", "Without, ms", "With, ms", "Speed-up", "Break-even wake, µs"];
  return table(head, rows);
}

export function unrollings(machine: Machine, payload: number): string {
  const job = countJob("ethereum", payload, instructionTime(machine));
  const rounds = Object.keys(paper.VIRTEX_6).map(Number);
  const times = rounds.map((count) =>
    timeWith(job, hardwareOf({ ...machine, rounds: count }), ["keccak"]),
  );
  return table(["Rounds a clock", ...rounds.map(String)], [["Time, ms", ...times.map(ms)]]);
}

/** Speed-up against payload, for an Ethereum transaction, as SVG. */
export function chart(machine: Machine): string {
  const payloads = [32, 128, 512, 2048, 8192, 32_768, 131_072];
  const line = (units: Unit[], changes: Partial<Machine>) =>
    payloads.map((payload) => {
      const job = countJob("ethereum", payload, instructionTime(machine));
      return [payload, job.total / timeWith(job, hardwareOf({ ...machine, ...changes }), units)];
    });
  const series = {
    "Point multiplier": line(["point"], {}),
    Keccak: line(["keccak"], {}),
    "Keccak, Linux": line(["keccak"], { wakeUs: paper.LINUX_WAKE }),
    "Linux, 1 block": line(["keccak"], { wakeUs: paper.LINUX_WAKE, depth: 1 }),
    "Break-even": line([], {}),
  };
  const title = `Ethereum transaction, ${machine.mhz} MHz Cortex-M4 (modelled)`;
  const draw = "import chart, json, sys; print(chart.line_chart(*json.load(sys.stdin)))";
  return execFileSync("python3", ["-B", "-c", draw], {
    cwd: packagePath("tests/comparison"),
    input: JSON.stringify([title, "Payload, bytes", "Speed-up", series]),
    encoding: "utf8",
  });
}
