import type { Hex } from "./bytes.js";

export const upTopic = (device: Hex): string => `etch/v1/${device}/up`;
export const downTopic = (device: Hex): string => `etch/v1/${device}/down`;

/** The device whose uplink topic this is. */
export function senderOf(topic: string): Hex | undefined {
  return /^etch\/v1\/(0x[0-9a-f]{40})\/up$/.exec(topic)?.[1];
}
