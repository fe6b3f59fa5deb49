// Reads the chain's state in a final block. Whatever is not the chain's own word is a NodeError.
import { type Buffer, fromHex, type Hex, toHex } from "../protocol/bytes.js";
import { hexOf, resultOf } from "./answers.js";
import { type ChainNode, type Finality, quantity } from "./node.js";
import { classifyCall, revertData } from "./node-messages.js";
import { NodeError } from "./rpc.js";

export type CallResult = { end: "returned" | "reverted"; data: Buffer } | { end: "outOfGas" };

/** Undefined if the node's backends disagree about it. */
export async function finalBlock(node: ChainNode, finality: Finality) {
  if (finality === "finalized") return node.block(finality);
  const head = await node.header("latest");
  const number = Math.max(0, head.number - finality);
  return finality === 0 ? head : (await node.finalHeaders([number], finality)).get(number);
}

/* These name the block by its hash (EIP-1898), so a node that lags cannot answer for another. */

/** As one word. */
export async function balanceIn(node: ChainNode, blockHash: Hex, address: Hex): Promise<Buffer> {
  const digits = (await node.ask(hexOf, "eth_getBalance", address, { blockHash })).slice(2);
  if (digits.length === 0 || digits.length > 64) throw new NodeError("the node gave no balance");
  return fromHex(`0x${digits.padStart(64, "0")}`);
}

export async function callIn(
  node: ChainNode,
  blockHash: Hex,
  { from, to, data, gas }: { from: Hex; to: Hex; data: Buffer; gas: number },
): Promise<CallResult> {
  const params = [{ from, to, data: toHex(data), gas: quantity(gas) }, { blockHash }];
  const [answer] = await node.rpc.batch([{ method: "eth_call", params }]);
  if (answer?.error) {
    const end = classifyCall(answer.error);
    if (end === "outOfGas") return { end };
    if (end === "reverted") return { end, data: fromHex(revertData(answer.error)) };
  }
  const result = hexOf(resultOf(answer, "eth_call"), "result of eth_call");
  if (result.length % 2 !== 0) throw new NodeError("the result of eth_call is not whole bytes");
  return { end: "returned", data: fromHex(result) };
}
