import type { Settings } from "../domain/settings.js";
import type { Tally } from "../domain/tally.js";
import type { Rpc } from "../eth/rpc.js";
import type { Hex } from "../protocol/bytes.js";
import type { SigningKey } from "../protocol/keys.js";
import type { Store } from "../store/store.js";
import type { Archive } from "./archive/archiver.js";

/** As pino's. */
export type Log = Record<"info" | "warn" | "error", (fields: object, message: string) => void>;

/** Told of what happens, for metrics. */
export interface Observer {
  tally?(tally: Tally): void;
  stored?(latencyMs: number): void;
  refused?(reason: number): void;
  submitted?(result: string, count: number): void;
  reorganised?(depth: number): void;
  funded?(wei: bigint): void;
}

/** All that the engine knows of the world. It has no timers or sockets of its own. */
export interface EngineOptions {
  store: Store;
  rpc: Rpc;
  /** Unix time in milliseconds. */
  now(): number;
  publish(device: Hex, payload: Buffer): void;
  /** Signs `final`. */
  key: SigningKey;
  /** Tells this relay from the others. */
  name: string;
  settings: Settings;
  /** Ends the driver's wait for slow gas estimates. Without it, the driver waits for them all. */
  patience?(): Promise<void>;
  treasury?: SigningKey;
  archive?: Archive;
  log?: Log;
  observer?: Observer;
}
