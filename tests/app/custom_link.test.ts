/** Runs the image of samples/custom_link that FIRMWARE names, through that sample's gateway. */
import assert from "node:assert/strict";
import { createSocket, type RemoteInfo } from "node:dgram";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { packagePath } from "../../relay/src/common/paths.js";
import { makeReadings, readInput } from "../../relay/src/tools/demo/input.js";
import { startChild, stopChild } from "../../relay/src/tools/runners/child.js";
import { drain, record } from "../../relay/src/tools/runners/runners.js";
import { Random } from "../faults/simulation/random.js";
import { startStack } from "../relay/support/stack.js";
import { scratchFolder } from "../relay/support/waiting.js";
import { boot, notarised } from "./support.js";

const OCCUPANCY = packagePath("../shared/vectors/occupancy/datatraining.txt");
const TOKEN = "the-token-of-the-gateway";

/** In each direction it loses a fifth of the packets, repeats some, and lets some be overtaken. */
async function startAir(gatewayPort: number) {
  const random = new Random(1);
  const socket = createSocket("udp4").unref();
  const seen = { up: 0, down: 0, longest: 0 };
  let device: RemoteInfo;
  socket.on("message", (packet, from) => {
    const isUp = from.port !== gatewayPort;
    if (isUp) device = from;
    seen[isUp ? "up" : "down"]++;
    seen.longest = Math.max(seen.longest, packet.length);
    const pass = () => socket.send(packet, isUp ? gatewayPort : device.port, "127.0.0.1");
    if (random.chance(0.2)) return;
    if (random.chance(0.05)) setTimeout(pass, random.between(1, 500));
    if (random.chance(0.05)) setTimeout(pass, random.between(1, 10));
    else pass();
  });
  await once(socket.bind(0, "127.0.0.1"), "listening");
  return { port: socket.address().port, seen };
}

test(
  "the occupancy data is at hand",
  {
    skip: !existsSync(OCCUPANCY) && "made-up readings stand in",
  },
  async () => assert.equal((await readInput(OCCUPANCY)).length, 8144),
);

test("every reading crosses a lossy 51-byte link and a carrier, and passes the audit", async (t) => {
  const input = existsSync(OCCUPANCY) ? await readInput(OCCUPANCY) : makeReadings(2000);
  const readings = input.map(({ bytes }) => bytes);
  const folder = scratchFolder();
  const tokenFile = join(folder, "gateway.token");
  writeFileSync(tokenFile, TOKEN);
  const stack = await startStack(folder, { http: { port: 0 }, carriers: { air: { tokenFile } } });
  after(stack.stop);
  const { shell } = await boot();
  const address = await stack.admit(shell);

  const script = packagePath("samples/custom_link/gateway.mjs");
  process.env.CARRIER_TOKEN = TOKEN;
  const gateway = startChild(process.execPath, [script, stack.relay.httpUrl!, address]);
  after(() => stopChild(gateway));
  const air = await startAir(Number.parseInt(`${await once(gateway.stdout!, "data")}`, 10));
  await shell.run(`gateway 127.0.0.1:${air.port}`);

  for (const reading of readings) await record(shell, reading);
  await drain(shell, 600_000);
  assert.deepEqual(await notarised(stack, address), readings);

  const bytes = Buffer.concat(readings).length;
  t.diagnostic(`${readings.length} readings, ${bytes} bytes: ${JSON.stringify(air.seen)}`);
  assert.equal(air.seen.longest, 51);
  // Sending whole messages again would take over a hundred times their fragments.
  assert(air.seen.up < (3 * bytes) / 48);
});
