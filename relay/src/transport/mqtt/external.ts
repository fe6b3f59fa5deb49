import type { Socket } from "node:net";
import mqtt from "mqtt";
import { messageOf, UserError } from "../../common/errors.js";
import { isLoopback } from "../../common/loopback.js";
import { downTopic, senderOf, upTopic } from "../../protocol/topics.js";
import type { Logger } from "../../service/options.js";
import type { Credentials, Link, Receiver } from "./link.js";

const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 15_000;
/** Past this, answers are dropped rather than held for a broker that has stopped reading. */
const MAX_UNSENT_BYTES = 32 << 20;

export interface ExternalOptions extends Credentials {
  url: string;
  clientId: string;
  /** Relays in one group share the messages between them. */
  group: string;
  username?: string;
  password?: string;
}

/** Connects in the background, and again whenever the connection is lost. */
export function connectBroker(options: ExternalOptions, receive: Receiver, log: Logger): Link {
  const { url, group, ...identity } = options;
  const { protocol, hostname, host, port } = new URL(url);
  if (protocol !== "mqtts:" && !isLoopback(hostname)) {
    throw new UserError(`broker.url must start with mqtts:// to reach ${hostname}`);
  }
  const client = mqtt.connect(url, {
    ...identity,
    protocolVersion: 5,
    keepalive: 15,
    queueQoSZero: false,
    resubscribe: false,
    reconnectPeriod: FIRST_RETRY_MS,
    reconnectOnConnackError: true,
    // It would fill a table with 65,536 buffers, to save less than that costs.
    writeCache: false,
    log() {},
  });

  let subscribed = false;
  let failures = 0;
  const complain = (error: unknown) =>
    log.warn({ broker: host, error: messageOf(error) }, "no broker");
  client.on("error", complain);
  client.on("close", () => {
    subscribed = false;
    const wait = Math.min(FIRST_RETRY_MS * 2 ** failures++, MAX_RETRY_MS);
    client.options.reconnectPeriod = wait * (0.5 + Math.random() / 2);
  });
  client.on("connect", () => {
    (client.stream as Socket).setNoDelay();
    client.subscribe(`$share/${group}/${upTopic("+")}`, (error) => {
      if (error) {
        complain(error);
        client.stream.destroy();
        return;
      }
      subscribed = true;
      failures = 0;
      log.info({ broker: host }, "subscribed");
    });
  });
  client.on("message", (topic, payload) => {
    const device = senderOf(topic);
    if (device) receive(device, payload);
  });

  return {
    url: `${protocol}//${host}`,
    port: Number(port || (protocol === "mqtts:" ? 8883 : 1883)),
    connected: () => subscribed,
    publish(device, payload) {
      if (client.connected && (client.stream as Socket).writableLength < MAX_UNSENT_BYTES) {
        client.publish(downTopic(device), payload);
      }
    },
    close: () => client.endAsync(true),
  };
}
