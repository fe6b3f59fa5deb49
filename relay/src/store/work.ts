import {
  type Account,
  type BatchPlace,
  type Piece,
  placeKey,
  variantsAt,
} from "../domain/account.js";
import type { Hex } from "../protocol/bytes.js";
import { ACCOUNTS, BATCHES, PIECES, VERSIONS } from "./account-tables.js";
import type { Session } from "./store.js";
import { eachItem, query, type Table } from "./table.js";

/** Its position among an account's fields. */
const REVISION = 1;

/** An account, and what the database holds for each of its rows. */
export interface Entry {
  account: Account;
  saved: unknown[];
  versions: Map<Account["versions"][number], unknown[]>;
  batches: Map<Account["batches"][number], unknown[]>;
  pieces: Map<Piece, unknown[]>;
  size: number;
  /** Set until its transaction commits. If that fails, it is never used again. */
  busy: boolean;
  /** The era in which its revision was last read. */
  era: number;
}

interface LockedRow {
  address: Hex;
  revision: number;
  enrolled: number;
  owner: Hex | null;
  latestPolicy: number | null;
}

/** The difference between some rows and what the database holds. */
class Changes<Row extends object> {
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

/** One database transaction over some accounts. Change them freely: it writes what differs. */
export class Work {
  readonly entries = new Map<Hex, Entry>();

  constructor(
    readonly session: Session,
    private readonly cache: ReadonlyMap<Hex, Entry>,
    private readonly era: number,
  ) {}

  /** Call it once: taking every lock together, in one order, rules out deadlock. */
  async lock(addresses: Iterable<Hex>): Promise<Map<Hex, Account>> {
    const accounts = new Map<Hex, Account>();
    const unsure: Hex[] = [];
    for (const address of addresses) {
      const cached = this.cache.get(address);
      if (cached?.era === this.era && !cached.busy) {
        cached.busy = true;
        this.entries.set(address, cached);
        accounts.set(address, cached.account);
      } else if (!accounts.has(address)) {
        unsure.push(address);
      }
    }
    if (unsure.length > 0) await this.lockRows(unsure, accounts);
    return accounts;
  }

  private async lockRows(addresses: Hex[], accounts: Map<Hex, Account>): Promise<void> {
    const { session } = this;
    const rows = await query<LockedRow>(
      session,
      `select a.address, a.revision, d.owner, d.policy_version as "latestPolicy",
         case when d.enrolled_at is not null and d.revoked_at is null then 1 else 0 end as enrolled
       from accounts as a left join devices as d on d.address = a.address
       where a.address in (select k.value from ${eachItem(session, "text")})
       ${session.dialect === "postgres" ? "order by a.address for update of a" : ""}`,
      [JSON.stringify(addresses)],
    );
    const stale: Hex[][] = [];
    for (const { address, revision } of rows) {
      const cached = this.cache.get(address);
      if (cached?.account.revision === revision && !cached.busy) {
        cached.busy = true;
        cached.era = this.era;
        this.entries.set(address, cached);
      } else {
        stale.push([address]);
      }
    }
    if (stale.length > 0) await this.load(stale);

    for (const row of rows) {
      const { account } = this.entry(row.address);
      account.enrolled = row.enrolled === 1;
      account.owner = row.owner;
      account.latestPolicy = row.latestPolicy ?? 0;
      accounts.set(row.address, account);
    }
  }

  private entry(address: Hex): Entry {
    return this.entries.get(address) as Entry;
  }

  private async load(addresses: Hex[][]): Promise<void> {
    for (const fields of await ACCOUNTS.read(this.session, addresses)) {
      const rest = { versions: [], batches: [], pieces: [], enrolled: false, owner: null };
      this.entries.set(fields.address, {
        account: { ...fields, ...rest, latestPolicy: 0 },
        saved: ACCOUNTS.values(fields),
        versions: new Map(),
        batches: new Map(),
        pieces: new Map(),
        size: 0,
        busy: true,
        era: this.era,
      });
    }
    for (const piece of await PIECES.read(this.session, addresses)) {
      const { account, pieces } = this.entry(piece.device);
      account.pieces.push(piece);
      pieces.set(piece, PIECES.values(piece));
    }

    const rows = await VERSIONS.read(this.session, addresses);
    const commits = rows.filter((row) => row.firstIndex !== null);
    const batches = await this.readBatches(commits.map((c) => [c.device, c.stream, c.firstIndex]));
    const keyOf = (row: (typeof rows | typeof batches)[number]) =>
      `${row.device}${placeKey(row)}/${row.variant}`;
    const byKey = new Map(batches.map((batch) => [keyOf(batch), batch]));
    for (const row of rows.sort((a, b) => a.nonce - b.nonce || a.storedAt - b.storedAt)) {
      const { account, versions } = this.entry(row.device);
      const version = { ...row, batch: byKey.get(keyOf(row)) };
      account.versions.push(version);
      versions.set(version, VERSIONS.values(version));
    }
  }

  private async readBatches(places: unknown[][]): Promise<Account["batches"]> {
    const found = await BATCHES.read(this.session, places);
    for (const batch of found) {
      const { account, batches } = this.entry(batch.device);
      account.batches.push(batch);
      batches.set(batch, BATCHES.values(batch));
    }
    return found;
  }

  /** Brings whatever batches start at these places into their accounts. */
  async recall(places: readonly (readonly [Account, BatchPlace])[]): Promise<void> {
    const missing = places.filter(([account, place]) => variantsAt(account, place).length === 0);
    await this.readBatches(missing.map(([{ address }, at]) => [address, at.stream, at.firstIndex]));
  }

  /** The bytes of some pieces of one subject, in their order. */
  async bytesOf(pieces: readonly Piece[]): Promise<Buffer[]> {
    const stored = pieces.filter((piece) => !piece.bytes);
    const [sample] = stored;
    const starts = stored.map((piece) => piece.start);
    const rows = sample
      ? await query<{ start: number; bytes: Buffer }>(
          this.session,
          `select start, bytes from pieces
           where device = ? and subject = ? and start between ? and ?`,
          [sample.device, sample.subject, Math.min(...starts), Math.max(...starts)],
        )
      : [];
    const byStart = new Map(rows.map((row) => [row.start, row.bytes]));
    return pieces.map((piece) => piece.bytes ?? (byStart.get(piece.start) as Buffer));
  }

  async save(revision: number): Promise<void> {
    const versions = new Changes(VERSIONS);
    const batches = new Changes(BATCHES);
    const pieces = new Changes(PIECES);
    const accounts: unknown[][] = [];
    const fields = new Set([REVISION]);
    for (const entry of this.entries.values()) {
      const { account, saved } = entry;
      const loose = dropEmptyBatches(account);
      let changed = ACCOUNTS.refresh(account, saved, fields);
      changed = versions.compare(account.versions, entry.versions) || changed;
      changed = batches.compare(account.batches, entry.batches) || changed;
      changed = pieces.compare(account.pieces, entry.pieces) || changed;
      if (loose) releaseBatches(entry);
      if (!changed) continue;
      saved[REVISION] = account.revision = revision;
      accounts.push(saved);
    }
    await versions.apply(this.session);
    await batches.apply(this.session);
    await pieces.apply(this.session);
    await ACCOUNTS.write(this.session, accounts, fields);
  }
}

/** Drops batches with no transaction, leaves or event. Says whether any lacks a transaction. */
function dropEmptyBatches(account: Account): boolean {
  // They mostly pair off in order, which spares the set.
  if (account.batches.every((batch, i) => account.versions[i]?.batch === batch)) return false;
  const committed = new Set(account.versions.map((version) => version.batch));
  if (account.batches.every((batch) => committed.has(batch))) return false;
  account.batches = account.batches.filter(
    (batch) => committed.has(batch) || batch.storedAt !== null || batch.blockNumber !== null,
  );
  return true;
}

/** Batches that no transaction commits any more are history: they stay in the database alone. */
function releaseBatches({ account, batches }: Entry): void {
  const inUse = new Set(account.versions.map(placeKey));
  account.batches = account.batches.filter(
    (batch) => inUse.has(placeKey(batch)) || !batches.delete(batch),
  );
}
