// A key in another program, reached by JSON-RPC: Clef's `account_` methods, or the `eth_` methods
// of Web3Signer and its like. Nothing that it returns is used until it is shown to be what was asked.
import { messageOf, UserError } from "../common/errors.js";
import { checksummed } from "../common/parse.js";
import { fromHex, type Hex, toHex } from "../protocol/bytes.js";
import { recoverAddress } from "../protocol/keys.js";
import { decodeTransaction, TransactionType } from "../protocol/transaction.js";
import { openHttp } from "./http.js";
import { quantity } from "./node.js";
import type { Post, RpcAnswer } from "./rpc.js";
import type { Signer, UnsignedTransaction } from "./transact.js";

const FIELDS = ["type", "chainId", "nonce", "tip", "fee", "gas", "to", "value", "data"] as const;

const isHex = (value: unknown): value is Hex => /^0x([0-9a-f]{2})+$/i.test(`${value}`);

/** Clef refuses an address that lacks its checksum. */
function requestFor(from: Hex, tx: UnsignedTransaction): object {
  const fees =
    tx.type === TransactionType.legacy
      ? { gasPrice: quantity(tx.fee) }
      : { maxFeePerGas: quantity(tx.fee), maxPriorityFeePerGas: quantity(tx.tip) };
  return {
    ...{ from: checksummed(from), to: tx.to && checksummed(tx.to), data: toHex(tx.data) },
    ...{ chainId: quantity(tx.chainId), nonce: quantity(tx.nonce), value: quantity(tx.value) },
    ...{ gas: quantity(tx.gas), ...fees },
  };
}

/** The first way in which a signed transaction is not the one that was asked for. */
function differenceFrom(from: Hex, asked: UnsignedTransaction, raw: Buffer): string | undefined {
  let signed: ReturnType<typeof decodeTransaction>;
  try {
    signed = decodeTransaction(raw);
  } catch {
    return "encoding";
  }
  // A transaction of type 0 has one price.
  const wanted = asked.type === TransactionType.legacy ? { ...asked, tip: asked.fee } : asked;
  const text = (value: unknown) => (Buffer.isBuffer(value) ? toHex(value) : `${value}`);
  if (signed.from !== from) return "sender";
  if (signed.accessList.length > 0) return "access list";
  return FIELDS.find((name) => text(signed[name]) !== text(wanted[name]));
}

export class ExternalSigner implements Signer {
  private readonly post: Post;
  private isClef?: boolean;

  constructor(
    url: string,
    readonly address: Hex,
    timeoutMs: number,
  ) {
    if (!/^https?:\/\//.test(url) || !URL.canParse(url)) {
      throw new UserError("a signer's URL starts with http:// or https://");
    }
    this.post = openHttp(new URL(url), timeoutMs, new AbortController().signal);
  }

  /** One call and no batch, which Web3Signer cannot parse. Its errors come with any status. */
  private async call(method: string, ...params: unknown[]): Promise<RpcAnswer> {
    const { status, text } = await this.post(
      JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
    ).catch((cause) =>
      Promise.reject(new UserError(`cannot reach the signer: ${messageOf(cause)}`, { cause })),
    );
    try {
      return { ...JSON.parse(text) };
    } catch {
      return { error: { code: status, message: `HTTP status ${status}` } };
    }
  }

  private async ask(name: string, clef: unknown[], others: unknown[]): Promise<unknown> {
    // Clef answers this without asking its user.
    const isClef = this.isClef ?? typeof (await this.call("account_version")).result === "string";
    const { result, error } = await (isClef
      ? this.call(`account_${name}`, ...clef)
      : this.call(`eth_${name}`, ...others));
    if (error) throw new UserError(`the signer refused: ${`${error.message}`.slice(0, 300)}`);
    this.isClef = isClef;
    return result;
  }

  async signTransaction(tx: UnsignedTransaction): Promise<Buffer> {
    const request = requestFor(this.address, tx);
    // Clef refuses a call to a function that it does not know, unless it is told which that is.
    const forClef = tx.method ? [request, tx.method] : [request];
    const result = await this.ask("signTransaction", forClef, [request]);
    const hex = (result as { raw?: unknown } | null)?.raw ?? result;
    const raw = fromHex(isHex(hex) ? hex : "0x");
    const difference = differenceFrom(this.address, tx, raw);
    if (!difference) return raw;
    throw new UserError(`the signer returned a transaction whose ${difference} is not as asked`);
  }

  /** `digest` is what EIP-712 makes of `data`. The recovery id that it returns is 0 or 1. */
  async signTypedData(data: object, digest: Buffer): Promise<Buffer> {
    const from = checksummed(this.address);
    const result = await this.ask("signTypedData", [from, data], [from, JSON.stringify(data)]);
    const signature = fromHex(isHex(result) ? result : "0x");
    if (signature.length === 65) signature[64] = signature.readUInt8(64) % 27;
    if (recoverAddress(digest, signature) === this.address) return signature;
    throw new UserError(
      `the signer's answer is not a signature by ${this.address} of what was asked`,
    );
  }
}
