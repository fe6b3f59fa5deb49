import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../common/errors.js";
import { amountOf } from "../../eth/answers.js";
import { type Payer, transact } from "../../eth/transact.js";
import type { Hex } from "../../protocol/bytes.js";

/** Brings a device that has never sent up to a balance, once however often it is interrupted. */
export async function fundOnce(payer: Payer, address: Hex, wei: bigint): Promise<void> {
  const { node, signer } = payer;
  const count = (of: Hex, at: string) => node.ask(amountOf, "eth_getTransactionCount", of, at);
  const deadline = Date.now() + 300_000;
  // An interrupted run may have left its transfer in the pool.
  let nonce = await count(signer.address, "latest");
  for (
    ;
    (await count(signer.address, "pending")) > nonce;
    nonce = await count(signer.address, "latest")
  ) {
    if (Date.now() > deadline)
      throw new UserError(`${signer.address} has a transaction stuck at nonce ${nonce}`);
    await sleep(1000);
  }
  const value = wei - (await node.ask(amountOf, "eth_getBalance", address, "latest"));
  if (value <= 0n || (await count(address, "latest")) > 0) return;
  await transact(payer, { to: address, value, nonce });
}
