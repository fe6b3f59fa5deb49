import { toHex } from "../../../relay/src/protocol/bytes.js";
import { COMMITTED_TOPIC } from "../../../relay/src/protocol/commitment.js";
import { decodeTransaction, type Transaction } from "../../../relay/src/protocol/transaction.js";
import type { Random } from "./random.js";
import { AGGREGATORS, CALL_GAS, COMMIT_GAS, NOTARY, RICH, USUAL_BASE_FEE } from "./terms.js";

const BLOCK_GAS_LIMIT = 30_000_000n;

export interface Mined {
  tx: Transaction;
  succeeded: boolean;
  gasUsed: bigint;
  price: bigint;
  logs: { address: string; topics: string[]; data: string }[];
}

export interface Block {
  number: number;
  hash: string;
  parentHash: string;
  baseFee: bigint;
  time: number;
  mined: Mined[];
  /** The device's account, after this block. The aggregators are always as rich as it is. */
  nonce: number;
  balance: bigint;
  /** How many transactions each aggregator has sent. */
  rounds: Record<string, number>;
}

export const isRound = ({ from }: Transaction) => AGGREGATORS.includes(from!);

export const countOf = ({ rounds, nonce }: Block, address: string) => rounds[address] ?? nonce;

/** A place in the pool. */
const placeOf = (from: string | undefined, nonce: number | bigint) =>
  `${AGGREGATORS.indexOf(from!)}/${nonce}`;

const least = (...values: bigint[]) => values.reduce((a, b) => (a - b < 0n ? a : b));

export const gasNeeded = (to: string | undefined) => BigInt(to === NOTARY ? COMMIT_GAS : CALL_GAS);

/** A chain with a device and two aggregators, and a pool with geth's rules and words. */
export class Chain {
  readonly blocks: Block[];
  /** Those that were reorganised away too, which a node still serves. */
  readonly byHash = new Map<string, Block>();
  readonly pool = new Map<string, Transaction>();
  /** Whatever was ever signed and overheard. Anyone can get it mined, at any time. */
  readonly overheard = new Map<string, Transaction>();
  finalNumber = 0;
  baseFee = USUAL_BASE_FEE;
  /** How many of the next transactions revert. */
  reverts = 0;
  /** The next block sets the balance to this. */
  nextBalance: bigint | undefined;

  constructor(
    private readonly random: Random,
    private readonly now: () => number,
  ) {
    const hash = toHex(Buffer.alloc(32));
    const genesis = { number: 0, hash, parentHash: hash, baseFee: this.baseFee, mined: [] };
    const rounds = Object.fromEntries(AGGREGATORS.map((address) => [address, 0]));
    this.blocks = [{ ...genesis, time: now(), nonce: 0, balance: RICH, rounds }];
    this.byHash.set(hash, this.head);
  }

  get head() {
    return this.blocks.at(-1)!;
  }

  overhear(raw: Buffer) {
    const key = raw.toString("latin1");
    const tx = this.overheard.get(key) ?? decodeTransaction(Buffer.from(raw));
    this.overheard.set(key, tx);
    return tx;
  }

  /** Gives the reason for a refusal. */
  submit(raw: Buffer) {
    const tx = this.overhear(raw);
    const rival = this.pool.get(placeOf(tx.from, tx.nonce));
    if (rival?.hash === tx.hash) return "already known";
    if (tx.gas > BLOCK_GAS_LIMIT) return "exceeds block gas limit";
    if (tx.gas < COMMIT_GAS) return "intrinsic gas too low";
    if (tx.nonce < countOf(this.head, tx.from!)) return "nonce too low";
    if (tx.gas * tx.fee > this.head.balance) return "insufficient funds for gas * price + value";
    const outbids = (bid: bigint, old: bigint) => bid > old && bid >= (old * 110n) / 100n;
    if (rival && !(outbids(tx.fee, rival.fee) && outbids(tx.tip, rival.tip))) {
      return "replacement transaction underpriced";
    }
    this.pool.set(placeOf(tx.from, tx.nonce), tx);
    return undefined;
  }

  private execute(tx: Transaction): Mined {
    const needed = gasNeeded(tx.to);
    const succeeded = tx.gas >= needed && this.reverts === 0;
    this.reverts = Math.max(0, this.reverts - 1);
    const topics = [COMMITTED_TOPIC, `0x${tx.from!.slice(2).padStart(64, "0")}`];
    const event = { address: NOTARY, topics, data: toHex(tx.data.subarray(4)) };
    return {
      tx,
      succeeded,
      gasUsed: least(tx.gas, needed),
      price: least(this.baseFee + tx.tip, tx.fee),
      logs: succeeded && tx.to === NOTARY ? [event] : [],
    };
  }

  /** A rogue miner takes any version that it has overheard, in place of the pool's. */
  mine(most = Infinity, rogue = false) {
    const { head } = this;
    let balance = this.nextBalance ?? head.balance;
    const mined: Mined[] = [];
    const take = (from: string | undefined, first: number) => {
      for (let nonce = first; ; nonce++) {
        const place = placeOf(from, nonce);
        const tx = rogue
          ? this.random.pick(
              [...this.overheard.values()].filter((tx) => placeOf(tx.from, tx.nonce) === place),
            )
          : this.pool.get(place);
        const valid =
          tx && nonce - first < most && tx.gas >= COMMIT_GAS && tx.gas <= BLOCK_GAS_LIMIT;
        if (!valid || tx.fee < this.baseFee || tx.gas * tx.fee > balance) return nonce;
        const result = this.execute(tx);
        if (!from) balance -= result.gasUsed * result.price;
        mined.push(result);
        this.pool.delete(place);
      }
    };
    const nonce = take(undefined, head.nonce);
    const rounds = Object.fromEntries(
      AGGREGATORS.map((from) => [from, take(from, head.rounds[from]!)]),
    );
    this.nextBalance = undefined;
    const hash = `0x${this.byHash.size.toString(16).padStart(64, "0")}`;
    const block = { number: head.number + 1, hash, parentHash: head.hash, mined, nonce, balance };
    this.blocks.push({ ...block, rounds, baseFee: this.baseFee, time: this.now() });
    this.byHash.set(hash, this.head);
  }

  /** Neither geth nor anvil puts the dropped transactions back in its pool. */
  reorganise() {
    const depth = this.random.between(0, this.head.number - this.finalNumber);
    this.blocks.length -= depth;
    const rogue = this.random.chance(0.3);
    for (let left = depth + this.random.between(0, 1); left > 0; left--) this.mine(1, rogue);
  }

  finalise(lag: number) {
    this.finalNumber = Math.max(this.finalNumber, this.head.number - lag);
  }
}
