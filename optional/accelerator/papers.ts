/** Figures from Kromes and Verdier (2024), and from El Moumni, Fettach and Tragha's Keccak core. */
import type { Times, Unit } from "./model.js";

/** The designs that the paper chose from its tables 3 and 4, in microseconds. */
export const LATENCY: Times = { point: 206, sha256: 0.11264, sha512: 0.101, keccak: 0.043 };
export const LINUX_WAKE = 100;
export const CPU_MHZ = 600;
export const WIDE_BUFFER = 10;
/** Its software's time for a block of SHA-512, on a Raspberry Pi. */
export const SOFTWARE_SHA512 = 9.832;

/** Table 6's times with no hardware, and the shares of them in tables 1 and 2. */
export const SOFTWARE = {
  sawtooth: { total: 12_400, point: 0.9087 * 0.8601, sha256: 0.0252, sha512: 0.0452, keccak: 0 },
  ethereum: { total: 14_500, point: 0.7929 * 0.8601, sha256: 0, sha512: 0, keccak: 0.0208 },
};

export interface Result {
  workload: keyof typeof SOFTWARE;
  payload: number;
  units: Unit[];
  depth: number;
  milliseconds: number;
}

const SHA: Unit[] = ["point", "sha256", "sha512"];
const KECCAK: Unit[] = ["point", "keccak"];
const rows = (workload: Result["workload"], payload: number, list: [Unit[], number, number][]) =>
  list.map(([units, depth, milliseconds]) => ({ workload, payload, units, depth, milliseconds }));

/** Tables 6 and 7. The last one's baseline is worked back from its 22.1%. */
export const RESULTS: Result[] = [
  ...rows("sawtooth", 32, [
    [[], 1, 12.4],
    [["point"], 1, 5.9],
    [SHA, 1, 12],
    [SHA, WIDE_BUFFER, 9.5],
  ]),
  ...rows("ethereum", 32, [
    [[], 1, 14.5],
    [["point"], 1, 12],
    [KECCAK, 1, 13.2],
    [KECCAK, WIDE_BUFFER, 12.2],
  ]),
  ...rows("sawtooth", 32_768, [
    [[], 1, 20.89],
    [["point"], 1, 16.27],
    [SHA, WIDE_BUFFER, 18.64],
  ]),
];

/** The Keccak paper's table 4 for Virtex-6, by rounds for each clock. */
export const VIRTEX_6: Record<number, { slices: number; mhz: number }> = {
  1: { slices: 1432, mhz: 413.77 },
  2: { slices: 3557, mhz: 232.45 },
  3: { slices: 3646, mhz: 165.48 },
  4: { slices: 5257, mhz: 139.38 },
  6: { slices: 10_120, mhz: 95.7 },
  8: { slices: 7220, mhz: 80.72 },
  12: { slices: 15_579, mhz: 57.91 },
};
