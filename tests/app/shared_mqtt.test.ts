/** Runs the image of samples/shared_mqtt that FIRMWARE names, on a broker that the relay shares. */
import assert from "node:assert/strict";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { after, test } from "node:test";
import mqtt from "mqtt";
import { drain } from "../../relay/src/tools/runners/runners.js";
import { runMosquitto } from "../relay/support/servers.js";
import { startStack } from "../relay/support/stack.js";
import { freePort, scratchFolder, until } from "../relay/support/waiting.js";
import { boot, notarised, untilState } from "./support.js";

test("the application's commands and Etch's batches share one connection, and its loss", async () => {
  const port = await freePort();
  after((await runMosquitto(`listener ${port} 127.0.0.1\nallow_anonymous true\n`)).stop);
  const url = `mqtt://127.0.0.1:${port}`;
  const stack = await startStack(scratchFolder(), { broker: { url } });
  after(stack.stop);
  const operator = await mqtt.connectAsync(url);
  after(() => operator.endAsync(true));
  const reported: string[] = [];
  operator.on("message", (_, payload) => reported.push(`${payload}`));
  await operator.subscribeAsync("lamp/state");

  const connections: Socket[] = [];
  const proxy = createServer((socket) => {
    const broker = connect(port, "127.0.0.1").on("error", () => socket.destroy());
    connections.push(socket.on("error", () => {}).on("close", () => broker.destroy()));
    socket.pipe(broker).pipe(socket);
  }).unref();
  await once(proxy.listen(0, "127.0.0.1"), "listening");

  const { shell } = await boot();
  // Enrolled first: an idle device that was refused asks again only when it has a batch.
  const address = await stack.admit(shell);
  await shell.run(`server 127.0.0.1:${(proxy.address() as AddressInfo).port}`);
  const commands: string[] = [];
  async function command(count: number) {
    await untilState(shell, "ready");
    for (let left = count; left > 0; left--) {
      commands.push(`level ${commands.length}`);
      operator.publish("lamp/set", commands.at(-1)!);
    }
    await until(async () => reported.length === commands.length);
    await drain(shell);
  }

  await command(600);
  assert.equal(connections.length, 1);
  connections[0]!.destroy();
  await until(async () => connections.length === 2);
  await command(10);

  assert.deepEqual(reported, commands);
  assert.deepEqual((await notarised(stack, address)).map(String), commands);
  assert.equal(connections.length, 2);
});
