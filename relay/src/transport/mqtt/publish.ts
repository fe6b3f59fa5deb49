const PUBLISH = 0x30;

/**
 * A PUBLISH packet with QoS 0 and no properties, for a topic in ASCII (MQTT 5, section 3.3). mqtt.js
 * writes one to its socket in six pieces, which costs several times as much.
 */
export function publishPacket(topic: string, payload: Buffer, protocolVersion?: number): Buffer {
  const hasProperties = protocolVersion === 5;
  const length = 2 + topic.length + Number(hasProperties) + payload.length;
  const packet = Buffer.allocUnsafe(5 + length);
  let at = packet.writeUInt8(PUBLISH);
  for (let rest = length; rest > 0; rest >>= 7) packet[at++] = rest > 127 ? rest | 128 : rest;
  at = packet.writeUInt16BE(topic.length, at);
  at += packet.write(topic, at, "latin1");
  if (hasProperties) packet[at++] = 0;
  packet.set(payload, at);
  return packet.subarray(0, at + payload.length);
}
