// The chain as the relay has followed it, and the lease, which shares its row.

import { UserError } from "../common/errors.js";
import { aggregatorOf, ChainState, contractOf } from "../domain/context.js";
import type { Hex } from "../protocol/bytes.js";
import { addOwnAccount } from "./accounts.js";
import { column, insert, inTransaction, query, type Session } from "./session.js";
import { Table } from "./table.js";

/** A block that the relay has learned something from. It is kept until it is final or dropped. */
export type Block = { number: number; hash: Hex };

const CHAIN = new Table("chain", { ...new ChainState(), contracts: "", aggregators: "" }, 1);
const BLOCKS = new Table<Block>("blocks", { number: 0, hash: "" }, 1);

/** Undefined if no relay has run on this database. */
export async function findChain(session: Session): Promise<ChainState | undefined> {
  const [row] = await CHAIN.read(session, [[1]]);
  if (!row) return undefined;
  return { ...row, contracts: JSON.parse(row.contracts), aggregators: JSON.parse(row.aggregators) };
}

export async function readChain(session: Session): Promise<ChainState> {
  const chain = await findChain(session);
  if (!chain) throw new Error("the database has lost its chain row");
  return chain;
}

/** Only for a row that was read under its lock. */
export function writeChain(session: Session, chain: ChainState): Promise<void> {
  const [contracts, aggregators] = [
    JSON.stringify(chain.contracts),
    JSON.stringify(chain.aggregators),
  ];
  const row = { ...chain, contracts, aggregators };
  return CHAIN.write(session, [CHAIN.values(row)]);
}

/**
 * Ties a database to its chain. Contracts are only ever added: to forget one would be to overlook
 * its events, and so to have batches committed twice.
 */
export function joinChain(
  store: Session,
  chainId: bigint,
  relay: Hex,
  contracts: readonly Hex[],
  formerRelay: Hex | null = null,
) {
  return inTransaction(store, async (session) => {
    const row = { id: 1, chainId: `${chainId}`, relay, formerRelay, contracts: "[]" };
    const rows = [{ ...row, baseFee: "0", tip: "0", l1Fee: "0" }];
    const keys = "relay = excluded.relay, former_relay = excluded.former_relay";
    await insert(session, "chain", rows, `on conflict (id) do update set ${keys}`);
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

/** Like contracts, aggregators are only ever added. */
export function addAggregators(store: Session, addresses: readonly Hex[]): Promise<void> {
  return inTransaction(store, async (session) => {
    await query(session, "update chain set id = 1");
    const chain = await readChain(session);
    for (const address of addresses) {
      if (!aggregatorOf(chain, address)) chain.aggregators.push({ address, term: "unopened" });
      await addOwnAccount(session, address);
    }
    await writeChain(session, chain);
  });
}

export function readBlocks(session: Session): Promise<Block[]> {
  return query(session, "select number, hash from blocks order by number");
}

/** Notes that something was learned from a block. False if another block has its number. */
export async function relyOn(session: Session, block: Block): Promise<boolean> {
  const [known] = await BLOCKS.read(session, [[block.number]]);
  if (!known) await writeBlocks(session, [block]);
  return !known || known.hash === block.hash;
}

export function writeBlocks(session: Session, blocks: readonly Block[]): Promise<void> {
  const rows = blocks.map((block) => BLOCKS.values(block));
  return BLOCKS.write(session, rows);
}

export async function dropBlocksBefore(session: Session, number: number): Promise<void> {
  await query(session, "delete from blocks where number < ?", [number]);
}

/** Forgets the blocks after this one, and the anchors in them. Lock the accounts concerned first. */
export async function dropBlocksAfter(session: Session, ancestor: number): Promise<void> {
  const unanchor = `update batches set block_number = null, contract = null, tx_hash = null,
    gas_used = null, paid = null where archived = 0 and block_number > ?`;
  await query(session, unanchor, [ancestor]);
  await query(session, "delete from blocks where number > ?", [ancestor]);
}

/** The new epoch, or undefined if the lease now lasts past `lapsed`. */
export async function takeLease(session: Session, name: string, lapsed: number, until: number) {
  const sql = `update chain set driver = ?, lease_epoch = lease_epoch + 1, lease_until = ?
    where lease_until <= ? returning lease_epoch`;
  return (await column<number>(session, sql, [name, until, lapsed]))[0];
}

/** Locks the row for the rest of the transaction. False if the lease has passed to another. */
export async function extendLease(session: Session, epoch: number, until: number) {
  const sql = "update chain set lease_until = ? where lease_epoch = ? returning id";
  return (await query(session, sql, [until, epoch])).length > 0;
}
