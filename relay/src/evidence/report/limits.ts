import { invalid } from "../../common/values.js";

/** The range that a series should stay in, both ends included. */
export interface Limit {
  /** A series' name or unit. With none, it is for the series of a device that has only one. */
  name?: string;
  low?: number;
  high?: number;
}

const LIMIT = /^(?:(.+)=)? *(-?\d+(?:\.\d+)?)? *\.\. *(-?\d+(?:\.\d+)?)?$/;

export function parseLimit(text: string): Limit {
  const [, name, ...ends] = LIMIT.exec(text.trim()) ?? [];
  const [low, high] = ends.map((end) => (end === undefined ? undefined : Number(end)));
  if ((low ?? high) !== undefined && (low ?? -Infinity) <= (high ?? Infinity)) {
    return { name: name?.trim(), low, high };
  }
  throw invalid("Write a limit with its lower end first, as in 2..8, Cel=-25..-15 or co2=..1000.");
}

export function describeRange({ low, high }: Limit): string {
  if (low === undefined) return `at most ${high}`;
  return high === undefined ? `at least ${low}` : `${low} to ${high}`;
}

/** A SenML name often starts with the device's own, which a limit may leave out. */
const isNamed = (full: string, name: string) =>
  full === name || full.endsWith(`:${name}`) || full.endsWith(`/${name}`);

export function appliesTo(limit: Limit, series: { name: string; unit: string }, isOnly: boolean) {
  return limit.name ? isNamed(series.name, limit.name) || series.unit === limit.name : isOnly;
}

/** The range that meets all of these. */
export function strictest(limits: Limit[]): Limit | undefined {
  if (limits.length === 0) return undefined;
  const [lows, highs] = [
    limits.flatMap(({ low }) => low ?? []),
    limits.flatMap(({ high }) => high ?? []),
  ];
  return {
    low: lows.length > 0 ? Math.max(...lows) : undefined,
    high: highs.length > 0 ? Math.min(...highs) : undefined,
  };
}
