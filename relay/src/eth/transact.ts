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
import { amountOf, type Receipt } from "./answers.js";
import { type ChainNode, estimateCall } from "./node.js";

/** Holds a key, here or in another program, and returns signed transactions ready to send. */
export interface Signer {
  readonly address: Hex;
  signTransaction(tx: TransactionFields & { chainId: bigint }): Promise<Buffer>;
}

/** The account from which a command sends, and the node through which it does. */
export interface Payer {
  node: ChainNode;
  chainId: bigint;
  signer: Signer;
}

const PATIENCE_MS = 10 * 60_000;
/** For a node that suggests none. */
const DEFAULT_TIP = 10n ** 9n;

export const localSigner = (key: SigningKey): Signer => ({
  address: key.address,
  signTransaction: async (tx) => signTransaction(key, tx),
});

async function currentFees(node: ChainNode) {
  const { baseFee } = await node.header("latest");
  if (baseFee === undefined) {
    const price = await node.ask(amountOf, "eth_gasPrice");
    return { type: TransactionType.legacy, tip: price, fee: price };
  }
  const tip = await node.ask(amountOf, "eth_maxPriorityFeePerGas").catch(() => DEFAULT_TIP);
  return { type: TransactionType.dynamicFee, tip, fee: 2n * baseFee + tip };
}

async function waitForReceipt(node: ChainNode, hash: Hex): Promise<Receipt> {
  const deadline = Date.now() + PATIENCE_MS;
  for (let pause = 25; Date.now() < deadline; pause = Math.min(2 * pause, 1000)) {
    // The transaction is on its way, whatever the node fails to say of it now.
    const [receipt] = await node.canonicalReceipts([hash]).catch(() => []);
    if (receipt) return receipt;
    await sleep(pause);
  }
  throw new UserError(`${hash} is not mined after ten minutes; it may yet be`);
}

/** Prices, signs and sends one transaction, and waits until it has succeeded. */
export async function transact(
  { node, chainId, signer }: Payer,
  { to, value = 0n, data = NO_BYTES, nonce }: Partial<TransactionFields>,
): Promise<Receipt> {
  const from = signer.address;
  nonce ??= await node.ask(amountOf, "eth_getTransactionCount", from, "pending");
  const { method, params } = estimateCall({ from, to, value, data });
  const gas = await node.ask(amountOf, method, ...params);
  const fees = await currentFees(node);
  const raw = await signer.signTransaction({ chainId, nonce, gas, to, value, data, ...fees });
  const [refusal] = await node.submit([raw]);
  if (refusal) throw new UserError(refusal.message);
  const receipt = await waitForReceipt(node, keccak256Hex(raw));
  if (!receipt.succeeded) throw new UserError(`transaction ${receipt.hash} reverted`);
  return receipt;
}
