import { UserError } from "../../common/errors.js";
import { readUserText } from "../../common/files.js";

export interface Reading {
  bytes: Buffer;
  /** In its file. */
  line: number;
}

const MAX_INPUT_SIZE = 64 << 20;
const MAX_READINGS = 1_000_000;

/** The most that any device takes. One that takes less says so when it starts. */
export const READING_MAX = 512;

export function checkSizes(readings: Reading[], limit: number): void {
  const long = readings.find(({ bytes }) => bytes.length > limit);
  if (!long) return;
  throw new UserError(
    `line ${long.line} has ${long.bytes.length} bytes, and a reading has at most ${limit}`,
  );
}

/** One reading to a line. Line ends, a byte-order mark and blank lines are part of none. */
export async function readInput(path: string): Promise<Reading[]> {
  const text = await readUserText(path, MAX_INPUT_SIZE);
  const readings: Reading[] = [];
  let line = 0;
  // Line by line, since a list of them all could take many times the file's size.
  for (const [, content = ""] of text.matchAll(/([^\r\n]*)(?:\r{0,2}\n|\r|$)/g)) {
    line++;
    if (!content.trim()) continue;
    if (readings.push({ bytes: Buffer.from(content), line }) > MAX_READINGS) {
      throw new UserError(`${path} has more than ${MAX_READINGS} readings, which is the limit`);
    }
  }
  if (readings.length === 0) throw new UserError(`${path} holds no readings`);
  checkSizes(readings, READING_MAX);
  return readings;
}

/** A cold store that warms a little each time its door opens. */
export function makeReadings(count: number): Reading[] {
  return Array.from({ length: count }, (_, i) => {
    const celsius = 4 + Math.sin(i / 40) / 2 + 2 * Math.exp(-(i % 300) / 20);
    return { bytes: Buffer.from(`cold store: ${celsius.toFixed(3)} Cel`), line: i + 1 };
  });
}
