import type { Account } from "../domain/account.js";
import { Batch, type BatchPlace, placeKey, variantsAt } from "../domain/batch/batch.js";
import { dropEmptyBatches, placesUnderWay } from "../domain/device/commits.js";
import { Device, DeviceRecord } from "../domain/device/device.js";
import { MAX_SIGNED_BATCHES } from "../domain/device/limiter.js";
import { Piece } from "../domain/device/pieces.js";
import { Attempt, AttemptRecord, Sender, SenderRecord } from "../domain/sender/sender.js";
import type { Hex } from "../protocol/bytes.js";
import { MAX_BATCH_LEAVES } from "../protocol/leaves.js";
import { Fields } from "./fields.js";
import { query, type Session } from "./session.js";
import { Changes, eachItem, Table } from "./table.js";

/** `revision` changes with each write to an account or its rows, so that a cache can be checked. */
const BLANK_ACCOUNT = { ...new SenderRecord(), ...new DeviceRecord(), revision: 0 };
const ACCOUNTS = new Table("accounts", BLANK_ACCOUNT, 1);
const ATTEMPTS = new Table("transactions", new AttemptRecord(), 3);
export const BATCHES = new Table("batches", new Batch(), 4, {
  decimals: ["paid"],
  writeOnly: "leaves",
});
const PIECES = new Table("pieces", new Piece(), 3, { writeOnly: "bytes" });

/** An account's row has the sender's fields, then the device's, and then the revision. */
const SENDER = new Fields(new SenderRecord());
const DEVICE = new Fields(new DeviceRecord(), SENDER.end);
const REVISION = DEVICE.end;

/** An account in memory, and what the database holds for each of its rows. */
export interface CacheEntry {
  account: Account;
  /** The row's device columns. `account` shows them only if the address is enrolled. */
  device: Device;
  saved: unknown[];
  attempts: Map<Attempt, unknown[]>;
  batches: Map<Batch, unknown[]>;
  pieces: Map<Piece, unknown[]>;
  size: number;
  /** Set until its transaction commits. If that fails, it is never used again. */
  busy: boolean;
  /** The cache's generation when its revision was last read. */
  generation: number;
}

interface LockedRow {
  address: Hex;
  revision: number;
  /** Null also if it was told to retire after it was revoked, so that it can return its balance. */
  revokedAt: number | null;
  owner: Hex | null;
  /** Null if the address has no enrolment. */
  latestPolicy: number | null;
}

/** One database transaction over some accounts. Change them freely: it writes what differs. */
export class UnitOfWork {
  constructor(
    readonly session: Session,
    private readonly entries: Map<Hex, CacheEntry>,
    private readonly cache: ReadonlyMap<Hex, CacheEntry>,
    private readonly generation: number,
  ) {}

  /** Call it once: taking every lock together, in one order, rules out deadlock. */
  async lock(addresses: Iterable<Hex>): Promise<Map<Hex, Account>> {
    const accounts = new Map<Hex, Account>();
    const unsure: Hex[] = [];
    for (const address of addresses) {
      const cached = this.cache.get(address);
      if (cached?.generation === this.generation && !cached.busy) {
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
         case when d.retired_at > d.revoked_at then null else d.revoked_at end as "revokedAt"
       from accounts as a left join devices as d on d.address = a.address
       where a.address in (select k.value from ${eachItem(session, "text")})
       ${session.dialect === "postgres" ? "order by a.address for update of a" : ""}`,
      [JSON.stringify(addresses)],
    );
    const stale: Hex[][] = [];
    for (const { address, revision } of rows) {
      const cached = this.cache.get(address);
      if (cached?.saved[REVISION] === revision && !cached.busy) {
        cached.busy = true;
        cached.generation = this.generation;
        this.entries.set(address, cached);
      } else {
        stale.push([address]);
      }
    }
    if (stale.length > 0) await this.load(stale);

    for (const { address, revokedAt, owner, latestPolicy } of rows) {
      const entry = this.entry(address);
      const { device } = entry;
      if (latestPolicy !== null) {
        device.enrolled = revokedAt === null;
        device.owner = owner;
        device.latestPolicy = latestPolicy;
        device.sender.remote = device;
        if (!entry.account.device) entry.account = { sender: device.sender, device };
      }
      accounts.set(address, entry.account);
    }
  }

  private entry(address: Hex): CacheEntry {
    return this.entries.get(address) as CacheEntry;
  }

  private async load(addresses: Hex[][]): Promise<void> {
    for (const row of await ACCOUNTS.read(this.session, addresses)) {
      const sender = SENDER.copy(row, new Sender<Batch>());
      this.entries.set(row.address, {
        account: { sender, device: undefined },
        device: DEVICE.copy(row, new Device(sender)),
        saved: ACCOUNTS.values(row),
        attempts: new Map(),
        batches: new Map(),
        pieces: new Map(),
        size: 0,
        busy: true,
        generation: this.generation,
      });
    }
    for (const piece of await PIECES.read(this.session, addresses)) {
      const { device, pieces } = this.entry(piece.device);
      device.pieces.push(piece);
      pieces.set(piece, PIECES.values(piece));
    }

    const rows = await ATTEMPTS.read(this.session, addresses);
    const commits = rows.filter((row) => row.payloadIndex !== null);
    const batches = await this.readBatches(
      commits.map((c) => [c.sender, c.stream, c.payloadIndex]),
    );
    const byKey = new Map(batches.map((b) => [`${b.device}${placeKey(b)}/${b.variant}`, b]));
    for (const row of rows.sort((a, b) => a.nonce - b.nonce || a.storedAt - b.storedAt)) {
      const { device, attempts } = this.entry(row.sender);
      const attempt = ATTEMPTS.copy(row, new Attempt<Batch>());
      attempt.payload = byKey.get(
        `${row.sender}${row.stream}${row.payloadIndex}/${row.payloadVariant}`,
      );
      device.sender.attempts.push(attempt);
      attempts.set(attempt, ATTEMPTS.values(attempt));
    }
    const devices = addresses.map(([address]) => this.entry(address as Hex).device);
    await this.loadUnfreed(
      devices.flatMap((d) =>
        d.stream ? [[d.sender.address, d.stream, d.journalFirst] as const] : [],
      ),
    );
  }

  /**
   * Brings in the batches that are anchored or signed for an aggregator, with their variants, from
   * the one that holds an index of a stream on. Their devices must be locked.
   */
  async loadUnfreed(starts: readonly (readonly [Hex, Hex, number])[]): Promise<void> {
    if (starts.length === 0) return;
    const inStream = (table: string) =>
      `${table}.device = k.value->>0 and ${table}.stream = k.value->>1`;
    const index = "cast(k.value->>2 as bigint)";
    const isAnchored = (table: string) =>
      `${table}.block_number is not null and ${table}.stored_at is not null`;
    const where = `where (device, stream, first_index) in (select b.device, b.stream, b.first_index
      from ${eachItem(this.session, "tuple")} cross join batches as b
      where ${inStream("b")} and (b.aggregator is not null or ${isAnchored("b")})
      and b.first_index + b.leaf_count > ${index} and b.first_index >= coalesce((
        select a.first_index from batches as a
        where ${inStream("a")} and ${isAnchored("a")}
          and a.first_index between ${index} - ${MAX_BATCH_LEAVES} and ${index}
        order by a.first_index desc limit 1), ${index})
      and b.first_index <= coalesce((
        select c.first_index from batches as c where ${inStream("c")} and c.first_index >= ${index}
        order by c.first_index limit 1 offset ${MAX_SIGNED_BATCHES}), ${Number.MAX_SAFE_INTEGER}))`;
    const values = [JSON.stringify(starts)];
    const rows = await BATCHES.select(this.session, where, values, BATCHES.readable);
    this.adopt(
      rows.filter((row) => variantsAt(this.entry(row.device).device.batches, row).length === 0),
    );
  }

  private async readBatches(places: unknown[][]): Promise<Batch[]> {
    return this.adopt(await BATCHES.read(this.session, places));
  }

  private adopt(rows: Batch[]): Batch[] {
    return rows.map((row) => {
      const { device, batches } = this.entry(row.device);
      const batch = BATCHES.copy(row, new Batch());
      device.batches.push(batch);
      batches.set(batch, BATCHES.values(batch));
      return batch;
    });
  }

  /** Brings whatever batches start at these places into their devices, which must be locked. */
  async loadBatches(places: readonly (readonly [Device, BatchPlace])[]): Promise<void> {
    const missing = places.filter(([{ batches }, at]) => variantsAt(batches, at).length === 0);
    await this.readBatches(
      missing.map(([{ sender }, at]) => [sender.address, at.stream, at.firstIndex]),
    );
  }

  /** The bytes of some pieces of one subject, in their order. */
  async bytesOf(pieces: readonly Piece[]): Promise<Buffer[]> {
    const stored = pieces.filter((piece) => !piece.bytes);
    if (!stored[0]) return pieces.map((piece) => piece.bytes as Buffer);
    const starts = stored.map((piece) => piece.start);
    const range = [stored[0].device, stored[0].subject, Math.min(...starts), Math.max(...starts)];
    const where = "where device = ? and subject = ? and start between ? and ?";
    const rows = await PIECES.select(this.session, where, range);
    const byStart = new Map(rows.map((row) => [row.start, row.bytes]));
    return pieces.map((piece) => piece.bytes ?? (byStart.get(piece.start) as Buffer));
  }
}

/** Writes what differs from the database, and gives each account that changed this revision. */
export async function saveEntries(
  session: Session,
  entries: Iterable<CacheEntry>,
  revision: number,
) {
  const attempts = new Changes(ATTEMPTS);
  const batches = new Changes(BATCHES);
  const pieces = new Changes(PIECES);
  const accounts: unknown[][] = [];
  const fields = new Set([REVISION]);
  for (const entry of entries) {
    const { device, saved } = entry;
    const { sender } = device;
    const someUncommitted = dropEmptyBatches(device);
    let changed = SENDER.refresh(sender, saved, fields);
    changed = DEVICE.refresh(device, saved, fields) || changed;
    changed = attempts.compare(sender.attempts, entry.attempts) || changed;
    changed = batches.compare(device.batches, entry.batches) || changed;
    changed = pieces.compare(device.pieces, entry.pieces) || changed;
    if (someUncommitted) {
      // A batch that is no longer under way leaves memory, and stays in the database.
      const underWay = placesUnderWay(device);
      device.batches = device.batches.filter(
        (batch) => underWay.has(placeKey(batch)) || !entry.batches.delete(batch),
      );
    }
    if (!changed) continue;
    saved[REVISION] = revision;
    accounts.push(saved);
  }
  await attempts.apply(session);
  await batches.apply(session);
  await pieces.apply(session);
  await ACCOUNTS.write(session, accounts, fields);
}
