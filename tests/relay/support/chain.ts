// What tests ask of a chain, through ethers rather than the relay's own code.
import assert from "node:assert/strict";
import { id, type JsonRpcProvider, toQuantity, zeroPadValue } from "ethers";
import type { ModelDevice } from "./device.js";
import { type Anvil, deploy, startAnvil } from "./stack.js";

export const ETHER = 10n ** 18n;
export const GWEI = 10n ** 9n;
export const COMMITTED = id("Committed(address,bytes32,bytes32)");
/** PUSH0 PUSH0 REVERT */
export const REVERTING_CODE = "0x5f5ffd";

export interface TestChain extends Anvil {
  contract: string;
  rpc(method: string, ...params: unknown[]): Promise<string>;
  mine(blocks?: number): Promise<unknown>;
  fund(address: string, wei?: bigint): Promise<unknown>;
  /** The hashes of an account's transactions in the node's pool. */
  pooled(address: string): Promise<string[]>;
}

/** Anvil with a Notary on it. It mines only when told to. */
export async function startChain(...args: string[]): Promise<TestChain> {
  const anvil = await startAnvil({ args });
  const rpc = (method: string, ...params: unknown[]) => anvil.provider.send(method, params);
  const contract = (await deploy(anvil.wallet())).address.toLowerCase();
  await rpc("evm_setAutomine", false);
  return {
    ...anvil,
    contract,
    rpc,
    mine: (blocks = 1) => rpc("anvil_mine", blocks),
    fund: (address, wei = ETHER) => rpc("anvil_setBalance", address, toQuantity(wei)),
    async pooled(address) {
      const { pending, queued } = await rpc("txpool_content");
      const own = Object.entries({ ...queued, ...pending }).find(
        ([from]) => from.toLowerCase() === address,
      );
      return Object.values((own?.[1] ?? {}) as Record<string, { hash: string }>).map(
        ({ hash }) => hash,
      );
    },
  };
}

/** A stream's events, as first index and count, in order of index. */
export async function committed(provider: JsonRpcProvider, address: string, stream: string) {
  const logs = await provider.getLogs({
    fromBlock: 0,
    topics: [COMMITTED, zeroPadValue(address, 32)],
  });
  return logs
    .filter(({ data }) => data.slice(6, 22) === stream.slice(2))
    .map(
      ({ data }) => [Number(`0x${data.slice(22, 38)}`), Number(`0x${data.slice(38, 46)}`)] as const,
    )
    .sort(([a], [b]) => a - b);
}

/** The promise: each leaf that the device wrote is freed, and lies under exactly one event. */
export async function assertNotarisedOnce(provider: JsonRpcProvider, device: ModelDevice) {
  let end = 0;
  for (const [first, count] of await committed(provider, device.address, device.stream)) {
    assert.equal(first, end, "a gap or a repeat");
    end += count;
  }
  assert.deepEqual([end, device.first], [device.end, device.end]);
}
