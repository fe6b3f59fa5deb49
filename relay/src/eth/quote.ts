import { type Hex, toHex } from "../protocol/bytes.js";
import { encodeCommitCall } from "../protocol/commitment.js";
import { HASHES, HashId, keccak256 } from "../protocol/hashes.js";
import { amountOf, hexOf, numberOf, resultOf } from "./answers.js";
import { estimateCall, quantity } from "./node.js";
import { isRevert } from "./node-messages.js";
import type { Rpc } from "./rpc.js";

/** The OP Stack's GasPriceOracle. On other chains there is no code here, and so no L1 fee. */
export const OP_STACK_ORACLE: Hex = "0x420000000000000000000000000000000000000f";

/** The size of transaction that `l1Fee` is for: a little more than a commit. */
export const L1_SAMPLE_SIZE = 192;

/** Nobody's account, so that the sample is never a repeat that costs less. */
const SAMPLE_SENDER: Hex = `0x${"e7".repeat(20)}`;

/** As dear as a commit can be: every byte that may be non-zero is. */
const SAMPLE_COMMIT = encodeCommitCall({
  hashId: HashId.sha256,
  stream: "0x9e3779b97f4a7c15",
  first: 0xf1e2d3c4b5a6,
  count: 4095,
  root: toHex(HASHES[HashId.sha256](Buffer.from("sample"))),
});

const word = (value: number) => Buffer.from(value.toString(16).padStart(64, "0"), "hex");

/** getL1Fee(bytes), of bytes that do not compress. */
const L1_FEE_CALL = toHex(
  Buffer.concat([
    keccak256(Buffer.from("getL1Fee(bytes)")).subarray(0, 4),
    word(32),
    word(L1_SAMPLE_SIZE),
    ...Array.from({ length: L1_SAMPLE_SIZE / 32 }, (_, i) => keccak256(word(i))),
  ]),
);

/** getOperatorFee(uint256), for more gas than a commit takes. It reverts before Isthmus. */
const OPERATOR_FEE_CALL = toHex(
  Buffer.concat([keccak256(Buffer.from("getOperatorFee(uint256)")).subarray(0, 4), word(50_000)]),
);

export interface Quote {
  gasPrice: bigint;
  /** Undefined if the node has no opinion. */
  tip: bigint | undefined;
  /** With any operator fee. Undefined if the node failed to say. */
  l1Fee: bigint | undefined;
  /** What a commit needs on each contract, or null if it would leave no event. */
  gas: Map<Hex, number | null>;
}

/** What a commit costs now. `head` keeps a backend that is behind from denying a new contract. */
export async function fetchQuote(
  rpc: Rpc,
  contracts: readonly Hex[],
  oracle: Hex,
  head: number,
): Promise<Quote> {
  const [gasPrice, tip, l1Fee, operatorFee, ...rest] = await rpc.batch([
    { method: "eth_gasPrice", params: [] },
    { method: "eth_maxPriorityFeePerGas", params: [] },
    { method: "eth_call", params: [{ to: oracle, data: L1_FEE_CALL }, "latest"] },
    { method: "eth_call", params: [{ to: oracle, data: OPERATOR_FEE_CALL }, "latest"] },
    ...contracts.flatMap((to) => [
      { method: "eth_getCode", params: [to, quantity(head)] },
      estimateCall({ from: SAMPLE_SENDER, to, data: SAMPLE_COMMIT }),
    ]),
  ]);
  const gas = contracts.map((address, i): [Hex, number | null] => {
    const code = hexOf(resultOf(rest[2 * i], "eth_getCode"), "code");
    const estimate = rest[2 * i + 1];
    if (code === "0x" || (estimate?.error && isRevert(estimate.error))) return [address, null];
    return [address, numberOf(resultOf(estimate, "eth_estimateGas"), "gas estimate")];
  });
  return {
    gasPrice: amountOf(resultOf(gasPrice, "eth_gasPrice"), "gas price"),
    tip: tip?.result ? amountOf(tip.result, "tip") : undefined,
    l1Fee: l1Fee?.result
      ? amountOf(l1Fee.result, "L1 fee") + amountOf(operatorFee?.result ?? "0x", "operator fee")
      : undefined,
    gas: new Map(gas),
  };
}
