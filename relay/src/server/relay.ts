import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { pino } from "pino";
import type { Registry } from "prom-client";
import { messageOf } from "../common/errors.js";
import { lacksNode } from "../domain/context.js";
import { refusal } from "../domain/device/inspect.js";
import { ChainNode } from "../eth/node.js";
import type { Hex } from "../protocol/bytes.js";
import { Reason } from "../protocol/codes.js";
import { encodeDownlink } from "../protocol/downlink.js";
import type { SigningKey } from "../protocol/keys.js";
import { Engine } from "../service/engine.js";
import type { Inbound } from "../service/ingest/messages.js";
import type { Logger } from "../service/options.js";
import { PacketHandler } from "../service/packets/packet-handler.js";
import { termReader } from "../service/rounds/terms.js";
import { countUnarchived } from "../store/archived.js";
import { readChain } from "../store/chain-state.js";
import { openStore, type Store } from "../store/store.js";
import { Inbox } from "../transport/mqtt/inbox.js";
import type { Link } from "../transport/mqtt/link.js";
import { archiveChecker, openArchive, REFILL_MS } from "./archive.js";
import { CarrierInbox, readCarrierTokens } from "./carriers.js";
import { checkStart } from "./check.js";
import { type Config, type ConfigInput, parseConfig } from "./config.js";
import { Metrics } from "./metrics.js";
import { connectNodes, openLink, settingsOf } from "./parts.js";
import { startAnswerer } from "./queries.js";
import { Ticker } from "./ticker.js";
import { readReceivers, Webhook } from "./webhooks.js";

/** A relay that failed to write is not ready for this long, unless it has written since. */
const STORE_FAULT_MS = 30_000;
/** How long a stop waits for a node. */
const LAST_TICK_MS = 5000;
/** A later tick takes any estimate that is slower. */
const ESTIMATE_WAIT_MS = 50;

/** What a program may give in place of keystores and of logs on standard output. */
export interface Overrides {
  key?: SigningKey;
  treasury?: SigningKey;
  aggregator?: SigningKey;
  log?: Logger;
}

export interface Relay {
  /** Of the key that signs `final`: what devices' policies must name. */
  address: Hex;
  brokerUrl: string;
  brokerPort: number;
  httpUrl: string | undefined;
  store: Store;
  registry: Registry;
  /** Whether it has its broker and its database, and the chain is being followed. */
  ready(): Promise<boolean>;
  /** Closes a round without waiting for the interval, if this relay drives and anything waits. */
  hurryRound(): void;
  stop(): Promise<void>;
}

type Cleanup = () => unknown;

async function assemble(config: Config, overrides: Overrides, cleanups: Cleanup[]) {
  const name = `etch-${hostname().slice(0, 32)}-${randomBytes(4).toString("hex")}`;
  const log = overrides.log ?? pino({ level: config.logLevel, base: { relay: name } });
  // Before anything is written, so that a relay that cannot start leaves no trace.
  const { key, formerKey, treasury, aggregator, formerAggregator } = await checkStart(
    config,
    overrides,
  );
  const archive = await openArchive(config, log);
  const settings = settingsOf(config);

  const store = await openStore(config.database, archive);
  cleanups.push(() => store.close());
  const checkArchive = archiveChecker(store, settings.chainId, log, config.archive?.isDefault);
  // Before any device is served, since the archive may know that it was revoked.
  await checkArchive();
  const metrics = new Metrics(store);
  const rpc = connectNodes(config, metrics);
  cleanups.push(() => rpc.close());

  let link: Link | undefined;
  const packets = new PacketHandler({ store, key, formerKey, now: Date.now, deliver });
  const publish = (device: Hex, message: Buffer) => {
    if (!packets.hold(device, message)) link?.publish(device, message);
  };
  const engine = await Engine.open({
    ...{ store, rpc, key, formerKey, treasury, archive, name, settings, log },
    aggregation: config.aggregator && {
      keys: [aggregator, formerAggregator].filter((each) => each !== undefined),
      readTerms: termReader(new ChainNode(rpc), config.aggregator.owner, settings),
    },
    now: Date.now,
    estimateTimeout: () => sleep(ESTIMATE_WAIT_MS),
    publish,
    observer: metrics.observer,
  });
  cleanups.push(
    () => link?.close(),
    () => engine.close(),
  );

  let storeFailedAt = 0;
  let logged = { error: "", at: 0 };
  const storeFailed = (cause: unknown) => {
    metrics.storeFailures.inc();
    const [error, at] = [messageOf(cause), Date.now()];
    // A run of failures is logged once for each change of cause, and at most once a second.
    if (at - (error === logged.error ? storeFailedAt : logged.at) > 1000) {
      log.error({ error }, "cannot store");
      logged = { error, at };
    }
    storeFailedAt = at;
    return false as const;
  };
  const interval = Math.min(settings.pollMs, settings.leaseMs / 4);
  const ticker = new Ticker(() => engine.tick().catch(storeFailed), interval);
  cleanups.push(async () => {
    const timeout = setTimeout(() => rpc.close(), LAST_TICK_MS);
    await ticker.stop();
    clearTimeout(timeout);
  });

  const cannotRefill = (error: unknown) => log.error({ error: messageOf(error) }, "cannot refill");
  const refiller = new Ticker(async () => {
    await checkArchive().catch(cannotRefill);
    return false;
  }, REFILL_MS);
  cleanups.push(() => refiller.stop());

  const { messagesPerSecond } = config.limits;
  const tooFast = encodeDownlink(
    refusal(0, Reason.overLimit, `over ${messagesPerSecond} messages a second`),
  );
  const sawtooth =
    config.sawtooth &&
    (await import("../service/sawtooth/forwarder.js")).forwarder({
      ...{ ...config.sawtooth, store, key, log },
      publish,
    });
  cleanups.push(() => sawtooth?.close());
  const answerer = startAnswerer(config, metrics, {
    ...{ store, key, formerKey, settings, log },
    publish,
    heldFor: (device) => packets.heldFor(device),
  });
  cleanups.push(() => answerer.close());
  async function deliver(group: Inbound[]) {
    metrics.messages.inc(group.length);
    const rest = answerer.take(group);
    if (!(await engine.handle(sawtooth?.take(rest) ?? rest).catch(storeFailed))) return;
    storeFailedAt = 0;
    ticker.wake();
  }
  const carriers = [...(await readCarrierTokens(config))].map(
    ([carrier, token]) =>
      new CarrierInbox(token, {
        messagesPerSecond,
        handle: (group) => packets.fromCarrier(carrier, group).catch((e) => void storeFailed(e)),
        onDrop: (cause) => metrics.dropped.inc({ cause }),
      }),
  );
  cleanups.push(() => Promise.all(carriers.map((carrier) => carrier.close())));
  const inbox = new Inbox({
    messagesPerSecond,
    async handle(group) {
      const outbound = await packets.fromBroker(group).catch(storeFailed);
      for (const [{ device }, packet] of outbound || []) link?.publish(device, packet);
    },
    onDrop(device, cause, first) {
      metrics.dropped.inc({ cause });
      if (first) link?.publish(device, tooFast);
    },
  });
  cleanups.push(() => inbox.close());
  const onDrop = () => metrics.dropped.inc({ cause: "pace" });
  link = await openLink(config.broker, { name, key, onDrop }, inbox.receive, log);

  const faults = async () => {
    const now = Date.now();
    const chain = await readChain(store).catch(() => undefined);
    return [
      (!chain || now - storeFailedAt < STORE_FAULT_MS) && "the relay cannot use its database",
      !link.connected() && "the relay has lost its broker, so no device can reach it",
      chain &&
        lacksNode({ chain, settings, now }) &&
        `the relay cannot follow the chain: ${chain.fault ?? "its last look at the node is too old"}`,
    ].filter((fault) => typeof fault === "string");
  };
  const ready = async () => (await faults()).length === 0;
  metrics.gauge("ready", "Whether this relay is ready", async () => Number(await ready()));
  metrics.gauge("driving", "Whether this relay holds the lease", () => Number(engine.driving));
  metrics.gauge("inbox_messages", "Messages that wait for a commit", () => inbox.waiting);

  if (archive)
    metrics.gauge("archive_waiting", "Final batches that the archive lacks", () =>
      countUnarchived(store),
    );

  const webhooks = (await readReceivers(config)).map(
    (receiver) => new Webhook(receiver, store, () => engine.driving, log),
  );
  cleanups.push(() => Promise.all(webhooks.map((webhook) => webhook.stop())));
  const failing = () => webhooks.filter(({ failures }) => engine.driving && failures > 0).length;
  metrics.gauge("webhooks_failing", "Receivers whose last message failed", failing);

  const { registry } = metrics;
  let httpUrl: string | undefined;
  if (config.http) {
    const { startHttp } = await import("../transport/http/server.js");
    const server = await startHttp({
      ...{ ...config.http, store, registry, faults, carriers, finality: settings.finality },
      node: new ChainNode(rpc),
      onError: (error) => log.error({ error: messageOf(error) }, "an HTTP request failed"),
    });
    cleanups.push(() => server.stop());
    httpUrl = server.url;
  }
  const { address } = key;
  log.info(
    {
      address,
      treasury: treasury?.address,
      aggregator: aggregator?.address,
      broker: link.url,
      http: httpUrl,
      archive: archive?.directory,
    },
    "started",
  );
  const hurryRound = () => {
    engine.hurryRound();
    ticker.wake();
  };
  const { url: brokerUrl, port: brokerPort } = link;
  return { address, brokerUrl, brokerPort, httpUrl, store, registry, ready, hurryRound };
}

/** It starts even if its broker or its nodes are down, and says so through `ready`. */
export async function runRelay(config: Config, overrides: Overrides = {}): Promise<Relay> {
  const cleanups: Cleanup[] = [];
  const stop = async () => {
    // Nothing depends on a clean stop, so one part that fails must not keep the rest running.
    for (const cleanup of cleanups.splice(0).reverse())
      await (async () => cleanup())().catch(() => {});
  };
  try {
    return { ...(await assemble(config, overrides, cleanups)), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

export async function startRelay(config: ConfigInput, overrides?: Overrides): Promise<Relay> {
  return runRelay(parseConfig(config), overrides);
}
