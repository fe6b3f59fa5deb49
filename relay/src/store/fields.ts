/*
 * Moves values between objects and arrays. A loop over names would look each one up in a hash table,
 * for every column of every row, so the loops are unrolled once. Names are quoted, and are never data.
 */

const quoted = JSON.stringify;

/** Gives a function that makes an object with these names from an array of values. */
export function rowMaker(names: readonly string[]): (values: unknown[]) => unknown {
  const pairs = names.map((name, i) => `${quoted(name)}: values[${i}]`);
  return new Function("values", `return { ${pairs} }`) as ReturnType<typeof rowMaker>;
}

/** Some fields of a row, whose values lie in an array from position `start` on. */
export class Fields<Row> {
  readonly copy: <T extends Row>(row: Row, target: T) => T;
  readonly values: (row: Row) => unknown[];
  /** Brings `values` up to date. Says whether any differed, and adds their positions to `changed`. */
  readonly refresh: (row: Row, values: unknown[], changed: Set<number>) => boolean;
  /** The position after its last. */
  readonly end: number;

  constructor(blank: Row & object, start = 0) {
    const fields = Object.keys(blank).map((name) => `[${quoted(name)}]`);
    const copies = fields.map((field) => `target${field} = row${field};`);
    const checks = fields.map(
      (field, i) => `if (row${field} !== values[${start + i}]) {
        values[${start + i}] = row${field};
        changed.add(${start + i});
        differed = true;
      }`,
    );
    const compile = <T>(parameters: string, body: string) => new Function(parameters, body) as T;
    this.copy = compile("row, target", `${copies.join("")} return target`);
    this.values = compile("row", `return [${fields.map((field) => `row${field}`)}]`);
    this.refresh = compile(
      "row, values, changed",
      `let differed = false; ${checks.join("")} return differed`,
    );
    this.end = start + fields.length;
  }
}
