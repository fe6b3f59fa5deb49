import { execFileSync } from "node:child_process";
import { packagePath } from "../../relay/src/common/paths.js";
import { blocksOf, type Call, type Hash, type Job } from "./model.js";

export const WORKLOADS = ["ethereum", "sawtooth", "batch"] as const;
export type Workload = (typeof WORKLOADS)[number];

const outputs = new Map<string, string>();

/** Runs count.c on an emulated Cortex-M4. `instruction` is the time that one takes. */
export function countJob(workload: Workload, payload: number, instruction: number): Job {
  const program = process.env.ETCH_COUNT ?? packagePath("build/arm/m4/count.elf");
  const args = ["--count", program, workload, `${payload}`];
  const output =
    outputs.get(args.join()) ??
    execFileSync(packagePath("tests/bench/run-qemu"), args, { encoding: "utf8" });
  outputs.set(args.join(), output);

  const time = (name: string) =>
    Number(new RegExp(`# instructions ${name} (\\d+)`).exec(output)?.[1]) * instruction;
  return {
    total: time("total"),
    each: {
      point: time("point"),
      keccak: time("keccak"),
      sha256: time("sha256"),
      sha512: time("sha512"),
    },
    calls: [...output.matchAll(/# call (\w+) (\d+)/g)].map(
      ([, unit, bytes]): Call =>
        unit === "point"
          ? { unit, blocks: 1 }
          : { unit: unit as Hash, blocks: blocksOf(unit as Hash, Number(bytes)) },
    ),
  };
}
