import { messageOf } from "../common/errors.js";
import { sendNext } from "../service/feed/messages.js";
import type { Logger } from "../service/options.js";
import type { Store } from "../store/store.js";
import { DeliveryError, postMessage, readSecrets } from "../transport/http/webhook.js";
import type { Config } from "./config.js";
import { Ticker } from "./ticker.js";

const POLL_MS = 250;
const FIRST_RETRY_MS = 500;
const MAX_RETRY_MS = 300_000;

export type Receiver = Awaited<ReturnType<typeof readReceivers>>[number];

export function readReceivers({ webhooks }: Config) {
  return Promise.all(
    Object.entries(webhooks).map(async ([name, { url, secretFile }]) => {
      return { name, url, secrets: await readSecrets(secretFile) };
    }),
  );
}

/** Pushes the feed to one receiver, on a loop of its own, so that nothing else waits for it. */
export class Webhook {
  failures = 0;
  private retryAt = 0;
  private readonly closing = new AbortController();
  private readonly ticker: Ticker;

  /** Of several relays, only the one that drives sends. */
  constructor(
    private readonly receiver: Receiver,
    private readonly store: Store,
    isDriving: () => boolean,
    private readonly log: Logger,
  ) {
    const isDue = () => isDriving() && performance.now() >= this.retryAt;
    this.ticker = new Ticker(async () => isDue() && this.tick(), POLL_MS);
  }

  private async tick(): Promise<boolean> {
    const { name, url, secrets } = this.receiver;
    const { signal } = this.closing;
    try {
      const sent = await sendNext(this.store, name, (message) =>
        postMessage(url, secrets, message, signal),
      );
      if (this.failures > 0) this.log.info({ webhook: name }, "the webhook works again");
      this.failures = 0;
      return sent;
    } catch (error) {
      if (signal.aborted) return false;
      const asked = error instanceof DeliveryError ? error.retryAfterMs : 0;
      const wait = FIRST_RETRY_MS * 2 ** this.failures++ * (1 + Math.random() / 2);
      this.retryAt = performance.now() + Math.min(Math.max(wait, asked), MAX_RETRY_MS);
      this.log.warn(
        { webhook: name, error: messageOf(error) },
        "cannot deliver; it will be tried again",
      );
      return false;
    }
  }

  stop(): Promise<void> {
    this.closing.abort();
    return this.ticker.stop();
  }
}
