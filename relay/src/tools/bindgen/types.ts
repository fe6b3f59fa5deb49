// Solidity's types, as an ABI file and EIP-712 spell them.
import { UserError } from "../../common/errors.js";

/** ETCH_ABI_DEPTH, and the words of ETCH_TX_SIZE_MAX. */
const DEPTH_MAX = 16;
const WORDS_MAX = 4096;

export interface Field {
  name: string;
  type: ValueType;
}

export interface Tuple {
  kind: "tuple";
  name: string;
  fields: Field[];
  /** EIP-712's encodeType. */
  signature?: string;
}

/** `name` is how a function's signature spells the type. */
export type Leaf =
  | { kind: "bool" | "address" | "bytes"; name: string }
  | { kind: "uint" | "int" | "fixed_bytes"; name: string; bytes: number };

export interface List {
  kind: "list";
  item: ValueType;
  /** Absent if it is dynamic. */
  length?: number;
}

export type ValueType = Leaf | List | Tuple;

const ALIASES = new Map([
  ["uint", "uint256"],
  ["int", "int256"],
  ["fixed", "fixed128x18"],
  ["ufixed", "ufixed128x18"],
]);

function parseLeaf(text: string): Leaf | undefined {
  const name = ALIASES.get(text) ?? text;
  if (name === "bool" || name === "address" || name === "bytes") return { kind: name, name };
  if (name === "string") return { kind: "bytes", name };
  if (name === "function") return { kind: "fixed_bytes", name, bytes: 24 };

  const size = Number(/^bytes([1-9]\d?)$/.exec(name)?.[1]);
  if (size <= 32) return { kind: "fixed_bytes", name, bytes: size };

  // A fixed-point number is encoded as the integer that it scales to.
  const number = /^(u?)int([1-9]\d*)$/.exec(name) ?? /^(u?)fixed([1-9]\d*)x[1-9]\d?$/.exec(name);
  const bytes = Number(number?.[2]) / 8;
  if (!Number.isInteger(bytes) || bytes > 32) return undefined;
  return { kind: number?.[1] ? "uint" : "int", name, bytes };
}

export function checkDepth(depth: number): void {
  if (depth >= DEPTH_MAX) throw new UserError(`types nest more than ${DEPTH_MAX} deep`);
}

/**
 * Parses a type that lies inside `depth` arrays and tuples. `findTuple` is given any name that is
 * not Solidity's own, and the depth at which that lies.
 */
export function parseType(
  text: string,
  depth: number,
  findTuple: (name: string, depth: number) => Tuple | undefined,
): ValueType {
  const open = text.lastIndexOf("[");
  if (open < 0 || !/^\[\d*\]$/.test(text.slice(open))) {
    const type = parseLeaf(text) ?? findTuple(text, depth);
    if (!type) throw new UserError(`the type ${JSON.stringify(text)} is unknown`);
    if (type.kind === "tuple" && type.fields.length === 0) {
      throw new UserError(`the struct ${type.name} is empty`);
    }
    return type;
  }

  checkDepth(depth);
  const digits = text.slice(open + 1, -1);
  const item = parseType(text.slice(0, open), depth + 1, findTuple);
  const length = digits ? Number(digits) : undefined;
  if (length === 0 || (length ?? 1) * fixedItems(item) > WORDS_MAX) {
    throw new UserError(`the type ${text} must have 1 to ${WORDS_MAX} items`);
  }
  return { kind: "list", item, length };
}

function fixedItems(type: ValueType): number {
  return type.kind === "list" && type.length ? type.length * fixedItems(type.item) : 1;
}

export function hasDynamicArray(type: ValueType): boolean {
  if (type.kind === "list") return !type.length || hasDynamicArray(type.item);
  return type.kind === "tuple" && type.fields.some((field) => hasDynamicArray(field.type));
}

/** As it stands in a function's signature. */
export function canonical(type: ValueType): string {
  if (type.kind === "list") return `${canonical(type.item)}[${type.length ?? ""}]`;
  if (type.kind === "tuple") return `(${type.fields.map((f) => canonical(f.type)).join(",")})`;
  return type.name;
}

/** Runs `parse`, and says where any fault of the user's lies. */
export function within<T>(place: string, parse: () => T): T {
  try {
    return parse();
  } catch (cause) {
    if (!(cause instanceof UserError)) throw cause;
    throw new UserError(`${place}: ${cause.message}`, { cause });
  }
}
