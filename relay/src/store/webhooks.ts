// How far each webhook's receiver has come in the feed.

import { query, type Session } from "./session.js";

export interface Delivery {
  /** The cursor up to which the receiver has acknowledged. */
  delivered: string;
  /** The size of the message after that, if one may have been sent; else 0. */
  sending: number;
}

export async function readDelivery(session: Session, id: string): Promise<Delivery> {
  const sql = "select delivered, sending from webhooks where id = ?";
  return (await query<Delivery>(session, sql, [id]))[0] ?? { delivered: "", sending: 0 };
}

/** False if another relay has changed it meanwhile. */
export async function changeDelivery(session: Session, id: string, from: Delivery, to: Delivery) {
  const sql = `insert into webhooks (id, delivered, sending) values (?, ?, ?)
    on conflict (id) do update set delivered = excluded.delivered, sending = excluded.sending
    where webhooks.delivered = ? and webhooks.sending = ? returning 1`;
  const values = [id, to.delivered, to.sending, from.delivered, from.sending];
  return (await query(session, sql, values)).length > 0;
}
