import { messageOf } from "../../common/errors.js";
import type { Hex } from "../../protocol/bytes.js";
import type { SigningKey } from "../../protocol/keys.js";
import { decodeBatchList, encodeVerdict, isBatchList } from "../../protocol/sawtooth.js";
import { findEnrolment } from "../../store/enrolment.js";
import type { Store } from "../../store/store.js";
import type { Inbound } from "../ingest/messages.js";
import type { Logger } from "../options.js";
import { RestApi } from "./rest.js";

/** Each takes a connection to the REST API. Other devices are served when they ask again. */
const MAX_FOLLOWED = 256;

export interface ForwarderOptions {
  url: string;
  store: Store;
  key: SigningKey;
  log: Logger;
  publish(device: Hex, message: Buffer): void;
}

export interface Forwarder {
  /** Starts on the Sawtooth batches in a group of messages, and returns the others. */
  take(group: Inbound[]): Inbound[];
  close(): Promise<void>;
}

/** Stores nothing: a device repeats its batch until it has the verdict, and the chain knows that. */
export function forwarder({ url, store, key, log, publish }: ForwarderOptions): Forwarder {
  const stop = new AbortController();
  const rest = new RestApi(url, stop.signal);
  const followed = new Map<Hex, Promise<void>>();

  async function forward(device: Hex, message: Uint8Array): Promise<void> {
    const { id, batchList } = decodeBatchList(message);
    const enrolment = await findEnrolment(store, device);
    if (enrolment?.revokedAt !== null) throw new Error("the device is not enrolled, or is revoked");
    const { status, reason } = await rest.follow(id, batchList);
    if (status === "INVALID") log.warn({ device, id, reason }, "invalid Sawtooth batch");
    if (status === "COMMITTED" || status === "INVALID") {
      publish(device, encodeVerdict(key, device, id, status));
    }
  }

  function start({ device, payload }: Inbound): void {
    if (followed.has(device) || followed.size >= MAX_FOLLOWED || stop.signal.aborted) return;
    const work = forward(device, payload)
      .catch((error) => log.warn({ device, error: messageOf(error) }, "Sawtooth batch not settled"))
      .finally(() => followed.delete(device));
    followed.set(device, work);
  }

  return {
    take(group) {
      group.filter(({ payload }) => isBatchList(payload)).forEach(start);
      return group.filter(({ payload }) => !isBatchList(payload));
    },
    async close() {
      stop.abort();
      await Promise.all(followed.values());
    },
  };
}
