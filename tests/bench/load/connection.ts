// MQTT 3.1.1 by hand, as a library takes more CPU for each connection than the relay does for its batch.
import { connect, type Socket } from "node:net";
import { downTopic, upTopic } from "../../../relay/src/protocol/topics.js";
import { publishPacket } from "../../../relay/src/transport/mqtt/publish.js";
import type { ModelDevice } from "../../relay/support/device.js";

const [CONNECT, PUBLISH, SUBSCRIBE, DISCONNECT] = [0x10, 0x30, 0x82, 0xe0];

const text = (value: string) => Buffer.concat([Buffer.of(0, value.length), Buffer.from(value)]);

function packet(type: number, ...parts: Buffer[]): Buffer {
  const size = parts.reduce((sum, { length }) => sum + length, 0);
  const length = size < 128 ? [size] : [(size & 127) | 128, size >> 7];
  return Buffer.concat([Buffer.of(type, ...length), ...parts]);
}

/** Gives the payload of each whole PUBLISH, and returns the bytes that are left. */
function readPackets(bytes: Buffer, take: (payload: Buffer) => void): Buffer {
  while (bytes.length >= 2) {
    const start = bytes[1]! < 128 ? 2 : 3;
    const end = start + (bytes[1]! & 127) + (start === 3 ? bytes[2]! << 7 : 0);
    if (end > bytes.length) break;
    if (bytes[0] === PUBLISH) take(bytes.subarray(start + 2 + bytes.readUInt16BE(start), end));
    bytes = bytes.subarray(end);
  }
  return bytes;
}

/** The device may speak at once: the broker takes its packets in order. */
export function connectDevice(device: ModelDevice, broker: URL): Socket {
  const { address } = device;
  const socket = connect({ host: broker.hostname, port: Number(broker.port), noDelay: true });
  let unread: Buffer = Buffer.alloc(0);
  socket.on("data", (chunk) => {
    const bytes = unread.length > 0 ? Buffer.concat([unread, chunk]) : chunk;
    unread = readPackets(bytes, (payload) => device.receive(payload));
  });
  device.send = (payload) => void socket.write(publishPacket(upTopic(address), payload));
  // Level 4, a user name and a clean session, and no keep-alive.
  const hello = [text("MQTT"), Buffer.of(4, 0x82, 0, 0), text(address), text(address)];
  const topics = [Buffer.of(0, 1), text(downTopic(address)), Buffer.of(0)];
  socket.write(Buffer.concat([packet(CONNECT, ...hello), packet(SUBSCRIBE, ...topics)]));
  return socket;
}

/** A reset leaves no port in TIME_WAIT, of which there are too few for so many devices. */
export function disconnect(socket: Socket): void {
  socket.write(packet(DISCONNECT), () => socket.resetAndDestroy());
}
