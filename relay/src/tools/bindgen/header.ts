// One C header: the types, their tables, and a function for each call, result or EIP-712 struct.
import type { Entry } from "./abi.js";
import { CTypes } from "./c-types.js";
import { Names, snakeCase } from "./names.js";
import { canonical, hasDynamicArray, type Tuple } from "./types.js";

export class Header {
  readonly types: CTypes;
  private readonly functions: string[] = [];
  private readonly names = new Names();

  constructor(private readonly prefix: string) {
    this.types = new CTypes(prefix);
  }

  /** Returns the name of each one's encoder, with the views last. */
  addCalls(entries: Entry[]): string[] {
    const writers = entries.filter(({ outputs }) => !outputs);
    const views = entries.filter(({ outputs }) => outputs);
    // Views come second, so that a new one renames nothing that sends a transaction.
    return [...this.addGroup(writers, writers), ...this.addGroup(views, entries)];
  }

  private addGroup(group: Entry[], rivals: Entry[]): string[] {
    const uses = new Map<string, number>();
    for (const { name } of rivals) uses.set(snakeCase(name), (uses.get(snakeCase(name)) ?? 0) + 1);
    // An overload is told apart by its selector, which a change of order in the file leaves alone.
    return group.map((entry) => {
      const name = snakeCase(entry.name);
      const clear = name && uses.get(name) === 1;
      const label = clear ? name : snakeCase(`${name}_${entry.selector ?? ""}`);
      const encoder = this.addCall(label, entry);
      if (entry.outputs?.fields.length) this.addDecoder(label, entry.signature, entry.outputs);
      return encoder;
    });
  }

  private addDecoder(label: string, signature: string, outputs: Tuple): void {
    const { table, declare } = this.types.of({ ...outputs, name: `${label}_result` });
    const hasItems = hasDynamicArray(outputs);
    this.addFunction(
      `What ${signature} returns: ${canonical(outputs)}. Fails as etch_abi_decode() does.`,
      this.names.claim(`${this.prefix}_decode_${label}`),
      [
        declare("*out"),
        "struct etch_span result",
        ...(hasItems ? ["void *items", "size_t items_size"] : []),
      ],
      [],
      `etch_abi_decode(out, &${table}, result, ${hasItems ? "items, items_size" : "NULL, 0"})`,
    );
  }

  private addCall(label: string, { inputs, signature, selector }: Entry): string {
    const name = this.names.claim(`${this.prefix}_encode_${label}`);
    const args = inputs.fields.length > 0 && this.types.of({ ...inputs, name: `${label}_args` });
    const parameters = [
      "struct etch_abi_encoder *encoder",
      "struct etch_data *out",
      ...(selector ? [] : ["struct etch_span code"]),
      ...(args ? [`const ${args.declare("*args")}`] : []),
    ];
    const body = [
      selector &&
        `static const uint8_t selector[] = {${selector
          .match(/../g)
          ?.map((byte) => `0x${byte}`)
          .join(", ")}};`,
      selector && "const struct etch_span code = {selector, sizeof(selector)};",
      !args && "static const struct etch_abi_type none = {.kind = ETCH_ABI_TUPLE};",
    ].filter((line) => typeof line === "string");
    const result = `etch_abi_encode(encoder, out, code, ${args ? `&${args.table}, args` : "&none, NULL"})`;
    const comment = `${signature}${selector ? `, 0x${selector}` : ""}. Fails as etch_abi_encode() does.`;
    return this.addFunction(comment, name, parameters, body, result);
  }

  /** Returns the name of its function. */
  addStruct(struct: Tuple): string {
    const { label, table, declare } = this.types.of(struct);
    return this.addFunction(
      `EIP-712's hashStruct of ${struct.name}. Fails as etch_typed_hash() does.`,
      this.names.claim(`${this.prefix}_hash_${label}`),
      ["uint8_t out[32]", `const ${declare("*value")}`],
      [],
      `etch_typed_hash(out, &${table}, value)`,
    );
  }

  private addFunction(
    comment: string,
    name: string,
    parameters: string[],
    locals: string[],
    result: string,
  ): string {
    const lines = [
      `/** ${comment} */`,
      `static inline int ${name}(\n\t${parameters.join(",\n\t")})`,
      "{",
      ...locals.map((line) => `\t${line}`),
      `${locals.length > 0 ? "\n" : ""}\treturn ${result};`,
      "}",
    ];
    this.functions.push(lines.join("\n"));
    return name;
  }

  toString(): string {
    const guard = `${this.prefix.toUpperCase()}_BINDINGS_H`;
    const opening = [
      "/* Written by `etch bindgen`. To change it, run that again. */",
      "/* clang-format off */",
      `#ifndef ${guard}`,
      `#define ${guard}`,
    ];
    const parts = [
      opening.join("\n"),
      "#include <etch/abi.h>\n#include <etch/typed_data.h>",
      ...this.types.structs,
      ...this.types.tables,
      ...this.functions,
      "#endif\n",
    ];
    return parts.join("\n\n");
  }
}
