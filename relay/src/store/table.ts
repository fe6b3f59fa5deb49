import { Fields } from "./fields.js";
import { bindable, ROW_SOURCES } from "./row-source.js";
import { columnOf, query, type Session } from "./session.js";

/* Maps a class of the domain to a table, in bulk. Its SQL is built once, as every message needs it. */

/** A table `k` with one row, in `k.value`, for each item of a parameter that is a JSON array. */
export function eachItem({ dialect }: Session, kind: "text" | "tuple"): string {
  if (dialect === "sqlite") return "json_each(?) as k";
  return `jsonb_array_elements${kind === "text" ? "_text" : ""}(?::jsonb) as k(value)`;
}

export class Table<Row extends object> extends Fields<Row> {
  private readonly fields: (keyof Row & string)[];
  private readonly decimals: (keyof Row)[];
  private readonly everyField: number[];
  /** The column of each field. */
  private readonly names: string[];
  private readonly columns: string[];
  /** Its columns, with null for the write-only one. */
  readonly readable: string;
  private readonly writeOnly: (keyof Row & string) | undefined;

  /**
   * Each field of `blank` is a column, and the first `keySize` are the primary key. `decimals` names
   * the bigints that are null in `blank`. `writeOnly` names a large field that `read` leaves out.
   */
  constructor(
    private readonly name: string,
    private readonly blank: Row,
    private readonly keySize: number,
    { decimals = [], writeOnly }: { decimals?: (keyof Row)[]; writeOnly?: keyof Row & string } = {},
  ) {
    super(blank);
    this.fields = Object.keys(blank) as (keyof Row & string)[];
    this.names = this.fields.map(columnOf);
    this.everyField = this.fields.map((_, i) => i);
    this.decimals = [...decimals, ...this.fields.filter((f) => typeof blank[f] === "bigint")];
    this.writeOnly = writeOnly;
    this.columns = this.fields.map((field) => `${columnOf(field)} as "${field}"`);
    this.readable = this.fields
      .map((f, i) => (f === writeOnly ? `null as "${f}"` : this.columns[i]))
      .join();
  }

  /** Frees a row's write-only field after it was written. */
  release(row: Row, values: unknown[]): void {
    if (!this.writeOnly) return;
    (row as Record<string, unknown>)[this.writeOnly] = values[this.fields.indexOf(this.writeOnly)] =
      null;
  }

  /** A condition: the first `size` columns of the key are in a parameter, a JSON array of tuples. */
  keyIn(session: Session, size = this.keySize): string {
    const key = this.fields.slice(0, size);
    const items = key.map((field, i) =>
      typeof this.blank[field] === "number" ? `cast(k.value->>${i} as bigint)` : `k.value->>${i}`,
    );
    return `(${key.map(columnOf).join()}) in (select ${items.join()} from ${eachItem(session, "tuple")})`;
  }

  /** The rows whose keys start with any of these, without their write-only field. */
  async read(session: Session, prefixes: readonly unknown[][]): Promise<Row[]> {
    if (!prefixes[0]) return [];
    const where = `where ${this.keyIn(session, prefixes[0].length)}`;
    return this.select(session, where, [JSON.stringify(prefixes)], this.readable);
  }

  /** Whole rows. `rest` is the SQL from `where` on. */
  async select(session: Session, rest: string, values: unknown[], columns = `${this.columns}`) {
    const sql = `select ${columns} from ${this.name} ${rest}`;
    const rows = await query<Record<keyof Row, unknown>>(session, sql, values);
    for (const row of rows) {
      for (const field of this.decimals) row[field] &&= BigInt(row[field] as string);
    }
    return rows as Row[];
  }

  /** Deletes the rows that `rest` would select, and gives them. It converts no decimals. */
  take(session: Session, rest: string, values: unknown[]): Promise<Row[]> {
    const key = this.fields.slice(0, this.keySize).map(columnOf);
    const sql = `delete from ${this.name} where (${key}) in (select ${key} from ${this.name} ${rest})
      returning ${this.columns}`;
    return query(session, sql, values);
  }

  async delete(session: Session, rows: readonly Row[]): Promise<void> {
    if (rows.length === 0) return;
    const key = this.fields.slice(0, this.keySize);
    await query(
      session,
      `delete from ${this.name}
       where ${this.keyIn(session)}`,
      [JSON.stringify(rows.map((row) => key.map((field) => row[field])))],
    );
  }

  /** For rows that exist, and that all have the same values at these positions. */
  async patch(session: Session, rows: readonly unknown[][], changed: Set<number>): Promise<void> {
    const first = rows[0] as unknown[];
    const positions = [...changed];
    const columns = positions.map((i) => `${this.names[i]} = ?`);
    await query(
      session,
      `update ${this.name} set ${columns.join()}
       where ${this.keyIn(session)}`,
      [
        ...positions.map((i) => bindable(first[i])),
        JSON.stringify(rows.map((row) => row.slice(0, this.keySize))),
      ],
    );
  }

  /**
   * Inserts or replaces rows, given as `values` gives them. With `changed`, it writes only the
   * fields at those positions: for rows that exist, in a table whose other columns have defaults.
   */
  async write(session: Session, rows: readonly unknown[][], changed?: Set<number>): Promise<void> {
    if (rows.length === 0) return;
    const { name, names, keySize } = this;
    const positions = this.everyField.filter((i) => !changed || i < keySize || changed.has(i));
    const updates = positions.slice(keySize).map((i) => {
      const column = names[i];
      return this.fields[i] === this.writeOnly
        ? `${column} = coalesce(excluded.${column}, ${name}.${column})`
        : `${column} = excluded.${column}`;
    });
    const start = `insert into ${name} (${positions.map((i) => names[i])})`;
    const end = `on conflict (${names.slice(0, keySize)}) do update set ${updates}`;
    for (let at = 0; at < rows.length; ) {
      const { sql, parameters, count } = ROW_SOURCES[session.dialect](rows, at, positions);
      await query(session, `${start} ${sql} ${end}`, parameters);
      at += count;
    }
  }
}

/** The difference between some rows and what the database holds. */
export class Changes<Row extends object> {
  private readonly gone: Row[] = [];
  private readonly rows: Row[] = [];
  private readonly values: unknown[][] = [];
  /** The positions that differ in any row that the database has. */
  private readonly changed = new Set<number>();
  private someAreNew = false;

  constructor(private readonly table: Table<Row>) {}

  /** Says whether any row differs, and takes `saved` forward. */
  compare<R extends Row>(rows: readonly R[], saved: Map<R, unknown[]>): boolean {
    const before = this.rows.length;
    for (const row of rows) {
      let values = saved.get(row);
      if (values && !this.table.refresh(row, values, this.changed)) continue;
      if (!values) {
        this.someAreNew = true;
        values = this.table.values(row);
        saved.set(row, values);
      }
      this.rows.push(row);
      this.values.push(values);
    }
    if (saved.size === rows.length) return this.rows.length > before;
    const present = new Set(rows);
    for (const row of saved.keys()) {
      if (present.has(row)) continue;
      this.gone.push(row);
      saved.delete(row);
    }
    return true;
  }

  /** As when a round anchors its batches, or the archive takes them. */
  private areAlike(): boolean {
    const [first, second] = this.values;
    if (this.someAreNew || !first || !second) return false;
    return [...this.changed].every((i) => this.values.every((values) => values[i] === first[i]));
  }

  async apply(session: Session): Promise<void> {
    if (this.gone.length > 0) await this.table.delete(session, this.gone);
    if (this.areAlike()) await this.table.patch(session, this.values, this.changed);
    else if (this.rows.length > 0) await this.table.write(session, this.values);
    for (const [i, row] of this.rows.entries())
      this.table.release(row, this.values[i] as unknown[]);
  }
}
