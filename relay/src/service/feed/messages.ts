// The feed as a series of messages for one receiver. Each is sent until it is acknowledged.

import { hash } from "node:crypto";
import type { Session } from "../../store/session.js";
import { changeDelivery, readDelivery } from "../../store/webhooks.js";
import { readFeed, timeOf } from "./feed.js";

const ITEMS_PER_MESSAGE = 250;

export interface Message {
  id: string;
  body: string;
}

/**
 * Sends the receiver's next message, and says whether there was one. Its size is stored before it
 * leaves, so any relay that sends it again gives it the same id and content.
 */
export async function sendNext(
  store: Session,
  name: string,
  send: (message: Message) => Promise<void>,
) {
  const before = await readDelivery(store, name);
  const { delivered } = before;
  const { page, size } = await readFeed(store, delivered, before.sending || ITEMS_PER_MESSAGE);
  if (size === 0) return false;
  const sending = { delivered, sending: size };
  if (before.sending !== size && !(await changeDelivery(store, name, before, sending)))
    return false;
  await send({
    id: `msg_${hash("sha256", `${name} ${delivered} ${page.next}`).slice(0, 32)}`,
    body: JSON.stringify({ type: "etch.feed", timestamp: timeOf(page.next), data: page }),
  });
  await changeDelivery(store, name, sending, { delivered: page.next, sending: 0 });
  return true;
}
