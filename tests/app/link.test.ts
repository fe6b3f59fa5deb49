// The MQTT link against a broker that misbehaves, on native_sim with its clock sped up.
import assert from "node:assert/strict";
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { after, test } from "node:test";
import { POLICY_DEFAULTS, provisionCommand } from "../../relay/src/admin/owner/policy.js";
import { encodeDownlink } from "../../relay/src/protocol/downlink.js";
import { until } from "../relay/support/waiting.js";
import { boot, untilState } from "./support.js";

const [CONNECT, SUBSCRIBE, PINGREQ] = [0x10, 0x82, 0xc0];
const NOBODY = `0x${"11".repeat(20)}`;

const healthy = (): Record<number, string> => ({
  [CONNECT]: "20020000",
  [SUBSCRIBE]: "9003000100",
  [PINGREQ]: "d000",
});
let answers = healthy();
let pings = 0;
const sockets: Socket[] = [];
const server = createServer((socket) => {
  sockets.push(socket.on("error", () => {}));
  socket.on("data", (bytes: Buffer) => {
    // All that this device sends has a length of one byte.
    for (let at = 0; at < bytes.length; at += 2 + bytes[at + 1]!) {
      if (bytes[at] === PINGREQ) pings++;
      socket.write(answers[bytes[at]!] ?? "", "hex");
    }
  });
});
await once(server.listen(0, "127.0.0.1"), "listening");
after(() => server.close());

const brokerPort = (server.address() as AddressInfo).port;
const { shell, log } = await boot({ brokerPort, args: ["-rt-ratio=15"] });
const parties = { chainId: 31337n, contract: NOBODY, owner: NOBODY, relay: NOBODY };
await shell.run(provisionCommand({ ...POLICY_DEFAULTS, ...parties }));

/** A PUBLISH packet of under 16,384 bytes, on topic "t". */
function publish(payload: Buffer): Buffer {
  const length = payload.length + 3;
  const lengthBytes = length < 128 ? [length] : [(length & 127) | 128, length >> 7];
  return Buffer.concat([Buffer.from([0x30, ...lengthBytes, 0, 1, 0x74]), payload]);
}

const refusal = (nonce: number) =>
  publish(encodeDownlink({ type: "refused", nonce, reason: 2, text: "" }));
const logged = (text: string) => until(() => log.some((line) => line.includes(text)));

async function connection(): Promise<Socket> {
  answers = healthy();
  await shell.run("link down");
  await untilState(shell, "offline");
  await shell.run("link up");
  await untilState(shell, "syncing");
  log.length = 0;
  return sockets.at(-1)!;
}

test("a message that is too long does not block those behind it", async () => {
  const socket = await connection();
  socket.write(Buffer.concat([publish(Buffer.alloc(10_000)), refusal(7)]));
  await logged("refused nonce 7");
  assert.equal(sockets.at(-1), socket);
});

test("a message may come a byte at a time", async () => {
  const socket = (await connection()).setNoDelay();
  for (const byte of refusal(8)) {
    socket.write(Buffer.of(byte));
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
  await logged("refused nonce 8");
});

test("a message that never ends costs only the connection", async () => {
  const socket = await connection();
  socket.write(publish(Buffer.alloc(500)).subarray(0, 100));
  await until(() => sockets.at(-1) !== socket);
  await untilState(shell, "syncing");
});

test("answered pings keep a link, and an unanswered one ends it", async () => {
  const socket = await connection();
  pings = 0;
  await until(() => pings >= 2);
  assert.equal(sockets.at(-1), socket);
  delete answers[PINGREQ];
  await until(() => sockets.at(-1) !== socket);
});

test("refusals are retried with a growing, jittered wait", async () => {
  const socket = await connection();
  answers[SUBSCRIBE] = "9003000180";
  socket.destroy();
  const waits = () => log.flatMap((line) => line.match(/next try in (\d+) ms/)?.[1] ?? []);
  await logged("refused the subscription");
  answers[CONNECT] = "20020005";
  await until(() => waits().length >= 5);
  await logged("refused the connection");
  const shares = waits().map((ms, i) => Number(ms) / (1000 * 2 ** i));
  assert(
    shares.every((share) => share > 0.5 && share <= 1),
    `${waits()}`,
  );
  assert(new Set(shares).size > 1);
});
