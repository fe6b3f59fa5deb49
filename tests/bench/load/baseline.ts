// The obvious relay: mqtt.js, broadcastTransaction, wait, acknowledge. It checks and stores nothing.
import { readFileSync } from "node:fs";
import { hexlify, JsonRpcProvider } from "ethers";
import mqtt from "mqtt";

const { rpc, chainId, broker } = JSON.parse(process.argv[2]!);
const provider = new JsonRpcProvider(rpc, chainId, { staticNetwork: true, pollingInterval: 500 });
const [ca, cert, key] = [broker.ca, broker.cert, broker.key].map((file) => readFileSync(file));
const client = await mqtt.connectAsync(broker.url, { ca, cert, key });

client.on("message", async (topic, raw) => {
  try {
    const sent = await provider.broadcastTransaction(hexlify(raw));
    await sent.wait();
    client.publish(topic.replace(/up$/, "down"), sent.hash);
  } catch (error) {
    console.error(error);
  }
});
await client.subscribeAsync("etch/v1/+/up");
console.log("started");
