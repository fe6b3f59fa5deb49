import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../common/errors.js";
import { type Hex, NO_BYTES } from "../protocol/bytes.js";
import { keccak256Hex } from "../protocol/hashes.js";
import type { SigningKey } from "../protocol/keys.js";
import {
  signTransaction,
  type TransactionFields,
  TransactionType,
} from "../protocol/transaction.js";
import { amountOf, numberOf, type Receipt } from "./answers.js";
import { type ChainNode, estimateCall } from "./node.js";
import { classifySubmission, isPassing, minimumTip } from "./node-messages.js";
import type { RpcFailure } from "./rpc.js";

export interface UnsignedTransaction extends TransactionFields {
  chainId: bigint;
  /** The function that it calls, as in `transfer(address,uint256)`, for a signer to show. */
  method?: string;
}

/** Holds a key, here or in another program, and returns signed transactions ready to send. */
export interface Signer {
  readonly address: Hex;
  signTransaction(tx: UnsignedTransaction): Promise<Buffer>;
}

/** The account from which a command sends, and the node through which it does. */
export interface Payer {
  node: ChainNode;
  chainId: bigint;
  signer: Signer;
  /** Is given each hash before a node is, so that no failure after that can lose it. */
  onSend?(hash: Hex): void;
}

const PATIENCE_MS = 10 * 60_000;
const RESEND_MS = 15_000;
const LAG_BLOCKS = 32;
const MAX_TIP_RISES = 4;
/** For a node that suggests none. */
const DEFAULT_TIP = 10n ** 9n;

export const localSigner = (key: SigningKey): Signer => ({
  address: key.address,
  signTransaction: async (tx) => signTransaction(key, tx),
});

export const signerOf = (key: SigningKey | Signer): Signer =>
  "sign" in key ? localSigner(key) : key;

async function currentFees(node: ChainNode) {
  const { baseFee } = await node.header("latest");
  if (baseFee === undefined) {
    const price = await node.ask(amountOf, "eth_gasPrice");
    return { type: TransactionType.legacy, tip: price, fee: price };
  }
  const tip = await node.ask(amountOf, "eth_maxPriorityFeePerGas").catch(() => DEFAULT_TIP);
  return { type: TransactionType.dynamicFee, tip, fee: 2n * baseFee + tip };
}

/** No node has the transaction. */
class RefusedError extends UserError {
  constructor(
    hash: Hex,
    readonly refusal: RpcFailure,
    sender: Hex,
  ) {
    const remedy = classifySubmission(refusal) === "noFunds" ? `. Send ether to ${sender}` : "";
    super(`the node refused transaction ${hash}: ${refusal.message}${remedy}`);
  }
}

/** One transaction, from its signing until a block shows what became of its nonce. */
class Submission {
  /** Ours, or that of a replacement that makes the same call. */
  private hash: Hex;
  private sentAt = -Infinity;
  /** Whether a node may have it. If so, a refusal does not show that it will not be mined. */
  private mayBeOut = false;

  constructor(
    private readonly payer: Payer,
    private readonly tx: UnsignedTransaction,
    private readonly raw: Buffer,
    /** No block up to this one holds its nonce. */
    private searched: number,
  ) {
    this.hash = keccak256Hex(raw);
  }

  private async send(): Promise<void> {
    if (performance.now() - this.sentAt < RESEND_MS) return;
    const answers = await this.payer.node.submit([this.raw]).catch(() => undefined);
    const [refusal] = answers ?? [];
    const isAccepted = answers && ["accepted", "nonceUsed"].includes(classifySubmission(refusal));
    if (isAccepted) this.sentAt = performance.now();
    else if (refusal && !isPassing(refusal) && !this.mayBeOut) {
      throw new RefusedError(this.hash, refusal, this.payer.signer.address);
    }
    this.mayBeOut = true;
  }

  /** A missing receipt shows nothing, so this looks for the nonce in the blocks themselves. */
  private async findMined() {
    const { node, signer } = this.payer;
    const head = await node.ask(numberOf, "eth_blockNumber");
    const count = await node.countAt(signer.address, head);
    if (count === undefined) return undefined;
    for (let block = head; count > this.tx.nonce && block > this.searched; block--) {
      const [found] = await node.sentIn(signer.address, [block]);
      const mined = found?.sent.find(({ nonce }) => BigInt(nonce) === this.tx.nonce);
      if (mined) return mined;
    }
    this.searched = Math.max(this.searched, head);
    return undefined;
  }

  private async followReplacement(): Promise<void> {
    const mined = await this.findMined().catch(() => undefined);
    if (!mined || mined.hash === this.hash) return;
    const { to, value, data } = this.tx;
    if (mined.to !== to || mined.value !== value || !mined.data.equals(data)) {
      throw new UserError(
        `transaction ${this.hash} was replaced by ${mined.hash}, which does something else`,
      );
    }
    this.hash = mined.hash;
  }

  async finish(): Promise<Receipt> {
    this.payer.onSend?.(this.hash);
    const deadline = performance.now() + PATIENCE_MS;
    for (let pause = 25; performance.now() < deadline; pause = Math.min(2 * pause, 1000)) {
      await this.send();
      const [receipt] = await this.payer.node.canonicalReceipts([this.hash]).catch(() => []);
      if (receipt) return receipt;
      await this.followReplacement();
      await sleep(pause);
    }
    throw new UserError(`transaction ${this.hash} is not mined after ten minutes; it may yet be`);
  }
}

/** Signs again with a higher tip if the node's pool asks for one. */
async function submit(
  payer: Payer,
  tx: UnsignedTransaction,
  searched: number,
  rises = 0,
): Promise<Receipt> {
  const raw = await payer.signer.signTransaction(tx);
  try {
    return await new Submission(payer, tx, raw, searched).finish();
  } catch (error) {
    const tip = error instanceof RefusedError && minimumTip(error.refusal, tx.tip);
    if (!tip || rises === MAX_TIP_RISES) throw error;
    return submit(payer, { ...tx, tip, fee: tx.fee - tx.tip + tip }, searched, rises + 1);
  }
}

/** An account's next nonce, once all that it has in the pool is mined, as after an interrupted run. */
export async function settledNonce({ node, signer: { address } }: Payer): Promise<bigint> {
  const count = (at: string) => node.ask(amountOf, "eth_getTransactionCount", address, at);
  for (const deadline = performance.now() + PATIENCE_MS; ; await sleep(1000)) {
    const [pending, nonce] = [await count("pending"), await count("latest")];
    if (pending <= nonce) return nonce;
    if (performance.now() > deadline) {
      throw new UserError(`${address} has a transaction stuck at nonce ${nonce}`);
    }
  }
}

/** Prices, signs and sends one transaction, and waits until it has succeeded. */
export async function transact(
  payer: Payer,
  { to, value = 0n, data = NO_BYTES, nonce, method }: Partial<UnsignedTransaction>,
): Promise<Receipt & { nonce: bigint }> {
  const { node, chainId, signer } = payer;
  const from = signer.address;
  const head = await node.ask(numberOf, "eth_blockNumber");
  nonce ??= await node.ask(amountOf, "eth_getTransactionCount", from, "pending");
  const estimate = estimateCall({ from, to, value, data });
  const gas = await node.ask(amountOf, estimate.method, ...estimate.params);
  const tx = { chainId, nonce, gas, to, value, data, method, ...(await currentFees(node)) };
  // The backend that gave the nonce may have been behind the one that gave the head.
  const receipt = await submit(payer, tx, Math.max(0, head - LAG_BLOCKS));
  if (!receipt.succeeded) throw new UserError(`transaction ${receipt.hash} reverted`);
  return { ...receipt, nonce };
}
