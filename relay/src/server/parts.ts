import { UserError } from "../common/errors.js";
import { readUserText } from "../common/files.js";
import { DAY_MS, DEFAULT_ROUNDS, engineSettings, type Settings } from "../domain/settings.js";
import { ExternalSigner } from "../eth/external-signer.js";
import { HttpRpc } from "../eth/http-rpc.js";
import type { Signer } from "../eth/transact.js";
import { keccak256 } from "../protocol/hashes.js";
import type { SigningKey } from "../protocol/keys.js";
import type { Logger } from "../service/options.js";
import type { Link, Receiver } from "../transport/mqtt/link.js";
import type { Config } from "./config.js";
import type { Metrics } from "./metrics.js";

/* Turns sections of the configuration into things. Large libraries load only if they are needed. */

export function settingsOf({
  chain,
  limits,
  timing,
  funding,
  aggregator,
  archive,
}: Config): Settings {
  const { contract, formerContracts, startBlock, finality, pollMs, maxCatchUpBlocks } = chain;
  const days = archive?.pruneAfterDays;
  return engineSettings({
    ...limits,
    ...timing,
    ...{ contract, formerContracts, startBlock, finality, pollMs, maxCatchUpBlocks },
    chainId: chain.id,
    tipWei: chain.tip,
    l1FeeOracle: chain.l1FeeOracle,
    archiveMs: archive?.intervalMs ?? 0,
    pruneAfterMs: days === undefined ? undefined : days * DAY_MS,
    rounds: aggregator
      ? { intervalMs: aggregator.intervalMs, maxFeeWei: aggregator.maxFee }
      : DEFAULT_ROUNDS,
    funding: funding && {
      amountWei: funding.amount,
      belowWei: funding.below,
      deviceDailyWei: funding.deviceDaily,
      dailyWei: funding.daily,
      maxFeeWei: funding.maxFee ?? funding.amount,
    },
  });
}

export async function openKey(
  section: string,
  { keystore, passwordFile }: { keystore?: string; passwordFile?: string } = {},
): Promise<SigningKey> {
  if (!keystore || !passwordFile) {
    throw new UserError(
      `set ${section}.keystore and ${section}.passwordFile; etch key new makes a key`,
    );
  }
  return (await import("../eth/wallet.js")).openKey({ keystore, passwordFile });
}

/** The relay does nothing else on the chain while it waits for a signature. */
const SIGNER_TIMEOUT_MS = 3000;

type AccountKey = NonNullable<Config["aggregator"]>["former"];

export async function openAccount(section: string, key: AccountKey): Promise<SigningKey | Signer> {
  if (!key?.signer || !key.account) return openKey(section, key);
  return new ExternalSigner(key.signer, key.account, SIGNER_TIMEOUT_MS);
}

export const openTreasury = (funding: Config["funding"]) => openAccount("funding", funding);

/**
 * Mosquitto lets any client join a shared subscription, and drops the share that it may not read.
 * So the group has a name that only holders of the relay's key can work out.
 */
function groupOf(key: SigningKey): string {
  return keccak256(key.sign(keccak256(Buffer.from("Etch relay group")))).toString("hex", 0, 16);
}

export function connectNodes({ chain }: Config, metrics?: Metrics): HttpRpc {
  return new HttpRpc({
    urls: chain.rpc,
    chainId: chain.id,
    batchSize: chain.batchSize,
    timeoutMs: chain.timeoutMs,
    onRequest: (calls) => metrics?.rpcCalls.inc(calls),
    onFailure: (host) => metrics?.rpcFailures.inc({ host }),
  });
}

export const listenerOf = ({ listen }: Config["broker"]) =>
  listen ?? { host: "127.0.0.1", port: 1883 };

export async function readBrokerFiles(broker: Config["broker"]) {
  const read = async (path?: string) => path && (await readUserText(path, 1 << 20));
  return {
    ca: await read(broker.ca),
    cert: await read(broker.cert),
    key: await read(broker.key),
    password: (await read(broker.passwordFile))?.replace(/\r?\n$/, ""),
  };
}

interface Client {
  name: string;
  key: SigningKey;
  group?: string;
  onDrop?(): void;
}

export async function openLink(
  broker: Config["broker"],
  { name, key, group = groupOf(key), onDrop }: Client,
  receive: Receiver,
  log: Logger,
): Promise<Link> {
  const files = await readBrokerFiles(broker);
  const { url, username, topicPrefix, messagesPerSecond } = broker;
  if (!url) {
    const { startEmbeddedBroker } = await import("../transport/mqtt/embedded.js");
    return startEmbeddedBroker({ ...listenerOf(broker), ...files, topicPrefix }, receive);
  }
  const { connectBroker } = await import("../transport/mqtt/external.js");
  const identity = { clientId: name, group, username, ...files };
  return connectBroker({ url, ...identity, topicPrefix, messagesPerSecond, onDrop }, receive, log);
}
