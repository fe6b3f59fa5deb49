/** What a job would take with accelerators. Times are in microseconds, and nothing overlaps. */

export const HASHES = {
  keccak: { blockBytes: 136, paddingBytes: 1, digestBytes: 32 },
  sha256: { blockBytes: 64, paddingBytes: 9, digestBytes: 32 },
  sha512: { blockBytes: 128, paddingBytes: 17, digestBytes: 64 },
};

export type Hash = keyof typeof HASHES;
export type Unit = Hash | "point";

/** For each unit: the time of one point multiplication, or of one block. */
export type Times = Record<Unit, number>;

/** Work that hardware could take. A point multiplication is one block. */
export interface Call {
  unit: Unit;
  blocks: number;
}

/** A job in software. */
export interface Job {
  total: number;
  each: Times;
  calls: Call[];
}

export interface Hardware {
  latency: Times;
  /** How many blocks a hash unit takes for each interrupt. */
  depth: number;
  /** To sleep, take an interrupt and wake. */
  wake: number;
  /** To move 32 bits over the bus. */
  word: number;
}

/** A scalar goes in, and a point comes out. */
const POINT_BYTES = 32 + 64;

export const blocksOf = (hash: Hash, bytes: number): number =>
  Math.ceil((bytes + HASHES[hash].paddingBytes) / HASHES[hash].blockBytes);

export const blocksFor = (calls: Call[], unit: Unit): number =>
  calls.reduce((sum, call) => sum + (call.unit === unit ? call.blocks : 0), 0);

function inHardware({ unit, blocks }: Call, { latency, depth, wake, word }: Hardware): number {
  const bytes =
    unit === "point" ? POINT_BYTES : blocks * HASHES[unit].blockBytes + HASHES[unit].digestBytes;
  // Each run costs a write to the control register, and an interrupt.
  const runs = Math.ceil(blocks / depth);
  return blocks * latency[unit] + (bytes / 4) * word + runs * (word + wake);
}

export function timeWith(job: Job, hardware: Hardware, units: readonly Unit[]): number {
  return job.calls
    .filter(({ unit }) => units.includes(unit))
    .reduce(
      (time, call) => time - call.blocks * job.each[call.unit] + inHardware(call, hardware),
      job.total,
    );
}

/** The cost of waking at which the units save nothing. Below zero, they never pay. */
export function breakEvenWake(job: Job, hardware: Hardware, units: readonly Unit[]): number {
  const at = (wake: number) => timeWith(job, { ...hardware, wake }, units);
  return (job.total - at(0)) / (at(1) - at(0));
}
