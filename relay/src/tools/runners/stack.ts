// Everything but the devices, on this machine: chain, contract, broker, relay and bridge.

import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { pino } from "pino";
import { deploy } from "../../admin/contracts/deploy.js";
import { attest, termRecord } from "../../admin/owner/attest.js";
import { POLICY_DEFAULTS } from "../../admin/owner/policy.js";
import { provision } from "../../admin/provisioning/provision.js";
import { quantity } from "../../eth/node.js";
import { localSigner } from "../../eth/transact.js";
import type { Hex } from "../../protocol/bytes.js";
import { signingKey } from "../../protocol/keys.js";
import type { Policy } from "../../protocol/policy.js";
import type { ConfigInput } from "../../server/config.js";
import { type Relay, startRelay } from "../../server/relay.js";
import { listen } from "../../transport/serial/bridge.js";
import type { DeviceShell } from "../../transport/serial/shell.js";
import { type Anvil, startAnvil } from "./anvil.js";

const ETHER = 10n ** 18n;
/** Public knowledge: the first of the accounts that anvil funds. */
const OWNER_SECRET = "0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80";

export interface Chain {
  anvil: Anvil;
  chainId: bigint;
  contract: Hex;
  /** Commits alone, with a budget that a run of any length cannot exhaust. */
  policyFor(relay: Hex): Policy;
  fund(device: Hex): Promise<void>;
  /** Has the owner begin or end an aggregator's term. */
  setTerm(end: "opened" | "closed", aggregator: Hex): Promise<unknown>;
  ownerAddress: Hex;
}

export interface Stack extends Chain {
  relay: Relay;
  bridgePort: number;
  /** Set if devices commit through rounds. */
  aggregator: Hex | undefined;
  /** Provisions and enrols a device, funds it unless it has an aggregator, and returns its address. */
  admit(shell: DeviceShell, label?: string, changes?: Partial<Policy>): Promise<Hex>;
  stop(): Promise<void>;
}

/** A chain with a Notary, on which each block is final at once. */
export async function startChain(
  contractName = "Notary",
  args: string[] = [],
  port = 0,
): Promise<Chain> {
  const anvil = await startAnvil({ port, args: ["--slots-in-an-epoch", "0", ...args] });
  const { node } = anvil;
  const signer = localSigner(signingKey(OWNER_SECRET));
  const chainId = BigInt(anvil.chainId);
  const contract = (await deploy({ node, chainId, signer }, contractName)).address.toLowerCase();
  const parties = { chainId, contract, owner: signer.address };
  return {
    ...{ anvil, chainId, contract },
    ownerAddress: signer.address,
    setTerm: (end, aggregator) =>
      attest({ node, chainId, signer }, contract, [termRecord(end, aggregator)]),
    policyFor: (relay) => ({ ...POLICY_DEFAULTS, ...parties, relay, budget: 100n * ETHER }),
    fund: (device) => node.ask(() => {}, "anvil_setBalance", device, quantity(100n * ETHER)),
  };
}

type Changes = Partial<Omit<ConfigInput, "aggregator">> & { aggregator?: { intervalMs?: number } };

/** Its database is `etch.db` in the folder. With `aggregator` among the changes, it makes one. */
export async function startStack(
  folder: string,
  changes: Changes = {},
  contractName = "Notary",
): Promise<Stack> {
  const chain = await startChain(contractName);
  const { anvil, chainId, contract } = chain;
  const config = {
    database: join(folder, "etch.db"),
    chain: { id: chainId, rpc: [anvil.url], contract, pollMs: 50 },
    broker: { listen: { port: 0 } },
    ...changes,
    aggregator: changes.aggregator && { ...changes.aggregator, owner: chain.ownerAddress },
  };
  const aggregator = changes.aggregator && signingKey(randomBytes(32));
  if (aggregator) {
    await chain.fund(aggregator.address);
    await chain.setTerm("opened", aggregator.address);
  }
  const log = pino({ level: "warn" }, process.stderr);
  const relay = await startRelay(config, { key: signingKey(randomBytes(32)), aggregator, log });
  const bridge = await listen(0, { brokerUrl: relay.brokerUrl });
  return {
    ...chain,
    relay,
    aggregator: aggregator?.address,
    bridgePort: bridge.port,
    async admit(shell, serial, policyChanges) {
      const kind = aggregator && { format: 2 as const, aggregator: aggregator.address };
      const policy = { ...chain.policyFor(relay.address), ...kind, ...policyChanges };
      const fund = policy.aggregator ? undefined : chain.fund;
      const order = { store: relay.store, policy, serial, fund };
      return (await provision(shell, order)).address;
    },
    async stop() {
      await bridge.stop();
      await relay.stop();
      await anvil.stop();
    },
  };
}
