import type { Hex } from "./bytes.js";

/** A prefix is whole levels, such as `acme/lab`, for a broker that others use too. */
export const topicRoot = (prefix = ""): string => (prefix ? `${prefix}/etch/v1/` : "etch/v1/");

export const upTopic = (device: Hex, prefix?: string): string => `${topicRoot(prefix)}${device}/up`;
export const downTopic = (device: Hex, prefix?: string): string =>
  `${topicRoot(prefix)}${device}/down`;

/** The device whose uplink topic this is. */
export function senderOf(topic: string, prefix?: string): Hex | undefined {
  const root = topicRoot(prefix);
  if (!topic.startsWith(root)) return undefined;
  return /^(0x[0-9a-f]{40})\/up$/.exec(topic.slice(root.length))?.[1];
}
