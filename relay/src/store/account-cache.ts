import { randomInt } from "node:crypto";
import type { Device } from "../domain/device/device.js";
import type { Hex } from "../protocol/bytes.js";
import { inTransaction, query, type Session } from "./session.js";
import type { Store } from "./store.js";
import { type CacheEntry, saveEntries, UnitOfWork } from "./unit-of-work.js";

/** Roughly, in bytes. */
const CACHE_SIZE = 64 << 20;
const ROW_SIZE = 1000;

function sizeOf({ sender: { attempts }, batches, pieces }: Device): number {
  let size = (1 + attempts.length + batches.length + pieces.length) * ROW_SIZE;
  for (const { raw } of attempts) size += raw?.length ?? 0;
  return size;
}

/** Changes with any write, by this connection or another. PostgreSQL has no such thing. */
async function writeMark(session: Session): Promise<string | undefined> {
  if (session.dialect !== "sqlite") return undefined;
  const sql = "select total_changes() || '/' || data_version as mark from pragma_data_version";
  return (await query<{ mark: string }>(session, sql))[0]?.mark;
}

/**
 * Runs transactions over accounts. The database is the truth: a cached account is used only if its
 * revision is known, under the lock, to be the one in the database.
 */
export class AccountCache {
  /** Oldest first, which is the order of eviction. */
  private readonly cache = new Map<Hex, CacheEntry>();
  private cacheSize = 0;
  /** Relays start far apart, so that no two ever write the same revision. */
  private revision = randomInt(2 ** 48 - 1);
  /** A generation lasts while nobody else writes, and within it no revision need be read again. */
  private generation = 0;
  private mark: string | undefined;

  constructor(private readonly store: Store) {}

  private evict(address: Hex): void {
    this.cacheSize -= this.cache.get(address)?.size ?? 0;
    this.cache.delete(address);
  }

  private keep(address: Hex, entry: CacheEntry): void {
    if (this.cache.get(address) !== entry) {
      this.evict(address);
      this.cache.set(address, entry);
      entry.size = 0;
    }
    const size = sizeOf(entry.device);
    this.cacheSize += size - entry.size;
    entry.size = size;
  }

  /** Resolves once every change is durable. */
  async transact<T>(change: (work: UnitOfWork) => Promise<T>): Promise<T> {
    const entries = new Map<Hex, CacheEntry>();
    const result = await inTransaction(this.store, async (session) => {
      const before = await writeMark(session);
      if (before === undefined || before !== this.mark) this.generation++;
      const result = await change(new UnitOfWork(session, entries, this.cache, this.generation));
      await saveEntries(session, entries.values(), ++this.revision);
      this.mark = await writeMark(session);
      for (const [address, entry] of entries) this.keep(address, entry);
      return result;
    });
    for (const entry of entries.values()) entry.busy = false;
    if (this.cacheSize > CACHE_SIZE) {
      for (const address of this.cache.keys()) {
        this.evict(address);
        if (this.cacheSize <= CACHE_SIZE) break;
      }
    }
    return result;
  }
}
