/** Additions to the relay's totals. Stored in `samples`, summed for each minute. */
export class Counters {
  /** Transactions stored, and the sum of their times from arrival to the durable write. */
  stored = 0;
  storedMs = 0;
  /** Batches that became final, their readings, and the sum of their times since stored. */
  finalised = 0;
  readings = 0;
  finalMs = 0;
  spentGwei = 0;
}

const NAMES = Object.keys(new Counters()) as (keyof Counters)[];

export function addCounters(total: Counters, more: Counters): void {
  for (const name of NAMES) total[name] += more[name];
}

export const isZero = ({ stored, finalised, spentGwei }: Counters): boolean =>
  stored + finalised + spentGwei === 0;
