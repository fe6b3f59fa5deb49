// The numbers in a reading, for charts and figures. docs/auditors/report.md states these rules.
import type { Entry } from "../entry.js";
import { timeOf } from "../senml.js";

export interface Sample {
  name: string;
  unit: string;
  value: number;
  /** Unix time in milliseconds, if the device's clock was set. */
  time?: number;
}

type Quantity = Omit<Sample, "time">;

const NUMBER = String.raw`[-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?`;
const BARE = new RegExp(`^ *${NUMBER} *$`);
const LABELLED = new RegExp(
  String.raw`^(?:(\p{L}[^:=,]*)[:=] *)?(${NUMBER})(?: *([%°][\p{L}]*)| +(\p{L}[\p{L}\d/]*))?$`,
  "u",
);
const MINUS_SIGN = "\u2212";
const QUOTED = /"[^"]*"/g;
/** "4,5" may be one number, with a decimal comma. */
const MIN_COLUMNS = 3;

function fieldsOf(json: string): Quantity[] {
  try {
    return Object.entries(JSON.parse(json)).flatMap(([name, value]) =>
      typeof value === "number" ? { name, unit: "", value } : [],
    );
  } catch {
    return [];
  }
}

function columnsOf(line: string): Quantity[] {
  const unquoted = line.replace(QUOTED, '""');
  const columns = unquoted.split(",");
  if (columns.length < MIN_COLUMNS || /[;\t\n]/.test(unquoted)) return [];
  return columns.flatMap((text, i) =>
    BARE.test(text) ? { name: `column ${i + 1}`, unit: "", value: Number(text) } : [],
  );
}

function quantitiesIn(text: string): Quantity[] {
  if (text.startsWith("{")) return fieldsOf(text);
  const [, name = "value", value, sign, word] = LABELLED.exec(text) ?? [];
  if (value === undefined) return columnsOf(text);
  return [{ name: name.trim(), unit: sign ?? word ?? "", value: Number(value) }];
}

const parseTime = (time?: string) => (time === undefined ? undefined : Date.parse(time));

/** `time` is the reading's, if an audit has dated one that was taken before the clock was set. */
export function samplesOf(entry: Entry, time = parseTime(entry.time)): Sample[] {
  if (entry.text !== undefined) {
    return quantitiesIn(entry.text.trim().replaceAll(MINUS_SIGN, "-"))
      .filter(({ value }) => Number.isFinite(value))
      .map(({ name, unit, value }) => ({ name, unit, value, time }));
  }
  const taken = time === undefined ? entry : { time: entry.time ?? new Date(time).toISOString() };
  return (entry.senml ?? []).flatMap((measurement) => {
    const { name, unit = "", value } = measurement;
    if (typeof value !== "number") return [];
    const own = measurement.time ? parseTime(timeOf(measurement, taken).time) : time;
    return { name: name || "value", unit, value, time: own };
  });
}
