// What `etch init` puts in a fleet's folder.

import { stringify } from "yaml";
import { isLoopback } from "../../common/loopback.js";
import { DEFAULT_ROUNDS } from "../../domain/settings.js";
import type { Signer } from "../../eth/transact.js";
import type { KeyOptions } from "../../eth/wallet.js";
import type { Hex } from "../../protocol/bytes.js";

export const FILES = {
  config: "relay.yaml",
  policy: "policy.txt",
  pki: "pki",
  owner: "owner",
  relayKey: "relay-key",
  treasury: "treasury",
  aggregator: "aggregator",
} as const;

/** That of anvil, whose ether is free. */
export const TRIAL_CHAIN = 31_337n;
/** Nobody who is trying Etch out wants to wait ten minutes for a round. */
const TRIAL_INTERVAL_MS = 2000;

export const keyFiles = (name: string): KeyOptions => ({
  keystore: `${name}.json`,
  passwordFile: `${name}.password`,
});

export interface Choices {
  rpc: string;
  chainId: bigint;
  /** By which devices reach the broker. */
  hosts: string[];
  database: string;
  mosquitto?: boolean;
  commits: "aggregated" | "direct";
  /** If its key is in an external signer. */
  treasury?: { url: string; signer: Signer };
}

function brokerOf({ hosts, mosquitto }: Choices): object {
  const tls = (name: string) => ({
    ca: `${FILES.pki}/ca.crt`,
    cert: `${FILES.pki}/${name}.crt`,
    key: `${FILES.pki}/${name}.key`,
  });
  if (mosquitto) return { url: "mqtts://localhost:8884", ...tls("relay") };
  const host = hosts.every(isLoopback) ? "127.0.0.1" : "0.0.0.0";
  return { listen: { host, port: 8883 }, ...tls("broker") };
}

/** Its paths are relative, so that the folder can be moved. Only an aggregator needs the owner. */
export function formatConfig(
  choices: Choices,
  contract: Hex,
  startBlock: number,
  owner?: Hex,
): string {
  const { rpc, chainId, database, treasury } = choices;
  const settings = {
    database,
    key: keyFiles(FILES.relayKey),
    chain: { id: chainId, rpc: [rpc], contract, startBlock },
    broker: brokerOf(choices),
    http: { port: 8080 },
    archive: { enabled: true },
    aggregator: owner && {
      ...keyFiles(FILES.aggregator),
      owner,
      intervalMs: chainId === TRIAL_CHAIN ? TRIAL_INTERVAL_MS : DEFAULT_ROUNDS.intervalMs,
    },
    funding: {
      ...(treasury
        ? { signer: treasury.url, account: treasury.signer.address }
        : keyFiles(FILES.treasury)),
      ...{
        amount: "0.002ether",
        below: "0.0005ether",
        deviceDaily: "0.004ether",
        daily: "0.5ether",
      },
    },
  };
  return `# Yours to edit: etch init does not write it again.\n${stringify(settings)}`;
}
