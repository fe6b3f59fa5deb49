// What `etch init` puts in a fleet's folder.
import { stringify } from "yaml";
import { isLoopback } from "../../common/loopback.js";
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
} as const;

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

/** Its paths are relative, so that the folder can be moved. */
export function formatConfig(choices: Choices, contract: Hex, startBlock: number): string {
  const { rpc, chainId, database, treasury } = choices;
  const settings = {
    database,
    key: keyFiles(FILES.relayKey),
    chain: { id: chainId, rpc: [rpc], contract, startBlock },
    broker: brokerOf(choices),
    http: { port: 8080 },
    archive: { enabled: true },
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
