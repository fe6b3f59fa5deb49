// Devices that sleep: each connects, polls, hands over one signed batch, and leaves once it is stored.
import { connect } from "node:net";
import { downTopic, upTopic } from "../../../relay/src/protocol/topics.js";
import { ModelDevice } from "../../relay/support/device.js";

/** As the firmware, for an answer. */
const ANSWER_MS = 3000;
const MAX_POLLS = 40;
/** A burst of connections overflows the broker's listen queue, and firmware too would try again. */
const MAX_VISITS = 5;
const [CONNECT, PUBLISH, SUBSCRIBE, DISCONNECT] = [0x10, 0x30, 0x82, 0xe0];

/* MQTT 3.1.1 by hand, as a library takes more CPU for each connection than the relay does for its batch. */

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

/** Resolves with the time from connecting to `stored`, or with nothing if that never came. */
function visit(device: ModelDevice, broker: URL): Promise<number | undefined> {
  const { address } = device;
  const start = performance.now();
  const socket = connect({ host: broker.hostname, port: Number(broker.port), noDelay: true });
  return new Promise((resolve) => {
    let [unread, polls] = [Buffer.alloc(0), 0];
    const leave = (ms?: number) => {
      clearInterval(timer);
      device.send = device.onMessage = () => {};
      // A reset leaves no port in TIME_WAIT, of which there are too few for so many devices.
      socket.write(packet(DISCONNECT), () => socket.resetAndDestroy());
      resolve(ms);
    };
    const timer = setInterval(() => (++polls < MAX_POLLS ? device.poll() : leave()), ANSWER_MS);
    socket.on("error", () => {});
    socket.on("close", () => {
      clearInterval(timer);
      resolve(undefined);
    });
    socket.on("data", (chunk) => {
      unread = readPackets(Buffer.concat([unread, chunk]), (payload) => device.receive(payload));
    });
    device.send = (payload) => void socket.write(packet(PUBLISH, text(upTopic(address)), payload));
    device.onMessage = (message) => {
      if (message.type === "progress" && message.signed?.storedIndex === device.end)
        leave(performance.now() - start);
    };
    socket.cork();
    // Level 4, a user name and a clean session, and no keep-alive.
    socket.write(
      packet(CONNECT, text("MQTT"), Buffer.of(4, 0x82, 0, 0), text(address), text(address)),
    );
    socket.write(packet(SUBSCRIBE, Buffer.of(0, 1), text(downTopic(address)), Buffer.of(0)));
    device.poll();
    socket.uncork();
  });
}

/** Closes a batch. The device signs it now, as firmware does, and not when it connects. */
export function closeBatch(device: ModelDevice): void {
  device.progress = undefined;
  const job = device.record();
  const message = ModelDevice.prototype.signedMessage.call(device, job);
  device.signedMessage = (wanted, count) =>
    wanted === job ? message : ModelDevice.prototype.signedMessage.call(device, wanted, count);
}

/** Gives the time to `stored` of each device that heard it. */
export async function visitAll(
  devices: ModelDevice[],
  url: string,
  atOnce: number,
): Promise<number[]> {
  const [broker, storedMs] = [new URL(url), [] as number[]];
  let next = 0;
  const work = async () => {
    while (next < devices.length) {
      const device = devices[next++]!;
      let ms: number | undefined;
      for (let visits = 0; ms === undefined && visits < MAX_VISITS; visits++)
        ms = await visit(device, broker);
      if (ms !== undefined) storedMs.push(ms);
    }
  };
  await Promise.all(Array.from({ length: atOnce }, work));
  return storedMs;
}
