// Checks for values that users type. Each throws an error that says what it wanted.
// It uses nothing from Node, so that the browser's verifier reads values as the commands do.
import { Buffer, type Hex } from "../protocol/bytes.js";
import { keccak256Hex } from "../protocol/hashes.js";
import { UserError } from "./errors.js";
import { DURATION_UNITS } from "./units.js";

/** By these fields, Commander knows to name the option. Anywhere else it is a plain message. */
export class InvalidValueError extends UserError {
  readonly code = "commander.invalidArgument";
  readonly exitCode = 1;
}

export const invalid = (message: string): Error => new InvalidValueError(message);

/** An address in the mixed case of EIP-55. */
export function checksummed(address: Hex): string {
  const digits = address.slice(2).toLowerCase();
  const hash = keccak256Hex(Buffer.from(digits)).slice(2);
  const mixed = [...digits].map((d, i) => ((hash[i] as string) >= "8" ? d.toUpperCase() : d));
  return `0x${mixed.join("")}`;
}

export function address(text: string): Hex {
  if (!/^0x[0-9a-f]{40}$/i.test(text)) throw invalid("An address is 0x and 40 hex digits.");
  const digits = text.slice(2);
  if (/[a-f]/.test(digits) && /[A-F]/.test(digits) && checksummed(text).slice(2) !== digits) {
    throw invalid("Its mix of capitals is not its checksum, so a digit is probably wrong.");
  }
  return text.toLowerCase();
}

export const hex =
  (size: number) =>
  (text: string): Hex => {
    const digits = text.replace(/^0x/i, "").toLowerCase();
    if (digits.length === 2 * size && /^[0-9a-f]*$/.test(digits)) return `0x${digits}`;
    throw invalid(`It must be ${size} bytes of hex.`);
  };

export const integer =
  (min = 0, max = Number.MAX_SAFE_INTEGER) =>
  (text: string): number => {
    const value = /^\d+$/.test(text) ? Number(text) : Number.NaN;
    if (value >= min && value <= max) return value;
    const limit = max === Number.MAX_SAFE_INTEGER ? "up" : `to ${max}`;
    throw invalid(`It must be a whole number from ${min} ${limit}.`);
  };

export function chainId(text: string): bigint {
  if (/^[1-9]\d*$/.test(text) && BigInt(text) < 2n ** 64n) return BigInt(text);
  throw invalid("A chain id is a whole number from 1, of at most 64 bits.");
}

export const finality = (text: string) =>
  text === "finalized" ? ("finalized" as const) : integer()(text);

const DECIMALS: Record<string, number> = { wei: 0, gwei: 9, ether: 18, eth: 18 };

/** In wei. It needs a unit, because a bare 1 could be a wei or an ether. */
export function amount(text: string): bigint {
  if (text === "0") return 0n;
  const [, whole, fraction = "", unit = ""] = /^(\d+)(?:\.(\d+))? ?([a-z]+)$/i.exec(text) ?? [];
  const decimals = DECIMALS[unit.toLowerCase()];
  if (typeof decimals === "number" && fraction.length <= decimals) {
    const wei = BigInt(whole + fraction.padEnd(decimals, "0"));
    if (wei < 2n ** 256n) return wei;
  }
  throw invalid("Give a whole number of wei with its unit, as in 0.01ether, 50gwei or 1000wei.");
}

/** In milliseconds. */
export function duration(text: string): number {
  const [, count, unit] = /^(\d+) ?(d|h|min|s)$/.exec(text) ?? [];
  if (!unit) throw invalid("Give a number and a unit, as in 90s, 15min, 2h or 1d.");
  return Number(count) * DURATION_UNITS[unit as keyof typeof DURATION_UNITS];
}

/** As ISO 8601 in UTC. A date alone is its first moment. */
export function time(text: string): string {
  const [, day] =
    /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/.exec(text) ?? [];
  const ms = Date.parse(text);
  if (day && !Number.isNaN(ms) && new Date(day).toISOString().startsWith(day)) {
    return new Date(ms).toISOString();
  }
  throw invalid("Write a date as 2027-03-31, or a time with its zone as 2027-03-31T12:00Z.");
}

/** For an option that may be repeated. */
export const each =
  <T>(parse: (text: string) => T) =>
  (text: string, earlier: T[] = []): T[] => [...earlier, parse(text)];
