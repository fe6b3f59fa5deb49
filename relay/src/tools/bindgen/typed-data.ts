// The structs of an EIP-712 "types" object.
import { z } from "zod";
import { UserError } from "../../common/errors.js";
import { parseAs } from "./abi.js";
import { checkDepth, parseType, type Tuple, type ValueType, within } from "./types.js";

/** Some protocols put their own name and a colon first, as in `Depot:Release`. */
const NAME = z.string().regex(/^[A-Za-z_$][\w$:]*$/, "not a Solidity identifier");
const TYPES = z.record(NAME, z.array(z.object({ name: NAME, type: z.string() })).min(1));

function structsIn(type: ValueType, found: Set<Tuple>): Set<Tuple> {
  if (type.kind === "list") return structsIn(type.item, found);
  if (type.kind === "tuple" && !found.has(type)) {
    found.add(type);
    for (const field of type.fields) structsIn(field.type, found);
  }
  return found;
}

function spell(type: ValueType): string {
  return type.kind === "list" ? `${spell(type.item)}[${type.length ?? ""}]` : type.name;
}

/** The struct itself, then those that it refers to, by name. */
function encodeType(struct: Tuple): string {
  const [, ...others] = structsIn(struct, new Set());
  return [struct, ...others.sort((a, b) => (a.name < b.name ? -1 : 1))]
    .map(({ name, fields }) => `${name}(${fields.map((f) => `${spell(f.type)} ${f.name}`)})`)
    .join("");
}

/** All but the domain, which etch_domain_separator() covers. */
export function parseStructs(types: unknown): Tuple[] {
  const declared = new Map(Object.entries(parseAs(TYPES, types)));
  declared.delete("EIP712Domain");
  if (declared.size === 0) throw new UserError("it has no EIP-712 struct");

  // Kept for each depth, which bounds the work and still finds nesting that is too deep.
  const checked = new Set<string>();
  const structs = new Map<string, Tuple>();

  function findStruct(name: string, depth: number): Tuple | undefined {
    const members = declared.get(name);
    if (!members || checked.has(`${name} ${depth}`)) return structs.get(name);
    checkDepth(depth);
    const fields = members.map((member) => ({
      name: member.name,
      type: parseType(member.type, depth + 1, findStruct),
    }));
    const struct = structs.get(name) ?? { kind: "tuple", name, fields };
    struct.signature ??= encodeType(struct);
    structs.set(name, struct);
    checked.add(`${name} ${depth}`);
    return struct;
  }

  return [...declared.keys()].flatMap((name) => within(name, () => findStruct(name, 0)) ?? []);
}
