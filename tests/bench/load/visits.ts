// Devices that sleep: each connects, polls, hands over one signed batch, and leaves once it is stored.
import { ModelDevice } from "../../relay/support/device.js";
import { connectDevice, disconnect } from "./connection.js";

/** As the firmware, for an answer. */
const ANSWER_MS = 3000;
const MAX_POLLS = 40;
/** A burst of connections overflows the broker's listen queue, and firmware too would try again. */
const MAX_VISITS = 5;

/** Resolves with the time from connecting to `stored`, or with nothing if that never came. */
function visit(device: ModelDevice, broker: URL): Promise<number | undefined> {
  const start = performance.now();
  const socket = connectDevice(device, broker);
  return new Promise((resolve) => {
    let polls = 0;
    const leave = (ms?: number) => {
      clearInterval(timer);
      device.send = device.onMessage = () => {};
      disconnect(socket);
      resolve(ms);
    };
    const timer = setInterval(() => (++polls < MAX_POLLS ? device.poll() : leave()), ANSWER_MS);
    socket.on("error", () => {});
    socket.on("close", () => {
      clearInterval(timer);
      resolve(undefined);
    });
    device.onMessage = (message) => {
      if (message.type === "progress" && message.signed?.storedIndex === device.end)
        leave(performance.now() - start);
    };
    device.poll();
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
