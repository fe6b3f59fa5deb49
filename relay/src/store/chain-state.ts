// The chain as the relay has followed it, and the lease, which shares its row.

import { sql } from "kysely";
import { UserError } from "../common/errors.js";
import { ChainState, contractOf } from "../domain/context.js";
import type { Hex } from "../protocol/bytes.js";
import type { Schema } from "./schema.js";
import type { Session } from "./session.js";
import { dbOf, inTransaction } from "./session.js";
import type { Store } from "./store.js";
import { Table } from "./table.js";

export type Block = Schema["blocks"];

const CHAIN = new Table("chain", { ...new ChainState(), contracts: "" }, 1);
const BLOCKS = new Table<Block>("blocks", { number: 0, hash: "" }, 1);

/** Undefined if no relay has run on this database. */
export async function findChain(session: Session): Promise<ChainState | undefined> {
  const [row] = await CHAIN.read(session, [[1]]);
  return row && { ...row, contracts: JSON.parse(row.contracts) };
}

export async function readChain(session: Session): Promise<ChainState> {
  const chain = await findChain(session);
  if (!chain) throw new Error("the database has lost its chain row");
  return chain;
}

/** Only for a row that was read under its lock. */
export function writeChain(session: Session, chain: ChainState): Promise<void> {
  const row = { ...chain, contracts: JSON.stringify(chain.contracts) };
  return CHAIN.write(session, [CHAIN.values(row)]);
}

/**
 * Ties a database to its chain. Contracts are only ever added: to forget one would be to overlook
 * its events, and so to have batches committed twice.
 */
export function joinChain(store: Store, chainId: bigint, relay: Hex, contracts: readonly Hex[]) {
  return inTransaction(store, async (session) => {
    const blank = { contracts: "[]", base_fee: "0", tip: "0", l1_fee: "0" };
    await session.db
      .insertInto("chain")
      .values({ id: 1, chain_id: `${chainId}`, relay, ...blank })
      .onConflict((key) => key.column("id").doUpdateSet({ relay }))
      .execute();
    const chain = await readChain(session);
    if (chain.chainId !== chainId) {
      throw new UserError(`the database belongs to chain ${chain.chainId}, not ${chainId}`);
    }
    for (const address of contracts) {
      if (!contractOf(chain, address)) chain.contracts.push({ address, gas: 0, reverts: false });
    }
    // SQLite serves one relay, so whoever holds the lease is this one's dead predecessor.
    if (store.dialect === "sqlite") chain.leaseUntil = 0;
    await writeChain(session, chain);
  });
}

export function readBlocks(session: Session, numbers: number[]): Promise<Block[]> {
  return BLOCKS.read(
    session,
    numbers.map((number) => [number]),
  );
}

export function writeBlocks(session: Session, blocks: readonly Block[]): Promise<void> {
  const rows = blocks.map((block) => BLOCKS.values(block));
  return BLOCKS.write(session, rows);
}

export async function dropBlocksBefore(session: Session, number: number): Promise<void> {
  await sql`delete from blocks where number < ${number}`.execute(dbOf(session));
}

/** The new epoch, or undefined if another relay holds the lease. */
export async function takeLease(session: Session, name: string, now: number, until: number) {
  const { rows } = await sql<{ epoch: number }>`
    update chain set driver = ${name}, lease_epoch = lease_epoch + 1, lease_until = ${until}
    where lease_until <= ${now} returning lease_epoch as epoch`.execute(dbOf(session));
  return rows[0]?.epoch;
}

/** Locks the row for the rest of the transaction. False if the lease has passed to another. */
export async function extendLease(session: Session, epoch: number, until: number) {
  const extend = sql`update chain set lease_until = ${until} where lease_epoch = ${epoch} returning id`;
  return (await extend.execute(dbOf(session))).rows.length > 0;
}
