// Sends messages as https://www.standardwebhooks.com specifies.

import { createHmac } from "node:crypto";
import { UserError } from "../../common/errors.js";
import { readUserText } from "../../common/files.js";
import type { Message } from "../../service/feed/messages.js";

const TIMEOUT_MS = 20_000;
/** 24 to 64 bytes. */
const SECRET = /^whsec_([A-Za-z0-9+/]{32,86}={0,2})$/;

export class DeliveryError extends Error {
  constructor(
    message: string,
    /** How long the receiver asked to be left alone. */
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }
}

/** A file may hold several, while a receiver changes from one to the next. */
export async function readSecrets(file: string): Promise<Buffer[]> {
  return (await readUserText(file, 1 << 20))
    .trim()
    .split(/\s+/)
    .map((word) => {
      const base64 = SECRET.exec(word)?.[1];
      if (base64) return Buffer.from(base64, "base64");
      throw new UserError(
        `${file} must hold whsec_ and 24 to 64 bytes in base64, as from: echo whsec_$(openssl rand -base64 32)`,
      );
    });
}

function headersOf({ id, body }: Message, secrets: readonly Buffer[]): Headers {
  const timestamp = `${Math.floor(Date.now() / 1000)}`;
  const sign = (secret: Buffer) =>
    `v1,${createHmac("sha256", secret).update(`${id}.${timestamp}.${body}`).digest("base64")}`;
  return new Headers({
    "content-type": "application/json",
    "user-agent": "etch",
    "webhook-id": id,
    "webhook-timestamp": timestamp,
    "webhook-signature": secrets.map(sign).join(" "),
  });
}

/** Throws unless the receiver answers 2xx. A redirect is not followed. */
export async function postMessage(
  address: string,
  secrets: readonly Buffer[],
  message: Message,
  closing: AbortSignal,
) {
  const url = new URL(address);
  const headers = headersOf(message, secrets);
  if (url.username || url.password) {
    const pair = `${decodeURIComponent(url.username)}:${decodeURIComponent(url.password)}`;
    headers.set("authorization", `Basic ${Buffer.from(pair).toString("base64")}`);
    url.username = url.password = "";
  }
  closing.throwIfAborted();
  // AbortSignal.any would leave a little behind in `closing` for each message.
  const request = new AbortController();
  const giveUp = () => request.abort(new DeliveryError(`no answer in ${TIMEOUT_MS} ms`));
  const timer = setTimeout(giveUp, TIMEOUT_MS);
  closing.addEventListener("abort", giveUp);
  try {
    const { signal } = request;
    const response = await fetch(url, {
      method: "POST",
      headers,
      body: message.body,
      redirect: "manual",
      signal,
    });
    await response.body?.cancel();
    if (response.ok) return;
    const wait = response.headers.get("retry-after") ?? "";
    const waitMs = Number(wait) * 1000 || Date.parse(wait) - Date.now() || 0;
    throw new DeliveryError(`it answered ${response.status}`, waitMs);
  } catch (error) {
    // fetch says only that it failed.
    throw (error as Error).cause ?? error;
  } finally {
    clearTimeout(timer);
    closing.removeEventListener("abort", giveUp);
  }
}
