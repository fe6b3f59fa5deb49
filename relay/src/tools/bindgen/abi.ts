// The functions of an ABI file, whichever tool wrote it.
import { id } from "ethers";
import { z } from "zod";
import { UserError } from "../../common/errors.js";
import { canonical, checkDepth, parseType, type Tuple, within } from "./types.js";

export interface Entry {
  /** "constructor" for a constructor. */
  name: string;
  inputs: Tuple;
  signature: string;
  /** Eight hex digits. A constructor has none. */
  selector?: string;
  /** Only of a view or pure function. */
  outputs?: Tuple;
}

const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;

const PARAMETERS = z.array(
  z.object({
    name: z.string().default(""),
    type: z.string(),
    internalType: z.string().optional(),
    components: z.unknown().optional(),
  }),
);

const ITEMS = z.array(
  z.object({
    type: z
      .enum(["function", "constructor", "receive", "fallback", "event", "error"])
      .default("function"),
    name: z.string().optional(),
    inputs: z.unknown().default([]),
    outputs: z.unknown().default([]),
    stateMutability: z.enum(["pure", "view", "nonpayable", "payable"]).optional(),
    constant: z.boolean().optional(),
  }),
);

export function parseAs<T>(schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const { path = [], message } = result.error.issues[0] ?? {};
  throw new UserError(path.length > 0 ? `at ${path.join(".")}: ${message}` : message);
}

function parseTuple(name: string, parameters: unknown, depth: number): Tuple {
  checkDepth(depth);
  const fields = parseAs(PARAMETERS, parameters).map((parameter) => {
    const declared = /^struct (?:[\w$]+\.)?([\w$]+)/.exec(parameter.internalType ?? "")?.[1];
    const type = parseType(parameter.type, depth + 1, (base, inner) =>
      base === "tuple"
        ? parseTuple(declared ?? `${name}_${parameter.name}`, parameter.components, inner)
        : undefined,
    );
    return { name: parameter.name, type };
  });
  return { kind: "tuple", name, fields };
}

/** Solidity's results seldom have names. */
function nameResults(outputs: Tuple): Tuple {
  const fields = outputs.fields.map((field, position, all) => ({
    ...field,
    name: field.name || (all.length > 1 ? `value${position}` : "value"),
  }));
  return { ...outputs, fields };
}

/** The constructor and the functions: all, or the ones in `only`. */
export function parseEntries(abi: unknown, only?: string[]): Entry[] {
  const callable = parseAs(ITEMS, abi).flatMap((item) => {
    if (item.type === "constructor") return [{ ...item, name: "constructor" }];
    return item.type === "function" ? [{ ...item, name: item.name ?? "" }] : [];
  });
  const missing = only?.find((name) => !callable.some((item) => item.name === name));
  if (missing) throw new UserError(`no function is named ${missing}`);

  const entries = callable
    .filter(({ name }) => only?.includes(name) ?? true)
    .map((item): Entry => {
      const { type, name } = item;
      if (!IDENTIFIER.test(name)) {
        throw new UserError(`${JSON.stringify(name)} cannot be the name of a function`);
      }
      const inputs = within(name, () => parseTuple(name, item.inputs, 0));
      const signature = `${name}${canonical(inputs)}`;
      if (type === "constructor") return { name, inputs, signature };
      const entry = { name, inputs, signature, selector: id(signature).slice(2, 10) };
      if (!item.constant && !["view", "pure"].includes(item.stateMutability ?? "")) return entry;
      const outputs = within(`the result of ${name}`, () => parseTuple(name, item.outputs, 0));
      return { ...entry, outputs: nameResults(outputs) };
    });
  if (entries.length === 0) throw new UserError("it has no function");
  return [...new Map(entries.map((entry) => [entry.signature, entry])).values()];
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

/** solc's --combined-json keys them by "file:Name", and its standard JSON by file, then name. */
function solcContracts(contracts: Record<string, unknown>): [string, unknown][] {
  return Object.entries(contracts).flatMap(([key, value]): [string, unknown][] => {
    if (!isObject(value)) return [];
    if ("abi" in value) return [[key, value.abi]];
    return Object.entries(value).flatMap(([name, contract]): [string, unknown][] =>
      isObject(contract) && "abi" in contract ? [[`${key}:${name}`, contract.abi]] : [],
    );
  });
}

/** Takes a bare ABI, an artifact of Foundry's or Hardhat's, or solc's output or metadata. */
export function findAbi(json: unknown, wanted?: string): { name?: string; abi: unknown } {
  if (Array.isArray(json)) return { abi: json };
  if (!isObject(json)) throw new UserError("it holds no ABI");
  if ("abi" in json) {
    const name = typeof json.contractName === "string" ? json.contractName : undefined;
    return { name, abi: json.abi };
  }
  if (isObject(json.output)) return findAbi(json.output, wanted);

  const all = isObject(json.contracts) ? solcContracts(json.contracts) : [];
  if (all.length === 0) throw new UserError("it holds no ABI");
  const [first, second] = all.filter(
    ([key]) => wanted === undefined || key === wanted || key.endsWith(`:${wanted}`),
  );
  if (!first || second) {
    throw new UserError(`choose one with --contract: ${all.map(([key]) => key).join(", ")}`);
  }
  return { name: first[0].split(":").at(-1), abi: first[1] };
}
