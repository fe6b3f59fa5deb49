import { setTimeout as sleep } from "node:timers/promises";
import type { Wallet } from "ethers";
import { UserError } from "../../common/errors.js";
import type { Hex } from "../../protocol/bytes.js";
import { mined } from "../contracts/mined.js";

/** Brings a device that has never sent up to a balance, once however often it is interrupted. */
export async function fundOnce(wallet: Wallet, address: Hex, wei: bigint): Promise<void> {
  const provider = wallet.provider as NonNullable<Wallet["provider"]>;
  const deadline = Date.now() + 300_000;
  // An interrupted run may have left its transfer in the pool.
  let nonce = await wallet.getNonce("latest");
  for (; (await wallet.getNonce("pending")) > nonce; nonce = await wallet.getNonce("latest")) {
    if (Date.now() > deadline)
      throw new UserError(`${wallet.address} has a transaction stuck at nonce ${nonce}`);
    await sleep(1000);
  }
  const value = wei - (await provider.getBalance(address));
  if (value <= 0n || (await provider.getTransactionCount(address)) > 0) return;
  await mined(await wallet.sendTransaction({ to: address, value, nonce }));
}
