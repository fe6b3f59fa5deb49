import type { Session } from "./session.js";
import type { Table } from "./table.js";

/** The difference between some rows and what the database holds. */
export class Changes<Row extends object> {
  private readonly gone: Row[] = [];
  private readonly rows: Row[] = [];
  private readonly values: unknown[][] = [];

  constructor(private readonly table: Table<Row>) {}

  /** Says whether any row differs, and takes `saved` forward. */
  compare<R extends Row>(rows: readonly R[], saved: Map<R, unknown[]>): boolean {
    const before = this.rows.length;
    for (const row of rows) {
      let values = saved.get(row);
      if (values && !this.table.refresh(row, values)) continue;
      if (!values) {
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

  async apply(session: Session): Promise<void> {
    if (this.gone.length > 0) await this.table.delete(session, this.gone);
    if (this.rows.length > 0) await this.table.write(session, this.values);
    for (const [i, row] of this.rows.entries())
      this.table.release(row, this.values[i] as unknown[]);
  }
}
