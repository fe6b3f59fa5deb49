/** Runs values through generated bindings: writes them as C, compiles that, and runs it. */
import { execFileSync, execSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { getBytes, toBeHex, toTwos, toUtf8Bytes } from "ethers";
import type { CTypes } from "../../../relay/src/tools/bindgen/c-types.js";
import type { ValueType } from "../../../relay/src/tools/bindgen/types.js";

export function cBytes(bytes: Uint8Array): string {
  return `"${Buffer.from(bytes).toString("hex").replace(/../g, "\\x$&")}"`;
}

const cArray = (hex: string) => `{${getBytes(hex).join(",")}}`;

/** A value as ethers takes it, as a C initialiser. A tuple is an array, or an object. */
export function initialiser(types: CTypes, type: ValueType, value: unknown): string {
  switch (type.kind) {
    case "bool":
      return `${value}`;
    case "address":
    case "fixed_bytes":
      return cArray(value as string);
    case "bytes": {
      const bytes = (type.name === "string" ? toUtf8Bytes : getBytes)(value as string);
      return `{.size = ${bytes.length}, .bytes = (const uint8_t *)${cBytes(bytes)}}`;
    }
    case "uint":
    case "int": {
      const number = BigInt(value as string);
      if (type.bytes > 8) return `{${cArray(toBeHex(BigInt.asUintN(256, number), 32))}}`;
      return number < 0n ? `(int64_t)${toTwos(number, 64)}ULL` : `${number}ULL`;
    }
    case "tuple": {
      const values = value as Record<string, unknown>;
      const members = type.fields.map((field, index) =>
        initialiser(types, field.type, values[Array.isArray(value) ? index : field.name]),
      );
      return `{${members}}`;
    }
    case "list": {
      const items = (value as unknown[]).map((item) => initialiser(types, type.item, item));
      if (type.length) return `{${items}}`;
      if (items.length === 0) return "{0}";
      return `{(const ${types.of(type.item).declare("[]")}){${items}}, ${items.length}}`;
    }
  }
}

/* Calldata is read whole, and then again from the start in pieces of an awkward size. */
const PRELUDE = `
#include <stdio.h>
#include <stdlib.h>
#include <etch/message.h>
#include <etch/typed_data.h>

struct etch_abi_encoder the_encoder;
struct etch_data data;
uint8_t hash[32], domain[32];

void print(const uint8_t *bytes, size_t size);
void print(const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) printf("%02x", bytes[i]);
	printf("\\n");
}

void print_data(int error);
void print_data(int error)
{
	static uint8_t whole[ETCH_TX_SIZE_MAX], pieces[ETCH_TX_SIZE_MAX];

	if (error != 0 || etch_data_read(&data, whole, 0, data.size) != 0) exit(1);
	for (size_t at = 0; at < data.size; at += 37) {
		size_t size = data.size - at < 37 ? data.size - at : 37;

		if (etch_data_read(&data, &pieces[at], at, size) != 0) exit(2);
	}
	if (memcmp(whole, pieces, data.size) != 0) exit(3);
	print(whole, data.size);
}
`;

/** Returns each line that the statements print, with "0x" before it. */
export function runC(declarations: string[], statements: string[]): string[] {
  const { ETCH_CC, ETCH_CORE } = process.env;
  if (!ETCH_CC) throw new Error("run this through `make check-differential`");
  const folder = mkdtempSync(join(tmpdir(), "etch-bindings-"));
  const program = join(folder, "main");
  try {
    const main = ["int main(void) {", ...statements, "}"];
    writeFileSync(`${program}.c`, [PRELUDE, ...declarations, ...main].join("\n"));
    // Only the library needs the sanitizers' instrumentation, which is slow to compile.
    const compile = `${ETCH_CC} -g0 -fno-sanitize=all -c "$PROGRAM.c" -o "$PROGRAM.o"`;
    const link = `${ETCH_CC} "$PROGRAM.o" ${ETCH_CORE} -o "$PROGRAM"`;
    execSync(`${compile} && ${link}`, { env: { ...process.env, PROGRAM: program } });
    const lines = execFileSync(program, { encoding: "utf8", maxBuffer: 2 ** 26 }).split("\n");
    return lines.slice(0, -1).map((line) => `0x${line}`);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
