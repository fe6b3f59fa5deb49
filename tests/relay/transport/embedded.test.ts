import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { test } from "node:test";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { generate } from "mqtt-packet";
import { upTopic } from "../../../relay/src/protocol/topics.js";
import { startEmbeddedBroker } from "../../../relay/src/transport/mqtt/embedded.js";

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

function bytesInBuffers(): number {
  // The first collection may leave buffers for the second to free.
  collectGarbage();
  collectGarbage();
  return process.memoryUsage().arrayBuffers;
}

test("QoS 2 messages that are never released are delivered, and not kept", async (t) => {
  let received = 0;
  const broker = await startEmbeddedBroker({ host: "127.0.0.1", port: 0 }, (_, payload) => {
    received += payload.length;
  });
  const socket = connect(broker.port, "127.0.0.1");
  t.after(() => [socket.destroy(), broker.close()]);
  const exchange = (packet) => Promise.all([once(socket, "data"), socket.write(generate(packet))]);
  const address = `0x${"11".repeat(20)}`;
  await exchange({ cmd: "connect", clientId: address, clean: false });

  const [before, payload] = [bytesInBuffers(), Buffer.alloc(100_000)];
  for (let messageId = 1; messageId <= 200; messageId++) {
    await exchange({ cmd: "publish", topic: upTopic(address), qos: 2, messageId, payload });
  }
  assert.equal(received, 200 * payload.length);
  assert.ok(bytesInBuffers() - before < received / 10);
});
