// Carries one device's packets between a UDP port on this machine and the relay.
// Usage: CARRIER_TOKEN=... node gateway.mjs RELAY_URL DEVICE_ADDRESS [PORT]
import { createSocket } from "node:dgram";

const MOST_AT_ONCE = 64;
const [relay, device, port = "0"] = process.argv.slice(2);
const radio = createSocket("udp4");
const waiting = [];
let isPosting = false;
let heardFrom;

async function post(packets) {
  const response = await fetch(`${relay}/carry/${device}`, {
    method: "POST",
    headers: {
      authorization: `Bearer ${process.env.CARRIER_TOKEN}`,
      "content-type": "application/json",
    },
    body: JSON.stringify({ packets: packets.map((packet) => packet.toString("base64")) }),
    signal: AbortSignal.timeout(30_000),
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  for (const packet of answer.packets) {
    radio.send(Buffer.from(packet, "base64"), heardFrom.port, heardFrom.address);
  }
}

// A gateway may drop what it cannot deliver: the device sends it again.
radio.on("message", async (packet, from) => {
  heardFrom = from;
  if (waiting.length < MOST_AT_ONCE) waiting.push(packet);
  if (isPosting) return;
  isPosting = true;
  while (waiting.length > 0) {
    await post(waiting.splice(0)).catch((error) => console.error(error.message));
  }
  isPosting = false;
});
radio.bind(Number(port), "127.0.0.1", () => console.log(radio.address().port));
