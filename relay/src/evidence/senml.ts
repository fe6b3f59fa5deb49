// SenML in CBOR (RFC 8428), with base fields resolved as its section 4.6 says.

import { decode, Token, Tokenizer, Type, tokensToObject } from "cborg";
import { asBuffer } from "../protocol/bytes.js";

export interface Measurement {
  name: string;
  unit?: string;
  /** Seconds: Unix time from 2^28 up, and below that, relative to the reading's own time. */
  time?: number;
  /** Binary data is base64url, as in SenML's JSON. A number that JSON cannot hold is text. */
  value?: number | string | boolean;
  sum?: number | string;
  /** One of its fields has the wrong type, so only the payload's bytes say what it holds. */
  unreadable?: true;
}

/** Exports and proofs of version 1 hold the first decoding, and are checked against it. */
export type Decoding = 1 | 2;

const Label = {
  baseName: -2,
  baseTime: -3,
  baseUnit: -4,
  baseValue: -5,
  baseSum: -6,
  name: 0,
  unit: 1,
  value: 2,
  text: 3,
  flag: 4,
  sum: 5,
  time: 6,
  data: 8,
  /** LwM2M's extension. */
  objectLink: "vlo",
} as const;

const DECIMAL_FRACTION = 4;
const ARRAY = 4;
const FLOAT32_SIZE = 5;

const TAGS = {
  [DECIMAL_FRACTION]: (content: () => unknown) => {
    const [exponent, mantissa] = content() as number[];
    return Number(`${mantissa}e${exponent}`);
  },
};

/** Any other tag gives a value of no use, which spoils its own record and no other. */
const ANY_TAG = new Proxy(TAGS, {
  get: (known, tag) => Reflect.get(known, tag) ?? ((content: () => unknown) => [content()]),
});

const FIRST_OPTIONS = {
  useMaps: true,
  rejectDuplicateMapKeys: true,
  allowBigInt: false,
  tags: TAGS,
};
const OPTIONS = { ...FIRST_OPTIONS, allowBigInt: true, tags: ANY_TAG };

/** A 32-bit float times any power of ten up to this is exact in 64 bits. */
const MAX_EXACT_SCALE = 1e12;

/** The shortest decimal that is the same 32-bit float: 4.2 for 4.199999809265137. */
function shorten(value: number): number {
  if (Number.isInteger(value)) return value;
  for (let scale = 10; scale <= MAX_EXACT_SCALE; scale *= 10) {
    const short = (Math.sign(value) * Math.round(Math.abs(value) * scale)) / scale;
    if (Math.fround(short) === value) return short;
  }
  // The slow way is left for the very small.
  for (let digits = 1; digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}

class ShorteningTokenizer extends Tokenizer {
  override next(): Token {
    const token = super.next();
    const isFloat32 = token.type === Type.float && token.encodedLength === FLOAT32_SIZE;
    return isFloat32 ? new Token(Type.float, shorten(token.value), FLOAT32_SIZE) : token;
  }
}

function decodeArray(payload: Uint8Array, decoding: Decoding): unknown[] {
  if (decoding === 1) return decode(payload, FIRST_OPTIONS);
  // `decode` would take the tokenizer as an option, and copying those takes longer than decoding.
  const tokenizer = new ShorteningTokenizer(payload, OPTIONS);
  const items = tokensToObject(tokenizer, OPTIONS);
  if (!tokenizer.done()) throw new RangeError("bytes follow the pack");
  return items;
}

type Fields = Map<unknown, unknown>;
type Numeric = number | bigint;

function field<T>(fields: Fields, label: unknown, valid: (value: unknown) => boolean) {
  const value = fields.get(label);
  if (value !== undefined && !valid(value)) throw new TypeError(`SenML label ${label}`);
  return value as T | undefined;
}

const isText = (value: unknown) => typeof value === "string";
const isNumeric = (value: unknown) => typeof value === "number" || typeof value === "bigint";
const text = (fields: Fields, label: unknown) => field<string>(fields, label, isText);

const base64url = (data: Uint8Array): string =>
  asBuffer(data).toString("base64").replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");

function decimalsOf(value: number): number {
  const [digits = "", exponent] = value.toExponential().split("e");
  return Math.min(100, Math.max(0, (digits.split(".")[1]?.length ?? 0) - Number(exponent)));
}

/** As decimals add: 20.1 and 0.1 make 20.2, where floats make 20.200000000000003. */
function add(own: Numeric, base: Numeric): number | string {
  if (typeof own === "bigint" || typeof base === "bigint") return `${BigInt(own) + BigInt(base)}`;
  const total = own + base;
  if (!Number.isFinite(total)) return `${total}`;
  return base === 0 ? total : Number(total.toFixed(Math.max(decimalsOf(own), decimalsOf(base))));
}

const nameOf = (record: Fields, base: Fields): string =>
  (text(base, Label.baseName) ?? "") + (text(record, Label.name) ?? "");

/** None, if the record only sets base fields. Throws if a field has the wrong type. */
function measure(record: Fields, base: Fields, decoding: Decoding): Measurement | undefined {
  const plusBase = (label: number, baseLabel: number, valid: (value: unknown) => boolean) => {
    const own = field<Numeric>(record, label, valid);
    if (own === undefined) return undefined;
    const offset = field<Numeric>(base, baseLabel, valid) ?? 0;
    return decoding === 1 ? Number(own) + Number(offset) : add(own, offset);
  };
  const isAmount = decoding === 1 ? Number.isFinite : isNumeric;
  const data = field<Uint8Array>(record, Label.data, (value) => value instanceof Uint8Array);
  const value =
    plusBase(Label.value, Label.baseValue, isAmount) ??
    text(record, Label.text) ??
    field<boolean>(record, Label.flag, (flag) => typeof flag === "boolean") ??
    (data && base64url(data)) ??
    (decoding === 1 ? undefined : text(record, Label.objectLink));
  const sum = plusBase(Label.sum, Label.baseSum, isAmount);
  if (value === undefined && sum === undefined) return undefined;
  const unit = text(record, Label.unit) ?? text(base, Label.baseUnit);
  const time =
    plusBase(Label.time, Label.baseTime, Number.isFinite) ??
    field<number>(base, Label.baseTime, Number.isFinite);
  if (typeof time === "string") throw new RangeError("a SenML time overflows");
  return { name: nameOf(record, base), unit, time, value, sum };
}

function resolve(pack: Fields[], decoding: Decoding): Measurement[] {
  const base: Fields = new Map();
  const measurements: Measurement[] = [];
  for (const record of pack) {
    for (const label of record.keys()) {
      // A label that ends in "_" must be understood, or else the whole pack refused. We know none.
      if (typeof label !== "number" && `${label}`.endsWith("_"))
        throw new TypeError(`SenML label ${label}`);
      if ((label as number) < 0) base.set(label, record.get(label));
    }
    try {
      const measurement = measure(record, base, decoding);
      if (measurement) measurements.push(measurement);
    } catch (error) {
      if (decoding === 1) throw error;
      const name = [base.get(Label.baseName), record.get(Label.name)].filter(isText).join("");
      measurements.push({ name, unreadable: true });
    }
  }
  return measurements;
}

/** Undefined if the bytes are anything but a SenML pack. */
export function decodeSenml(
  payload: Uint8Array,
  decoding: Decoding = 2,
): Measurement[] | undefined {
  if ((payload[0] ?? 0) >> 5 !== ARRAY) return undefined;
  try {
    const pack = decodeArray(payload, decoding);
    if (!pack.every((record) => record instanceof Map)) return undefined;
    const measurements = resolve(pack, decoding);
    return measurements.some(({ unreadable }) => !unreadable) ? measurements : undefined;
  } catch {
    return undefined;
  }
}

const FIRST_ABSOLUTE_TIME = 2 ** 28;

/** When a measurement was made, on whichever of the device's two clocks that is known. */
export function timeOf(
  { time: seconds = 0 }: Measurement,
  { time, uptimeMs }: { time?: string; uptimeMs?: number },
): { time?: string; uptimeMs?: number } {
  const ms = Math.round(seconds * 1000);
  const isAbsolute = seconds >= FIRST_ABSOLUTE_TIME;
  if (!isAbsolute && time === undefined) return { uptimeMs: (uptimeMs ?? 0) + ms };
  // A date that is out of range gives null.
  return {
    time: new Date(isAbsolute ? ms : Date.parse(time as string) + ms).toJSON() ?? undefined,
  };
}
