// What relays share about each device that sends packets: its sessions and its exchanges.

import type { Exchange } from "../domain/packets/exchange.js";
import type { Sessions } from "../domain/packets/session.js";
import type { Hex } from "../protocol/bytes.js";
import { IS_SHUT_OUT } from "./enrolment.js";
import { inTransaction, query, type Session } from "./session.js";

export interface LinkState extends Sessions {
  exchanges: Exchange[];
}

export interface DeviceLink {
  state: LinkState;
  /** From its last poll. */
  relayPrefix: Hex | null;
}

type Row = { device: Hex; state: string; relayPrefix: Hex | null };

const BLANK = JSON.stringify({ exchanges: [] } satisfies LinkState);

/** Changes these devices' links in one transaction. Only those that the relay serves have one. */
export function changeLinks<T>(
  store: Session,
  devices: Iterable<Hex>,
  change: (links: Map<Hex, DeviceLink>) => T,
): Promise<T> {
  const addresses = [...new Set(devices)];
  const isServed = `d.address in (${addresses.map(() => "?")}) and not coalesce(${IS_SHUT_OUT}, false)`;
  return inTransaction(store, async (session) => {
    // In order of address, so that two relays cannot each wait for the other.
    await query(
      session,
      `insert into links (device, state) select address, '${BLANK}' from devices as d
        where ${isServed} order by address on conflict do nothing`,
      addresses,
    );
    const rows = await query<Row>(
      session,
      `select l.device, l.state, a.relay_prefix as "relayPrefix" from links as l
        join devices as d on d.address = l.device join accounts as a on a.address = l.device
        where ${isServed} order by l.device ${store.dialect === "postgres" ? "for update of l" : ""}`,
      addresses,
    );
    const links = new Map<Hex, DeviceLink>(
      rows.map(({ device, state, relayPrefix }) => [
        device,
        { state: JSON.parse(state), relayPrefix },
      ]),
    );
    const result = change(links);
    for (const { device, state: before } of rows) {
      const state = JSON.stringify(links.get(device)?.state);
      if (state === before) continue;
      await query(session, "update links set state = ? where device = ?", [state, device]);
    }
    return result;
  });
}
