import { CompiledQuery } from "kysely";
import type { Schema } from "./schema.js";
import { COLUMN_NAMES } from "./schema.js";
import type { Session } from "./session.js";
import { dbOf } from "./session.js";

/*
 * Bulk reads and writes for the few tables that every message touches. Their SQL is built once:
 * Kysely would take longer to build it for each group of rows than the database takes to run it.
 */

export async function query<Row>(
  session: Session,
  sql: string,
  parameters: unknown[] = [],
): Promise<Row[]> {
  let count = 0;
  const text = session.dialect === "postgres" ? sql.replace(/\?/g, () => `$${++count}`) : sql;
  return (await dbOf(session).executeQuery<Row>(CompiledQuery.raw(text, parameters))).rows;
}

/** A table `k` with one row, in `k.value`, for each item of a parameter that is a JSON array. */
export function eachItem({ dialect }: Session, kind: "text" | "tuple"): string {
  if (dialect === "sqlite") return "json_each(?) as k";
  return `jsonb_array_elements${kind === "text" ? "_text" : ""}(?::jsonb) as k(value)`;
}

const MAX_SHAPES = 256;

export const columnOf = (field: string): string =>
  (COLUMN_NAMES as Record<string, string>)[field] ?? field.replace(/[A-Z]/g, "_$&").toLowerCase();

/** SQLite caches statements, so it is sent few shapes; PostgreSQL is sent few statements. */
function rowsPerStatement({ dialect }: Session, remaining: number): number {
  if (dialect === "postgres") return Math.min(remaining, 500);
  return [32, 8].find((count) => remaining >= count) ?? 1;
}

export class Table<Row extends object> {
  private readonly fields: (keyof Row & string)[];
  private readonly decimals: (keyof Row)[];
  private readonly everyField: number[];
  private readonly upserts = new Map<string, string>();
  private readonly columns: string;
  private readonly writeOnly: (keyof Row & string) | undefined;

  /**
   * Each field of `blank` is a column, and the first `keySize` are the primary key. `decimals` names
   * the bigints that are null in `blank`. `writeOnly` names a large field that is not read back.
   */
  constructor(
    private readonly name: keyof Schema,
    private readonly blank: Row,
    private readonly keySize: number,
    { decimals = [], writeOnly }: { decimals?: (keyof Row)[]; writeOnly?: keyof Row & string } = {},
  ) {
    this.fields = Object.keys(blank) as (keyof Row & string)[];
    this.everyField = this.fields.map((_, i) => i);
    this.decimals = [...decimals, ...this.fields.filter((f) => typeof blank[f] === "bigint")];
    this.writeOnly = writeOnly;
    this.columns = this.fields
      .map((field) => `${field === writeOnly ? "null" : `t.${columnOf(field)}`} as "${field}"`)
      .join();
  }

  /** Copies the fields at positions `from` to `to - 1`. */
  copy<T extends Partial<Row>>(row: Row, target: T, from = 0, to = this.fields.length): T {
    for (const field of this.fields.slice(from, to)) (target as Partial<Row>)[field] = row[field];
    return target;
  }

  values(row: Row): unknown[] {
    return this.fields.map((field) => row[field]);
  }

  /** Brings `values` up to date. Says whether any differed, and adds their positions to `changed`. */
  refresh(
    row: Partial<Row>,
    values: unknown[],
    changed?: Set<number>,
    from = 0,
    to = values.length,
  ): boolean {
    const { fields } = this;
    let differed = false;
    for (let i = from; i < to; i++) {
      const value = row[fields[i] as keyof Row];
      if (value === values[i]) continue;
      values[i] = value;
      changed?.add(i);
      differed = true;
    }
    return differed;
  }

  /** Frees a row's write-only field after it was written. */
  release(row: Row, values: unknown[]): void {
    if (!this.writeOnly) return;
    (row as Record<string, unknown>)[this.writeOnly] = values[this.fields.indexOf(this.writeOnly)] =
      null;
  }

  private keyMatch(size: number): string {
    const key = this.fields.slice(0, size);
    const items = key.map((field, i) =>
      typeof this.blank[field] === "number" ? `cast(k.value->>${i} as bigint)` : `k.value->>${i}`,
    );
    return `(${key.map(columnOf).join()}) in (select ${items.join()}`;
  }

  /** The rows whose keys start with any of these. */
  async read(session: Session, prefixes: readonly unknown[][]): Promise<Row[]> {
    const [prefix] = prefixes;
    if (!prefix) return [];
    const rows = await query<Record<keyof Row, unknown>>(
      session,
      `select ${this.columns} from ${this.name} as t
       where ${this.keyMatch(prefix.length)} from ${eachItem(session, "tuple")})`,
      [JSON.stringify(prefixes)],
    );
    for (const row of rows) {
      for (const field of this.decimals) row[field] &&= BigInt(row[field] as string);
    }
    return rows as Row[];
  }

  async delete(session: Session, rows: readonly Row[]): Promise<void> {
    if (rows.length === 0) return;
    const key = this.fields.slice(0, this.keySize);
    await query(
      session,
      `delete from ${this.name}
       where ${this.keyMatch(this.keySize)} from ${eachItem(session, "tuple")})`,
      [JSON.stringify(rows.map((row) => key.map((field) => row[field])))],
    );
  }

  private upsert(count: number, positions: readonly number[]): string {
    const shape = `${count}/${positions}`;
    const known = this.upserts.get(shape);
    if (known) return known;
    const fields = positions.map((i) => this.fields[i] as keyof Row & string);
    const columns = fields.map(columnOf);
    const updates = fields.slice(this.keySize).map((field) => {
      const column = columnOf(field);
      return field === this.writeOnly
        ? `${column} = coalesce(excluded.${column}, ${this.name}.${column})`
        : `${column} = excluded.${column}`;
    });
    const row = `(${columns.map(() => "?").join()})`;
    const sql = `insert into ${this.name} (${columns.join()}) values ${Array(count).fill(row).join()}
      on conflict (${columns.slice(0, this.keySize).join()}) do update set ${updates.join()}`;
    if (this.upserts.size >= MAX_SHAPES) this.upserts.clear();
    this.upserts.set(shape, sql);
    return sql;
  }

  /**
   * Inserts or replaces rows, given as `values` gives them. With `changed`, it writes only the
   * fields at those positions: for rows that exist, in a table whose other columns have defaults.
   */
  async write(session: Session, rows: readonly unknown[][], changed?: Set<number>): Promise<void> {
    const positions = this.everyField.filter((i) => !changed || i < this.keySize || changed.has(i));
    for (let at = 0; at < rows.length; ) {
      const count = rowsPerStatement(session, rows.length - at);
      const parameters: unknown[] = [];
      for (const row of rows.slice(at, at + count)) {
        for (const position of positions) {
          const value = row[position];
          parameters.push(typeof value === "bigint" ? value.toString() : value);
        }
      }
      await query(session, this.upsert(count, positions), parameters);
      at += count;
    }
  }
}
