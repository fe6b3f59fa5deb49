import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { after } from "node:test";

/** Record types, from RFC 5246. */
const [CHANGE_CIPHER_SPEC, APPLICATION_DATA] = [20, 23];
const HEADER_SIZE = 5;

function* records(stream: Buffer) {
  for (let at = 0; at < stream.length; ) {
    const size = HEADER_SIZE + stream.readUInt16BE(at + 3);
    yield { type: stream[at]!, size };
    at += size;
  }
}

function describe(up: Buffer, down: Buffer) {
  const all = [...records(up), ...records(down)];
  const data = all.filter(({ type }) => type === APPLICATION_DATA);
  return {
    // In an abbreviated handshake, this is all that follows the hello.
    isResumed: [...records(down)][1]?.type === CHANGE_CIPHER_SPEC,
    bytes: up.length + down.length,
    dataRecords: data.length,
    dataBytes: data.reduce((sum, { size }) => sum + size, 0),
  };
}

/** Passes TLS connections on to a port of this machine, and describes each when it has ended. */
export async function startTap(target: number) {
  const ended: ReturnType<typeof describe>[] = [];
  const server = createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
    const broker = connect({ host: "127.0.0.1", port: target, noDelay: true });
    const [up, down]: [Buffer[], Buffer[]] = [[], []];
    client.on("data", (bytes: Buffer) => up.push(bytes)).on("error", () => broker.end());
    broker.on("data", (bytes: Buffer) => down.push(bytes)).on("error", () => client.end());
    broker.on("close", () => ended.push(describe(Buffer.concat(up), Buffer.concat(down))));
    client.pipe(broker).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  after(() => server.close());
  return { port: (server.address() as AddressInfo).port, ended };
}
