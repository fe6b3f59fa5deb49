// Joins a message from its fragments, and sends its one reply in fragments, each only when asked.
import { fromHex, type Hex, NO_BYTES, toHex } from "../../protocol/bytes.js";
import {
  encodeFragment,
  encodeStatus,
  type Fragment,
  type LinkProfile,
  MAX_JOINED_SIZE,
  openJoined,
  splitReply,
} from "../../protocol/packets.js";

/** For each device and route. A late copy of an old fragment must not push out the one in hand. */
export const MAX_EXCHANGES = 3;
/** After this, the relay that was making a reply is taken to have died. */
const REPLY_WAIT_MS = 30_000;

/** One message and its reply. It is stored as JSON. */
export interface Exchange {
  /** The broker, or one carrier. No route can see or spoil another's exchanges. */
  route: string;
  id: number;
  /** By index, until the message is whole. */
  fragments: Record<number, Hex>;
  last?: number;
  joined?: LinkProfile & { at: number };
  reply?: Hex;
  /** Where to go on in the reply, if it goes one fragment at a time. */
  next?: number;
}

export const findExchange = (exchanges: Exchange[], route: string, id: number) =>
  exchanges.find((exchange) => exchange.id === id && exchange.route === route);

/** Finds or starts an exchange, and moves it to the end, where it is the last to be forgotten. */
export function useExchange(exchanges: Exchange[], route: string, id: number): Exchange {
  const known = findExchange(exchanges, route, id);
  const own = exchanges.filter((exchange) => exchange.route === route);
  const removed = known ?? (own.length >= MAX_EXCHANGES ? own[0] : undefined);
  if (removed) exchanges.splice(exchanges.indexOf(removed), 1);
  const exchange = known ?? { route, id, fragments: {} };
  exchanges.push(exchange);
  return exchange;
}

function discardFragments(exchange: Exchange): void {
  exchange.fragments = {};
  exchange.last = undefined;
}

/** Gives the payload, if this fragment makes it whole. */
export function addFragment(exchange: Exchange, fragment: Fragment, now: number) {
  if (exchange.joined) return undefined;
  const { fragments } = exchange;
  fragments[fragment.index] = toHex(fragment.data);
  if (fragment.isLast) exchange.last = fragment.index;

  const size = Object.values(fragments).reduce((sum, hex) => sum + hex.length / 2 - 1, 0);
  if (size > MAX_JOINED_SIZE) return void discardFragments(exchange);
  if (exchange.last === undefined) return undefined;
  const parts = Array.from({ length: exchange.last + 1 }, (_, index) => fragments[index]);
  if (!parts.every((part) => part !== undefined)) return undefined;

  const opened = openJoined(Buffer.concat(parts.map(fromHex)));
  discardFragments(exchange);
  if (opened) exchange.joined = { ...opened.profile, at: now };
  return opened?.payload;
}

export function statusOf({ id, fragments }: Exchange): Buffer {
  const held = Object.keys(fragments).reduce((bits, index) => bits + 2 ** Number(index), 0);
  return encodeStatus(id, held);
}

/** The fragments of the reply to send now, given those that the device holds. */
export function replyFragments(exchange: Exchange, held: number, now: number): Buffer[] {
  const { id, joined, reply, next = 0 } = exchange;
  if (!joined || (reply === undefined && Math.abs(now - joined.at) < REPLY_WAIT_MS)) return [];
  const parts = splitReply(reply === undefined ? NO_BYTES : fromHex(reply), joined);
  let indices = [...parts.keys()].filter((index) => ((held >>> index) & 1) === 0);
  if (joined.followsUplinks && indices.length > 0) {
    // In turn: a network server may still hold the last one for the uplink after this.
    const index = indices.find((each) => each >= next) ?? (indices[0] as number);
    exchange.next = index + 1;
    indices = [index];
  }
  return indices.map((index) => {
    const flags = { isLast: index === parts.length - 1, asks: index === indices.at(-1) };
    return encodeFragment({ id, index, ...flags, data: parts[index] as Buffer });
  });
}
