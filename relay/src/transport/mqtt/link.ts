import { UserError } from "../../common/errors.js";
import { isLoopback } from "../../common/loopback.js";
import type { Hex } from "../../protocol/bytes.js";

export type Receiver = (device: Hex, payload: Buffer) => void;

/** The relay's way to its devices. It may lose messages: each device asks again. */
export interface Link {
  /** Where devices connect. */
  url: string;
  port: number;
  connected(): boolean;
  publish(device: Hex, payload: Buffer): void;
  close(): Promise<void>;
}

/** In PEM. */
export interface Credentials {
  ca?: string;
  cert?: string;
  key?: string;
}

/** MQTT without TLS is for loopback alone, whether the relay connects or listens. */
export function requireTls(broker: { url: string } | { host: string; cert?: string }): void {
  if ("url" in broker) {
    const { protocol, hostname } = new URL(broker.url);
    if (protocol === "mqtts:" || isLoopback(hostname)) return;
    throw new UserError(`broker.url must start with mqtts:// to reach ${hostname}`);
  }
  if (broker.cert || isLoopback(broker.host)) return;
  throw new UserError(`a broker on ${broker.host} needs broker.ca, broker.cert and broker.key`);
}
