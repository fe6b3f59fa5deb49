/** Seeded Solidity types, and values for them. */
import { FunctionFragment, type ParamType } from "ethers";
import type { Random } from "./random.js";

/** `tuple` spells a tuple of the given members. */
export function randomType(
  random: Random,
  depth: number,
  tuple: (members: string[]) => string,
): string {
  const inner = () => randomType(random, depth - 1, tuple);
  const bytes = 1 + random.below(32);
  if (depth === 0 || random.oneIn(3)) {
    const sized = [`uint${8 * bytes}`, `int${8 * bytes}`, `bytes${bytes}`];
    return random.pick([...sized, ...sized, "bool", "address", "bytes", "string"]);
  }
  if (random.oneIn(3)) return tuple([inner(), ...random.list(2, inner)]);
  return `${inner()}[${random.pick(["", "", 1, 2, 3])}]`;
}

export function randomValue(random: Random, type: ParamType): unknown {
  if (type.isTuple()) return type.components.map((member) => randomValue(random, member));
  if (type.isArray()) {
    const length = type.arrayLength < 0 ? random.below(4) : type.arrayLength;
    return Array.from({ length }, () => randomValue(random, type.arrayChildren));
  }
  const [, base, digits] = /^(\D+)(\d*)$/.exec(type.type)!;
  const size = Number(digits) || random.pick([0, 1, 31, 32, 33, 64, 200]);
  if (base === "uint") return random.integer(size);
  if (base === "int") return BigInt.asIntN(size, random.integer(size));
  if (base === "bool") return random.oneIn(2);
  if (base === "string") return random.list(size, () => random.pick([..."a\0é€𝄞"])).join("");
  return random.hex(base === "address" ? 20 : size);
}

export const inline = (members: string[]) => `(${members})`;
export const parameter = (type: string) => FunctionFragment.from(`f(${type})`).inputs[0]!;

export const everyWidth = Array.from({ length: 32 }, (_, index) => index + 1).flatMap((bytes) => [
  `uint${8 * bytes}`,
  `int${8 * bytes}`,
  `bytes${bytes}`,
]);
