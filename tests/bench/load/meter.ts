// What processes have used, from /proc.
import { readFileSync } from "node:fs";

/** /proc counts CPU time in hundredths of a second. */
const MS_PER_TICK = 10;

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

/** User and system time, with that of children that have ended. */
export function cpuMs(pids: number[]): number {
  const fieldsOf = (pid: number) =>
    readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]!.split(" ");
  return MS_PER_TICK * sum(pids.flatMap((pid) => fieldsOf(pid).slice(11, 15).map(Number)));
}

export function ownCpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

export function withChildren(pid: number): number[] {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
  return [pid, ...children.map(Number)];
}

/** Of the largest of them. */
export function peakMegabytes(pids: number[]): number {
  const kilobytes = pids.map((pid) =>
    Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))![1]),
  );
  return Math.round((Math.max(...kilobytes) * 1024) / 1e6);
}

export function percentile(values: number[], share: number): number | undefined {
  const value = values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];
  return value && Math.round(value);
}
