// Checks for values that users type: those of values.ts, and those that need Node.
import { isIP } from "node:net";
import { integer, invalid } from "./values.js";

export * from "./values.js";

export function host(text: string): string {
  if (isIP(text) || /^[a-z\d]([a-z\d.-]{0,251}[a-z\d])?$/i.test(text)) return text.toLowerCase();
  throw invalid("It must be a host name or an IP address, with no scheme or port.");
}

export function hostAndPort(text: string): { host: string; port: number } {
  const [, name, port] = /^\[?(.+?)\]?:(\d+)$/.exec(text) ?? [];
  if (!name || !port) throw invalid("Write it as host:port.");
  return { host: host(name), port: integer(1, 65_535)(port) };
}
