// All that a start needs, looked at without making or changing anything.

import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { stat } from "node:fs/promises";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { createSecureContext } from "node:tls";
import { messageOf, UserError } from "../common/errors.js";
import { fileError } from "../common/files.js";
import { requireWritable } from "../common/writable.js";
import { ChainNode } from "../eth/node.js";
import type { Signer } from "../eth/transact.js";
import type { SigningKey } from "../protocol/keys.js";
import { inspectStore } from "../store/inspect.js";
import { requireToken } from "../transport/http/access.js";
import { requireTls } from "../transport/mqtt/link.js";
import { readCarrierTokens } from "./carriers.js";
import type { Config } from "./config.js";
import {
  connectNodes,
  listenerOf,
  openAccount,
  openKey,
  openLink,
  openTreasury,
  readBrokerFiles,
} from "./parts.js";
import { readReceivers } from "./webhooks.js";

const BROKER_WAIT_MS = 5000;

export interface Keys {
  key: SigningKey;
  formerKey?: SigningKey;
  treasury?: SigningKey | Signer;
  aggregator?: SigningKey | Signer;
  formerAggregator?: SigningKey | Signer;
}

async function checkBroker(broker: Config["broker"]): Promise<void> {
  const { ca, cert, key } = await readBrokerFiles(broker);
  requireTls(broker.url ? { url: broker.url } : { ...listenerOf(broker), cert });
  try {
    // Node takes any text for an authority, and then trusts nobody.
    if (ca) new X509Certificate(ca);
    if (cert) createSecureContext({ cert, key });
  } catch (cause) {
    throw new UserError(`cannot use broker.ca, .cert and .key: ${messageOf(cause)}`, { cause });
  }
}

async function checkArchive(archive: Config["archive"]): Promise<void> {
  if (!archive || archive.isDefault) return;
  const { directory } = archive;
  const found = await stat(directory).catch((error) => Promise.reject(fileError(directory, error)));
  if (!found.isDirectory()) throw new UserError(`${directory} is not a directory`);
  await requireWritable(directory);
}

async function checkNodes(config: Config): Promise<void> {
  const rpc = connectNodes(config);
  await rpc.checkChain().finally(() => rpc.close());
}

/** Holds them all at once, as two may be the same. */
async function checkPorts({ broker, http }: Config): Promise<void> {
  const places = { "start the broker": !broker.url && listenerOf(broker), "serve http": http };
  const servers = [];
  try {
    for (const [job, place] of Object.entries(places)) {
      if (!place) continue;
      const server = createServer((socket) => socket.destroy());
      servers.push(server);
      await once(server.listen(place.port, place.host), "listening").catch((cause) =>
        Promise.reject(new UserError(`cannot ${job}: ${messageOf(cause)}`, { cause })),
      );
    }
  } finally {
    await Promise.all(servers.map((server) => new Promise((resolve) => server.close(resolve))));
  }
}

/**
 * Gives the keys, or throws with every fault. With `besideRelay`, the ports are not tried if a relay
 * is running on the database, since it may well hold them.
 */
export async function checkStart(config: Config, given: Partial<Keys>, besideRelay = false) {
  const faults: string[] = [];
  const attempt = async <T>(check: () => T | Promise<T>) => {
    try {
      return await check();
    } catch (error) {
      faults.push(messageOf(error));
      return undefined;
    }
  };
  const { broker, http, funding, chain } = config;
  await attempt(() => checkBroker(broker));
  await attempt(() => http && requireToken(http));
  // No port is opened that the two checks above would not allow.
  const mayListen = faults.length === 0;
  const key = given.key ?? (await attempt(() => openKey("key", config.key)));
  const formerKey =
    config.formerKey && (await attempt(() => openKey("formerKey", config.formerKey)));
  const treasury = funding && (given.treasury ?? (await attempt(() => openTreasury(funding))));
  await attempt(() => readReceivers(config));
  await attempt(() => readCarrierTokens(config));
  const aggregator =
    config.aggregator &&
    (given.aggregator ?? (await attempt(() => openAccount("aggregator", config.aggregator))));
  const former = config.aggregator?.former;
  const formerAggregator =
    former && (await attempt(() => openAccount("aggregator.former", former)));
  const others = [treasury?.address, config.aggregator?.owner];
  for (const each of [aggregator, formerAggregator]) {
    if (each && others.includes(each.address))
      faults.push(`aggregator ${each.address} needs an account that serves nothing else`);
    others.push(each?.address);
  }
  await attempt(() => checkArchive(config.archive));
  const stored = await attempt(() => inspectStore(config.database));
  if (stored && stored.chainId !== `${chain.id}`) {
    faults.push(`the database belongs to chain ${stored.chainId}, not ${chain.id}`);
  }
  await attempt(() => checkNodes(config));
  const isRunning = besideRelay && stored && stored.leaseUntil > Date.now();
  if (mayListen && !isRunning) await attempt(() => checkPorts(config));
  if (faults.length > 0) throw new UserError(faults.join("\n  and "));
  return { key, formerKey, treasury, aggregator, formerAggregator } as Keys;
}

async function tryNode(config: Config): Promise<string | undefined> {
  const { contract } = config.chain;
  const rpc = connectNodes(config);
  try {
    const code = await new ChainNode(rpc).ask(String, "eth_getCode", contract, "latest");
    return code === "0x" ? `the node has no contract at ${contract}` : undefined;
  } catch (error) {
    return `no node answers: ${messageOf(error)}`;
  } finally {
    rpc.close();
  }
}

async function tryBroker({ broker }: Config, key: SigningKey): Promise<string | undefined> {
  if (!broker.url) return undefined;
  let fault: string | undefined;
  const note = ({ error }: { error?: string }) => {
    fault = error;
  };
  // The relays' group is not joined, since that would take a share of their messages.
  const identity = { name: `etch-check-${process.pid}`, key, group: "check" };
  const link = await openLink(broker, identity, () => {}, { info() {}, warn: note, error: note });
  for (let ms = 0; ms < BROKER_WAIT_MS && !fault && !link.connected(); ms += 50) await sleep(50);
  const problem = link.connected() ? undefined : `no broker: ${fault ?? "it does not answer"}`;
  await link.close();
  return problem;
}

/** Throws if a relay would not start. Gives what it would start without, and wait for. */
export async function checkRelay(config: Config): Promise<string[]> {
  const { key } = await checkStart(config, {}, true);
  const warnings = await Promise.all([tryNode(config), tryBroker(config, key)]);
  if (config.archive?.isDefault) {
    await requireWritable(config.archive.directory).catch((error) =>
      warnings.push(`there will be no archive until archive.directory is set: ${messageOf(error)}`),
    );
  }
  return warnings.filter((warning) => warning !== undefined);
}
