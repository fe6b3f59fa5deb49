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
