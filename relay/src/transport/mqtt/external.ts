import type { Socket } from "node:net";
import mqtt, { type IConnackPacket, type IDisconnectPacket, ReasonCodes } from "mqtt";
import { messageOf } from "../../common/errors.js";
import { downTopic, senderOf, upTopic } from "../../protocol/topics.js";
import type { Logger } from "../../service/options.js";
import { type Credentials, type Link, type Receiver, requireTls } from "./link.js";
import { Pacer } from "./pacer.js";
import { publishPacket } from "./publish.js";

/** AWS IoT Core takes one connection a second from each client, and no shorter keep-alive. */
const FIRST_RETRY_MS = 1000;
const KEEP_ALIVE_S = 30;
const MAX_RETRY_MS = 10_000;
/** Past this, answers are dropped rather than held for a broker that has stopped reading. */
const MAX_UNSENT_BYTES = 32 << 20;

const NO_SHARED_SUBSCRIPTIONS = 0x9e;
/** As MQTT 3.1.1 and MQTT 5 say it. */
const WRONG_PROTOCOL_VERSION = [0x01, 0x84];

export interface ExternalOptions extends Credentials {
  url: string;
  clientId: string;
  /** Relays in one group share the messages between them. */
  group: string;
  username?: string;
  password?: string;
  topicPrefix?: string;
  /** The most that the broker takes from one client. */
  messagesPerSecond?: number;
  /** Is told of each answer that had to be dropped to keep to that. */
  onDrop?(): void;
}

function reasonOf({ reasonCode = 0, properties }: IDisconnectPacket): string {
  const name = (ReasonCodes as Record<number, string>)[reasonCode] || "Disconnected";
  const detail = properties?.reasonString ? `: ${properties.reasonString}` : "";
  return `${name} (0x${reasonCode.toString(16).padStart(2, "0")})${detail}`;
}

/** Connects in the background, and again whenever the connection is lost. */
export function connectBroker(options: ExternalOptions, receive: Receiver, log: Logger): Link {
  const { url, group, topicPrefix, messagesPerSecond, onDrop, ...identity } = options;
  requireTls({ url });
  const { protocol, host, port } = new URL(url);
  const client = mqtt.connect(url, {
    ...identity,
    protocolVersion: 5,
    keepalive: KEEP_ALIVE_S,
    queueQoSZero: false,
    resubscribe: false,
    reconnectPeriod: FIRST_RETRY_MS,
    reconnectOnConnackError: true,
    // It would fill a table with 65,536 buffers, to save less than that costs.
    writeCache: false,
    log() {},
  });
  const pacer = messagesPerSecond ? new Pacer(messagesPerSecond) : undefined;

  let subscribed = false;
  let canShare = true;
  let failures = 0;
  /** Why this connection is ending, if anyone has said. */
  let reason: string | undefined;

  client.on("error", (error) => {
    reason ??= messageOf(error);
    const { code } = error as { code?: unknown };
    if (WRONG_PROTOCOL_VERSION.includes(code as number)) client.options.protocolVersion = 4;
  });
  client.on("disconnect", (packet) => {
    reason = reasonOf(packet);
    if (packet.reasonCode === NO_SHARED_SUBSCRIPTIONS) canShare = false;
    client.stream.destroy();
  });
  client.on("close", () => {
    if (!client.disconnecting) {
      const error = reason ?? "the connection closed, and the broker gave no reason";
      log.warn({ broker: host, error }, subscribed ? "lost the broker" : "no broker");
    }
    subscribed = false;
    reason = undefined;
    pacer?.clear();
    const wait = Math.min(FIRST_RETRY_MS * 2 ** failures++, MAX_RETRY_MS);
    client.options.reconnectPeriod = wait * (1 + Math.random() / 2);
  });
  client.on("connect", ({ properties }: IConnackPacket) => {
    (client.stream as Socket).setNoDelay();
    const isOffered = properties?.sharedSubscriptionAvailable !== false;
    const shared = canShare && isOffered && client.options.protocolVersion === 5;
    const filter = upTopic("+", topicPrefix);
    client.subscribe(shared ? `$share/${group}/${filter}` : filter, (error, _, answer) => {
      if (error) {
        reason ??= `cannot subscribe to ${filter}: ${messageOf(error)}`;
        if (answer?.granted[0] === NO_SHARED_SUBSCRIPTIONS) canShare = false;
        client.stream.destroy();
        return;
      }
      subscribed = true;
      failures = 0;
      log.info({ broker: host, shared }, "subscribed");
    });
  });
  client.on("message", (topic, payload) => {
    const device = senderOf(topic, topicPrefix);
    if (device) receive(device, payload);
  });

  /** All the answers to one group of messages leave in one write. */
  const packets: Buffer[] = [];
  const flush = () => {
    const [stream, bytes] = [client.stream as Socket, Buffer.concat(packets.splice(0))];
    if (client.connected && stream.writable && stream.writableLength < MAX_UNSENT_BYTES)
      stream.write(bytes);
  };
  const send = (topic: string, payload: Buffer) => {
    const packet = publishPacket(topic, payload, client.options.protocolVersion);
    if (packets.push(packet) === 1) process.nextTick(flush);
  };
  return {
    url: `${protocol}//${host}`,
    port: Number(port || (protocol === "mqtts:" ? 8883 : 1883)),
    connected: () => subscribed,
    publish(device, payload) {
      const topic = downTopic(device, topicPrefix);
      if (!pacer) send(topic, payload);
      else if (!pacer.add(() => send(topic, payload))) onDrop?.();
    },
    close() {
      pacer?.clear();
      return client.endAsync(true);
    },
  };
}
