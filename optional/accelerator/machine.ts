import { readFileSync } from "node:fs";
import type { Hardware } from "./model.js";
import { LATENCY, VIRTEX_6, WIDE_BUFFER } from "./papers.js";

/** Tests hold these to tests/optional/accelerator and tests/optional/keccak_core, which measure them. */
const measured: { zephyrWakeInstructions: number; keccakCoreClocks: Record<number, number> } =
  JSON.parse(readFileSync(new URL("measured.json", import.meta.url), "utf8"));

/** The model's inputs, as a user gives them. */
export interface Machine {
  mhz: number;
  cyclesPerInstruction: number;
  busCycles: number;
  depth: number;
  wakeUs?: number;
  pointUs: number;
  sha256Us: number;
  sha512Us: number;
  rounds: number;
  coreMhz?: number;
}

export const CORTEX_M: Machine = {
  mhz: 180,
  cyclesPerInstruction: 1,
  busCycles: 4,
  depth: WIDE_BUFFER,
  pointUs: LATENCY.point,
  sha256Us: LATENCY.sha256,
  sha512Us: LATENCY.sha512,
  rounds: 1,
};

export const instructionTime = (machine: Machine): number =>
  machine.cyclesPerInstruction / machine.mhz;

export function hardwareOf(machine: Machine): Hardware {
  const { pointUs: point, sha256Us: sha256, sha512Us: sha512, rounds } = machine;
  const coreMhz = machine.coreMhz ?? Number(VIRTEX_6[rounds]?.mhz);
  return {
    latency: { point, sha256, sha512, keccak: Number(measured.keccakCoreClocks[rounds]) / coreMhz },
    depth: machine.depth,
    wake: machine.wakeUs ?? measured.zephyrWakeInstructions * instructionTime(machine),
    word: machine.busCycles / machine.mhz,
  };
}
