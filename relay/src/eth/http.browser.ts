import type { Post } from "./rpc.js";

export const sleep = (ms: number, ..._: unknown[]) => new Promise((wake) => setTimeout(wake, ms));

export function openHttp(url: URL, timeoutMs: number, closing: AbortSignal): Post {
  const headers = { "content-type": "application/json" };
  return async (body) => {
    const signal = AbortSignal.any([closing, AbortSignal.timeout(timeoutMs)]);
    const response = await fetch(url, { method: "POST", headers, body, signal });
    return {
      status: response.status,
      text: await response.text(),
      retryAfter: response.headers.get("retry-after"),
    };
  };
}
