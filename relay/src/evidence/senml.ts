// SenML in CBOR (RFC 8428), with base fields resolved as its section 4.6 says.

import { decode } from "cborg";
import { asBuffer } from "../protocol/bytes.js";

export interface Measurement {
  name: string;
  unit?: string;
  /** Seconds: Unix time from 2^28 up, and below that, relative to the reading's own time. */
  time?: number;
  /** Binary data is base64url, as in SenML's JSON. */
  value?: number | string | boolean;
  sum?: number;
}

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
} as const;

const DECIMAL_FRACTION = 4;
const ARRAY = 4;

const OPTIONS = {
  useMaps: true,
  allowBigInt: false,
  rejectDuplicateMapKeys: true,
  tags: {
    [DECIMAL_FRACTION]: (content: () => unknown) => {
      const [exponent, mantissa] = content() as number[];
      return Number(`${mantissa}e${exponent}`);
    },
  },
};

type Fields = Map<unknown, unknown>;

function field<T>(
  fields: Fields,
  label: number,
  valid: (value: unknown) => boolean,
): T | undefined {
  const value = fields.get(label);
  if (value !== undefined && !valid(value)) throw new TypeError(`SenML label ${label}`);
  return value as T | undefined;
}

const text = (fields: Fields, label: number) =>
  field<string>(fields, label, (value) => typeof value === "string");
const number = (fields: Fields, label: number) => field<number>(fields, label, Number.isFinite);

const base64url = (data: Uint8Array): string =>
  asBuffer(data).toString("base64").replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");

function resolve(pack: Fields[]): Measurement[] {
  const base: Fields = new Map();
  return pack.flatMap((record) => {
    for (const [label, value] of record) {
      // A label that ends in "_" must be understood, and we know none.
      if (`${label}`.endsWith("_")) throw new TypeError(`SenML label ${label}`);
      if ((label as number) < 0) base.set(label, value);
    }
    const plusBase = (label: number, baseLabel: number) => {
      const own = number(record, label);
      return own === undefined ? undefined : own + (number(base, baseLabel) ?? 0);
    };
    const data = field<Uint8Array>(record, Label.data, (value) => value instanceof Uint8Array);
    const value =
      plusBase(Label.value, Label.baseValue) ??
      text(record, Label.text) ??
      field<boolean>(record, Label.flag, (flag) => typeof flag === "boolean") ??
      (data && base64url(data));
    const sum = plusBase(Label.sum, Label.baseSum);
    if (value === undefined && sum === undefined) return [];
    return {
      name: (text(base, Label.baseName) ?? "") + (text(record, Label.name) ?? ""),
      unit: text(record, Label.unit) ?? text(base, Label.baseUnit),
      time: plusBase(Label.time, Label.baseTime) ?? number(base, Label.baseTime),
      value,
      sum,
    };
  });
}

/** Undefined if the bytes are anything but a SenML pack. */
export function decodeSenml(payload: Uint8Array): Measurement[] | undefined {
  if ((payload[0] ?? 0) >> 5 !== ARRAY) return undefined;
  try {
    const pack: unknown[] = decode(payload, OPTIONS);
    if (!pack.every((record) => record instanceof Map)) return undefined;
    const measurements = resolve(pack);
    return measurements.length > 0 ? measurements : undefined;
  } catch {
    return undefined;
  }
}
