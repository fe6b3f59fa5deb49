import { isError, type TransactionReceipt, type TransactionResponse } from "ethers";
import { UserError } from "../../common/errors.js";

const PATIENCE_MS = 10 * 60_000;

/** Waits for a transaction that a command sent, though not for ever, as ethers would. */
export async function mined(sent: TransactionResponse): Promise<TransactionReceipt> {
  try {
    return (await sent.wait(1, PATIENCE_MS)) as TransactionReceipt;
  } catch (cause) {
    if (!isError(cause, "TIMEOUT")) throw cause;
    throw new UserError(`${sent.hash} is not mined after ten minutes; it may yet be`, { cause });
  }
}
