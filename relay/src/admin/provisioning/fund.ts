import { amountOf } from "../../eth/answers.js";
import { type Payer, settledNonce, transact } from "../../eth/transact.js";
import type { Hex } from "../../protocol/bytes.js";

/** Brings a device that has never sent up to a balance, once however often it is interrupted. */
export async function fundOnce(payer: Payer, address: Hex, wei: bigint): Promise<void> {
  const nonce = await settledNonce(payer);
  const ask = (method: string) => payer.node.ask(amountOf, method, address, "latest");
  const value = wei - (await ask("eth_getBalance"));
  if (value <= 0n || (await ask("eth_getTransactionCount")) > 0) return;
  await transact(payer, { to: address, value, nonce });
}
