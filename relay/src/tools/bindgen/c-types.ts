// For each Solidity type, a C type that holds it and the table that describes that to etch/abi.h.
import { memberName, Names, snakeCase } from "./names.js";
import type { Leaf, List, Tuple, ValueType } from "./types.js";

export interface CType {
  /** Unique in the header, and part of the names below. */
  label: string;
  /** The name of its `struct etch_abi_type`. */
  table: string;
  /** Declares `name`, which may be empty or have its own `*` and `[]`. */
  declare(name: string): string;
}

const plain = (type: string) => (name: string) => `${type} ${name}`.trim();

const arrayOf = (item: CType["declare"], length: number) => (name: string) =>
  item(`${name.startsWith("*") ? `(${name})` : name}[${length}]`);

function leafDeclaration(type: Leaf): CType["declare"] {
  switch (type.kind) {
    case "bool":
      return plain("bool");
    case "bytes":
      return plain("struct etch_data");
    case "address":
      return arrayOf(plain("uint8_t"), 20);
    case "fixed_bytes":
      return arrayOf(plain("uint8_t"), type.bytes);
    default: {
      const bits = [8, 16, 32, 64].find((width) => width >= 8 * type.bytes);
      return plain(bits ? `${type.kind}${bits}_t` : "struct etch_u256");
    }
  }
}

const indent = (lines: string[]) => lines.map((line) => `\t${line}\n`).join("");

/** Defines each type once, after those that it uses. */
export class CTypes {
  readonly structs: string[] = [];
  readonly tables: string[] = [];
  private readonly labels = new Names();
  private readonly byShape = new Map<string, CType>();
  private readonly byType = new Map<ValueType, CType>();

  constructor(private readonly prefix: string) {}

  of(type: ValueType): CType {
    const made =
      this.byType.get(type) ??
      (type.kind === "tuple"
        ? this.tuple(type)
        : type.kind === "list"
          ? this.list(type)
          : this.leaf(type));
    this.byType.set(type, made);
    return made;
  }

  /** `define` is called if the shape is new, and returns the declarer and the table's members. */
  private once(
    name: string,
    shape: unknown[],
    define: (label: string) => [CType["declare"], Record<string, unknown>],
  ): CType {
    const key = JSON.stringify([name, ...shape]);
    const known = this.byShape.get(key);
    if (known) return known;

    const label = this.labels.claim(name);
    const [declare, { kind, ...rest }] = define(label);
    const table = `${this.prefix}_type_${label}`;
    const members = Object.entries({ kind, size: `sizeof(${declare("")})`, ...rest })
      .filter(([, value]) => value !== undefined)
      .map(([member, value]) => `.${member} = ${value},`);
    this.tables.push(`static const struct etch_abi_type ${table} = {\n${indent(members)}};`);
    this.byShape.set(key, { label, table, declare });
    return { label, table, declare };
  }

  private struct(label: string, members: string[]): string {
    const struct = `struct ${this.prefix}_${label}`;
    this.structs.push(`${struct} {\n${indent(members)}};`);
    return struct;
  }

  private leaf(type: Leaf): CType {
    const kind = `ETCH_ABI_${type.kind.toUpperCase()}`;
    const length = "bytes" in type ? type.bytes : undefined;
    return this.once(type.name, [], () => [leafDeclaration(type), { kind, length }]);
  }

  private list({ item: itemType, length }: List): CType {
    const { label: itemLabel, table, declare } = this.of(itemType);
    const item = `&${table}`;
    return this.once(`${itemLabel}_${length ? `x${length}` : "array"}`, [table], (label) => {
      if (length) return [arrayOf(declare, length), { kind: "ETCH_ABI_FIXED_ARRAY", length, item }];
      const struct = this.struct(label, [`const ${declare("*items")};`, "size_t count;"]);
      return [plain(struct), { kind: "ETCH_ABI_ARRAY", item }];
    });
  }

  private tuple({ name, fields, signature }: Tuple): CType {
    const names = new Names();
    const members = fields.map((field, position) => ({
      ...this.of(field.type),
      name: names.claim(memberName(field.name, position)),
    }));
    const shape = [signature, ...members.map((member) => [member.name, member.table])];
    return this.once(snakeCase(name) || "tuple", shape, (label) => {
      const struct = this.struct(
        label,
        members.map((member) => `${member.declare(member.name)};`),
      );
      const list = `${this.prefix}_fields_${label}`;
      const rows = members.map(
        (member) => `{&${member.table}, offsetof(${struct}, ${member.name})},`,
      );
      this.tables.push(`static const struct etch_abi_field ${list}[] = {\n${indent(rows)}};`);
      const table = { kind: "ETCH_ABI_TUPLE", length: members.length, fields: list };
      return [plain(struct), { ...table, signature: signature && `"${signature}"` }];
    });
  }
}
