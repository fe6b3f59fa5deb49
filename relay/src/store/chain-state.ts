import { UserError } from "../common/errors.js";
import type { Hex } from "../protocol/bytes.js";
import { inTransaction, type Session, type Store } from "./store.js";
import { query, Table } from "./table.js";

export interface Contract {
  address: Hex;
  /** What a commit needs, or 0 before the first estimate. */
  gas: number;
  reverts: boolean;
}

/** The `chain` row. */
export interface ChainState {
  id: 1;
  chainId: bigint;
  relay: Hex;
  contracts: Contract[];
  headBlock: number;
  headHash: Hex | null;
  finalBlock: number;
  transactionType: number;
  baseFee: bigint;
  tip: bigint;
  l1Fee: bigint;
  seenAt: number;
  fault: string | null;
  driver: string | null;
  leaseEpoch: number;
  leaseUntil: number;
}

const CHAIN = new Table<Omit<ChainState, "contracts"> & { contracts: string }>("chain", 1, {
  id: "number",
  chainId: "decimal",
  relay: "text",
  contracts: "text",
  headBlock: "number",
  headHash: "text",
  finalBlock: "number",
  transactionType: "number",
  baseFee: "decimal",
  tip: "decimal",
  l1Fee: "decimal",
  seenAt: "number",
  fault: "text",
  driver: "text",
  leaseEpoch: "number",
  leaseUntil: "number",
});

export async function readChain(session: Session): Promise<ChainState> {
  const [row] = await CHAIN.read(session, [[1]]);
  if (!row) throw new Error("the database has lost its chain row");
  return { ...row, contracts: JSON.parse(row.contracts) };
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
    await query(
      session,
      `insert into chain (id, chain_id, relay, contracts, base_fee, tip, l1_fee)
       values (1, ?, ?, '[]', '0', '0', '0') on conflict (id) do update set relay = excluded.relay`,
      [`${chainId}`, relay],
    );
    const chain = await readChain(session);
    if (chain.chainId !== chainId) {
      throw new UserError(`the database belongs to chain ${chain.chainId}, not ${chainId}`);
    }
    for (const address of contracts) {
      if (chain.contracts.some((known) => known.address === address)) continue;
      chain.contracts.push({ address, gas: 0, reverts: false });
    }
    // SQLite serves one relay, so whoever holds the lease is this one's dead predecessor.
    if (store.dialect === "sqlite") chain.leaseUntil = 0;
    await writeChain(session, chain);
  });
}

/** The new epoch, or undefined if another relay holds the lease. */
export async function takeLease(store: Store, name: string, now: number, until: number) {
  const [row] = await query<{ epoch: number }>(
    store,
    `update chain set driver = ?, lease_epoch = lease_epoch + 1, lease_until = ?
     where lease_until <= ? returning lease_epoch as epoch`,
    [name, until, now],
  );
  return row?.epoch;
}

/** Locks the row for the rest of the transaction. False if the lease has passed to another. */
export async function extendLease(session: Session, epoch: number, until: number) {
  const sql = "update chain set lease_until = ? where lease_epoch = ? returning id";
  return (await query(session, sql, [until, epoch])).length > 0;
}
