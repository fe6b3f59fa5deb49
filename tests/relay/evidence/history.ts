// A device's past, with times of our choosing: committed on a real chain, and in a relay's database.
import { join } from "node:path";
import { hexlify, randomBytes } from "ethers";
import { toHex } from "../../../relay/src/protocol/bytes.js";
import { encodeCommitCall } from "../../../relay/src/protocol/commitment.js";
import type { HashId } from "../../../relay/src/protocol/hashes.js";
import { signingKey } from "../../../relay/src/protocol/keys.js";
import { encodeLeaf, isReading, LeafKind, packLeaves } from "../../../relay/src/protocol/leaves.js";
import { merkleRoot } from "../../../relay/src/protocol/merkle.js";
import { encodeRlp } from "../../../relay/src/protocol/rlp.js";
import { signTransaction } from "../../../relay/src/protocol/transaction.js";
import { enrol } from "../../../relay/src/store/enrolment.js";
import { openStore, type Store } from "../../../relay/src/store/store.js";
import { writeConfig } from "../support/site.js";
import { type Chain, startChain } from "../support/stack.js";
import { scratchFolder } from "../support/waiting.js";

export const MINUTE = 60_000;
/** When the chain began, and so the earliest time that its blocks can vouch for. */
export const EPOCH = Date.parse("2025-01-01T00:00:00Z");

export const leaf = (kind: number, timeMs: number, payload: Uint8Array | string = "") =>
  encodeLeaf({ kind, timeMs, unixTime: timeMs >= EPOCH, payload: Buffer.from(payload) });

export const reading = (timeMs: number, payload: Uint8Array | string) =>
  leaf(LeafKind.reading, timeMs, payload);

export interface World extends Chain {
  store: Store;
  config: string;
  /** What a verifier passes on the command line. */
  trust: string[];
  stop(): Promise<void>;
}

export async function startWorld(...anvilArgs: string[]): Promise<World> {
  const chain = await startChain("Notary", ["--timestamp", `${EPOCH / 1000}`, ...anvilArgs]);
  const { anvil, chainId, contract } = chain;
  await anvil.provider.send("evm_setNextBlockTimestamp", [Math.floor(Date.now() / 1000)]);
  const database = join(scratchFolder(), "etch.db");
  const store = await openStore(database);
  await store.db
    .insertInto("chain")
    .values({
      ...{
        id: 1,
        chain_id: `${chainId}`,
        relay: contract,
        contracts: JSON.stringify([{ address: contract }]),
      },
      ...{
        head_block: 0,
        final_block: 0,
        transaction_type: 2,
        base_fee: "0",
        tip: "0",
        l1_fee: "0",
      },
      ...{ seen_at: Date.now(), lease_epoch: 0, lease_until: 0 },
    })
    .execute();
  return {
    ...chain,
    store,
    config: writeConfig({ database, chain: { id: anvil.chainId, rpc: [anvil.url], contract } }),
    trust: ["--rpc", anvil.url, "--chain", `${chainId}`, "--contract", contract],
    stop: () => store.close().then(anvil.stop),
  };
}

export class History {
  private readonly key = signingKey(randomBytes(32));
  readonly address = this.key.address;
  stream = hexlify(randomBytes(8));
  next = 0;
  private nonce = 0;

  constructor(
    private readonly world: World,
    private readonly hashId: HashId = 1,
  ) {}

  /** The leaves with which a device starts: a boot, and its clock set at this time. */
  async boot(timeMs: number, early: Buffer[] = []): Promise<Buffer[]> {
    const { hash } = await this.world.anvil.provider.send("eth_getBlockByNumber", ["0x0", false]);
    return [
      leaf(LeafKind.boot, 0),
      ...early,
      leaf(LeafKind.clock, timeMs, encodeRlp([5000, 0, hash])),
    ];
  }

  /** Commits leaves in batches of 256. Unless `stored` is false, the relay has them too. */
  async commit(leaves: Buffer[], { stored = true, size = 256 } = {}): Promise<void> {
    const { anvil, chainId, contract, store, fund } = this.world;
    const { address: device, hashId, stream } = this;
    if (this.nonce === 0) await Promise.all([fund(device), enrol(store, [{ address: device }])]);
    for (let at = 0; at < leaves.length; at += size) {
      const batch = leaves.slice(at, at + size);
      const [first, count, root] = [this.next, batch.length, toHex(merkleRoot(hashId, batch))];
      this.next += count;
      const data = encodeCommitCall({ hashId, stream, first, count, root });
      const fields = {
        chainId,
        nonce: BigInt(this.nonce++),
        tip: 1n,
        fee: 10n ** 10n,
        gas: 60_000n,
        to: contract,
        value: 0n,
        data,
      };
      const raw = signTransaction(this.key, { type: 2, ...fields });
      const receipt = await anvil.provider.send("eth_sendRawTransactionSync", [toHex(raw)]);
      if (!stored) continue;
      await store.db
        .updateTable("chain")
        .set({ final_block: Number(receipt.blockNumber) })
        .execute();
      await store.db
        .insertInto("batches")
        .values({
          ...{
            device,
            stream,
            first_index: first,
            variant: 0,
            leaf_count: count,
            hash_id: hashId,
            root,
            contract,
          },
          ...{
            stored_at: Date.now(),
            readings: batch.filter(isReading).length,
            size: 0,
            archived: 0,
          },
          ...{
            block_number: Number(receipt.blockNumber),
            tx_hash: receipt.transactionHash,
            leaves: packLeaves(batch),
          },
        })
        .execute();
    }
  }
}
