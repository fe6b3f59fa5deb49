// Stands before a node, and plays the part of a provider with limits and bad days.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface Call {
  id: number;
  method: string;
  params: unknown[];
}

/** An HTTP status and body, in place of the node's; or no answer ever. */
export type Interference = [status: number, body: unknown] | "hang" | undefined;

export async function startProxy(target: string) {
  const server = createServer(async (request, response) => {
    try {
      const body = await text(request);
      const calls: Call[] = [JSON.parse(body)].flat();
      const own = proxy.interfere(calls);
      if (own === "hang") return;
      if (own) return void response.writeHead(own[0]).end(JSON.stringify(own[1]));
      const headers = { "content-type": "application/json" };
      const answer = await (await fetch(target, { method: "POST", headers, body })).text();
      proxy.served.push(...calls.map(({ method }) => method));
      response.end(answer);
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const proxy = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    served: [] as string[],
    interfere: (_calls: Call[]): Interference => undefined,
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
  return proxy;
}
