import type { Counters } from "../domain/counters.js";
import type { Settings } from "../domain/settings.js";
import type { Rpc } from "../eth/rpc.js";
import type { Signer } from "../eth/transact.js";
import type { Hex } from "../protocol/bytes.js";
import type { SigningKey } from "../protocol/keys.js";
import type { Archive } from "../store/archive/archive.js";
import type { Store } from "../store/store.js";
import type { Terms } from "./rounds/terms.js";

/** The part of pino's interface that the relay uses. */
export type Logger = Record<"info" | "warn" | "error", (fields: object, message: string) => void>;

/** Told of what happens, for metrics. */
export interface Observer {
  counted?(counters: Counters): void;
  stored?(latencyMs: number): void;
  refused?(reason: number): void;
  submitted?(result: string, count: number): void;
  reorganised?(depth: number): void;
  closed?(commitments: number): void;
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
  /** While the key is being changed, it signs for devices whose policy still names this one. */
  formerKey?: SigningKey;
  /** Tells this relay from the others. */
  name: string;
  settings: Settings;
  /** Resolves when slow gas estimates and searches for terms should be left for later. Without it, all are awaited. */
  estimateTimeout?(): Promise<void>;
  treasury?: SigningKey | Signer;
  /** The aggregators' keys, of which there are two while one replaces the other, and their terms. */
  aggregation?: { keys: (SigningKey | Signer)[]; readTerms(): Promise<Terms> };
  archive?: Archive;
  log?: Logger;
  observer?: Observer;
}
