// Carries frames between byte streams and the broker, with one MQTT client for each device.
import { createServer, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import mqtt, { type IClientOptions, type MqttClient } from "mqtt";
import { messageOf, UserError } from "../../common/errors.js";
import type { Hex } from "../../protocol/bytes.js";
import { encodeFrame, FrameReader } from "../../protocol/frame.js";
import { downTopic, upTopic } from "../../protocol/topics.js";

export interface BridgeOptions {
  brokerUrl: string;
  topicPrefix?: string;
  /** A device's TLS settings. It throws if there are none. */
  credentialsOf?(device: Hex): Pick<IClientOptions, "ca" | "cert" | "key">;
  warn?(message: string): void;
}

export interface Listener {
  port: number;
  stop(): Promise<void>;
}

/** Past these limits messages are dropped, which the protocol allows for. */
const MAX_DEVICES_ON_A_STREAM = 256;
const MAX_WAITING_MESSAGES = 64;
const MAX_UNSENT_BYTES = 1 << 20;
const MAX_RECONNECT_MS = 30_000;

/** One device's session with the broker. */
class Session {
  private readonly client: MqttClient;
  private readonly topic: string;
  /** What the device said before the broker could be expected to deliver the answer. */
  private waiting: Buffer[] | undefined = [];

  constructor(
    address: Hex,
    stream: Duplex,
    { brokerUrl, topicPrefix, credentialsOf, warn }: BridgeOptions,
  ) {
    this.topic = upTopic(address, topicPrefix);
    const settings = {
      clientId: address,
      resubscribe: false,
      // A hosted broker may take only one connection a second from each client.
      reconnectPeriod: credentialsOf ? 1000 : 200,
      reconnectOnConnackError: true,
    };
    const client = mqtt.connect(brokerUrl, { ...credentialsOf?.(address), ...settings });
    this.client = client;
    let complaint = "";
    client.on("connect", () => {
      complaint = "";
      client.options.reconnectPeriod = settings.reconnectPeriod;
      (client.stream as Partial<Socket>).setNoDelay?.(true);
      client.subscribe(downTopic(address, topicPrefix), (error) => {
        if (error) return;
        const early = this.waiting ?? [];
        this.waiting = undefined;
        for (const message of early) this.publish(message);
      });
    });
    client.on("close", () => {
      this.waiting ??= [];
      const longer = (client.options.reconnectPeriod as number) * (1.25 + Math.random() / 2);
      client.options.reconnectPeriod = Math.min(longer, MAX_RECONNECT_MS);
    });
    client.on("error", (error) => {
      if (complaint !== messageOf(error)) warn?.(`${address}: ${messageOf(error)}`);
      complaint = messageOf(error);
    });
    client.on("message", (_, message) => {
      if (stream.writable && stream.writableLength < MAX_UNSENT_BYTES)
        stream.write(encodeFrame({ address, message }));
    });
  }

  publish(message: Buffer): void {
    if (this.waiting) {
      if (this.waiting.push(message) > MAX_WAITING_MESSAGES) this.waiting.shift();
    } else if (this.client.stream.writableLength < MAX_UNSENT_BYTES) {
      this.client.publish(this.topic, message);
    }
  }

  end(): void {
    this.client.end(true);
  }
}

/** Serves the devices on one stream until it closes. */
export function bridge(stream: Duplex, options: BridgeOptions): void {
  const reader = new FrameReader();
  const sessions = new Map<Hex, Session>();
  const refused = new Set<Hex>();

  const open = (address: Hex): Session | undefined => {
    if (!refused.has(address) && sessions.size + refused.size >= MAX_DEVICES_ON_A_STREAM)
      return undefined;
    try {
      sessions.set(address, new Session(address, stream, options));
      refused.delete(address);
    } catch (error) {
      if (!refused.has(address)) options.warn?.(`${address}: ${messageOf(error)}`);
      refused.add(address);
    }
    return sessions.get(address);
  };
  stream.on("data", (chunk: Buffer) => {
    for (const { address, message } of reader.read(chunk))
      (sessions.get(address) ?? open(address))?.publish(message);
  });
  stream.on("error", () => stream.destroy());
  stream.on("close", () => {
    for (const session of sessions.values()) session.end();
  });
}

/** Only ever on loopback: a stream has no authentication of its own. */
export async function listen(port: number, options: BridgeOptions): Promise<Listener> {
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket.on("close", () => sockets.delete(socket)));
    bridge(socket, options);
  });
  await new Promise<void>((resolve, reject) => {
    server.once("error", (cause) => reject(new UserError(messageOf(cause), { cause })));
    server.listen(port, "127.0.0.1", resolve);
  });
  return {
    port: (server.address() as { port: number }).port,
    async stop() {
      for (const socket of sockets) socket.destroy();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
