import * as http from "node:http";
import * as https from "node:https";
import type { Post } from "./rpc.js";

export { setTimeout as sleep } from "node:timers/promises";

const MAX_RESPONSE_SIZE = 128 << 20;

/** Keeps its connections open until `closing` fires. */
export function openHttp(url: URL, timeoutMs: number, closing: AbortSignal): Post {
  const { Agent, request: send } = url.protocol === "https:" ? https : http;
  const agent = new Agent({ keepAlive: true, timeout: 4000 });
  closing.addEventListener("abort", () => agent.destroy());
  const headers = { "content-type": "application/json", "user-agent": "etch" };
  return (body) =>
    new Promise((resolve, reject) => {
      const request = send(url, { method: "POST", agent, headers }, (response) => {
        const chunks: Buffer[] = [];
        let size = 0;
        response.on("error", reject).on("data", (chunk: Buffer) => {
          chunks.push(chunk);
          size += chunk.length;
          if (size > MAX_RESPONSE_SIZE) request.destroy(new Error("the answer is too large"));
        });
        response.on("end", () =>
          resolve({
            status: response.statusCode ?? 0,
            text: Buffer.concat(chunks).toString(),
            retryAfter: response.headers["retry-after"],
          }),
        );
      });
      const giveUp = () => request.destroy(new Error(`no answer in ${timeoutMs} ms`));
      const timer = setTimeout(giveUp, timeoutMs);
      request.on("error", reject).on("close", () => clearTimeout(timer));
      request.end(body);
    });
}
