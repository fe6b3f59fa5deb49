import { once } from "node:events";
import { type AddressInfo, createServer, isIPv6, type Socket } from "node:net";
import { createServer as createTlsServer, type TLSSocket } from "node:tls";
import { Aedes, type Client } from "aedes";
import { messageOf, UserError } from "../../common/errors.js";
import { NO_BYTES } from "../../protocol/bytes.js";
import { MAX_MESSAGE_SIZE } from "../../protocol/codes.js";
import { downTopic, senderOf, topicRoot, upTopic } from "../../protocol/topics.js";
import { type Credentials, type Link, type Receiver, requireTls } from "./link.js";

/** Aedes buffers a packet of any size, so a client that sends this much with none whole is cut. */
const MAX_UNPARSED_BYTES = 256 * MAX_MESSAGE_SIZE;
/** The name of the certificate that may speak for any device. */
const BRIDGE_NAME = "bridge";

export interface EmbeddedOptions extends Credentials {
  host: string;
  port: number;
  topicPrefix?: string;
}

const isAddress = (name: string): boolean => senderOf(upTopic(name)) === name;
const nameOn = (socket: unknown) => `${(socket as TLSSocket).getPeerCertificate().subject?.CN}`;

/** A broker inside the relay, for one machine or a small fleet. A device gets only its own topics. */
export async function startEmbeddedBroker(
  options: EmbeddedOptions,
  receive: Receiver,
): Promise<Link> {
  const { host, port, ca, cert, key, topicPrefix } = options;
  const secure = Boolean(ca && cert && key);
  requireTls({ host, cert: secure ? cert : undefined });
  const unparsed = new Map<unknown, number>();
  const mayUse = (client: Client, topic: string, own: typeof upTopic) =>
    isAddress(client.id)
      ? topic === own(client.id, topicPrefix)
      : topic.startsWith(topicRoot(topicPrefix));

  const broker = await Aedes.createBroker({
    concurrency: 100_000,
    drainTimeout: 10_000,
    maxClientsIdLength: 64,
    authenticate(client, _name, _password, done) {
      if (!secure) return done(null, true);
      const name = nameOn(client.conn);
      done(
        null,
        isAddress(name) ? client.id === name : name === BRIDGE_NAME && !isAddress(client.id),
      );
    },
    authorizePublish(client, packet, done) {
      if (!client) return done(null);
      const device = senderOf(packet.topic, topicPrefix);
      if (!device || !mayUse(client, packet.topic, upTopic))
        return done(new Error("not its topic"));
      unparsed.set(client.conn, 0);
      packet.retain = false;
      receive(device, packet.payload as Buffer);
      // Aedes would keep it until a PUBREL that may never come.
      if (packet.qos === 2) packet.payload = NO_BYTES;
      done(null);
    },
    authorizeSubscribe(client, subscription, done) {
      done(null, mayUse(client, subscription.topic, downTopic) ? subscription : null);
    },
  });
  broker.on("ping", (_, client) => unparsed.set(client.conn, 0));

  const serve = (socket: Socket) => {
    socket.setNoDelay();
    broker.handle(socket);
    unparsed.set(socket, 0);
    socket.on("close", () => unparsed.delete(socket));
    socket.on("data", (chunk) => {
      const bytes = (unparsed.get(socket) ?? 0) + chunk.length;
      unparsed.set(socket, bytes);
      if (bytes > MAX_UNPARSED_BYTES) socket.destroy();
    });
  };
  const mutual = { ca, cert, key, requestCert: true, handshakeTimeout: 60_000 };
  const server = secure ? createTlsServer(mutual, serve) : createServer(serve);
  const sockets = new Set<Socket>();
  server.on("connection", (socket: Socket) => {
    sockets.add(socket.on("close", () => sockets.delete(socket)));
  });
  const close = async () => {
    server.close();
    await new Promise<void>((resolve) => broker.close(resolve));
    for (const socket of sockets) socket.destroy();
  };
  try {
    await once(server.listen({ host, port, backlog: 4096 }), "listening");
  } catch (cause) {
    await close();
    throw new UserError(`cannot start the broker: ${messageOf(cause)}`, { cause });
  }

  const bound = (server.address() as AddressInfo).port;
  const flags = { cmd: "publish", qos: 0, dup: false, retain: false } as const;
  return {
    url: `${secure ? "mqtts" : "mqtt"}://${isIPv6(host) ? `[${host}]` : host}:${bound}`,
    port: bound,
    connected: () => server.listening,
    publish(device, payload) {
      const topic = downTopic(device, topicPrefix);
      if (!broker.closed) broker.publish({ ...flags, topic, payload }, () => {});
    },
    close,
  };
}
