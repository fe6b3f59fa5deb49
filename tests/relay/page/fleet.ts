// A made-up fleet of 10,000, for the page's tests and its screenshot.
import { hash } from "node:crypto";
import { Registry } from "prom-client";
import { connect } from "../../../relay/src/eth/node.js";
import { DeviceState, Reason } from "../../../relay/src/protocol/codes.js";
import { enrol } from "../../../relay/src/store/enrolment.js";
import type { Store } from "../../../relay/src/store/store.js";
import type { World } from "../evidence/history.js";

const MINUTE = 60_000;
const SITES = ["Antwerp", "Bergen", "Cork", "Genoa", "Hamburg", "Lyon", "Porto", "Riga"];

export const addressOf = (n: number) => `0x${hash("sha256", `device ${n}`).slice(0, 40)}`;

export const httpOptions = ({ store, anvil, chainId }: World, faults: string[] = []) => ({
  ...{ store, node: connect(anvil.url, chainId), finality: 0, registry: new Registry() },
  ...{ faults: async () => faults, host: "127.0.0.1", port: 0 },
});

export async function seedFleet(store: Store, count: number): Promise<void> {
  const { db } = store;
  const now = Date.now();
  const label = (n: number) => `${SITES[n % SITES.length]} cold room ${n}`;
  await enrol(
    store,
    Array.from({ length: count }, (_, n) => ({ address: addressOf(n), label: label(n) })),
  );

  const troubles: Record<number, object> = {
    1008: { hold: Reason.noFunds, balance: "11000000000000", journal_end: 1846 },
    1201: { state: DeviceState.overCeiling, journal_end: 771 },
    2106: { last_contact: now - 3 * 1440 * MINUTE },
    4003: { hold: Reason.noFunds, balance: "9000000000000", journal_end: 1290 },
    5005: { state: DeviceState.fault },
    9001: { state: DeviceState.retired, journal_end: 0 },
    9002: { last_contact: null },
  };
  await db.transaction().execute(async (trx) => {
    for (let n = 0; n < count; n++) {
      const usual = {
        ...{ state: DeviceState.ready, probed_at: now, last_contact: now - ((n * 7919) % 900_000) },
        ...{ journal_end: (n * 31) % 60, balance: `${4000 + ((n * 613) % 6000)}000000000000` },
      };
      await trx
        .updateTable("accounts")
        .set({ ...usual, ...troubles[n] })
        .where("address", "=", addressOf(n))
        .execute();
    }
  });

  const samples = Array.from({ length: 60 }, (_, age) => {
    const wave = (speed: number) => 1 + Math.sin(age / speed) / 6 + ((age * 37) % 11) / 70;
    const batches = Math.round(39 * wave(7));
    return {
      ...{
        minute: now - (now % MINUTE) - age * MINUTE,
        stored: batches,
        finalised: batches,
        readings: 256 * batches,
      },
      ...{
        stored_ms: Math.round(batches * 9 * wave(3)),
        final_ms: Math.round(batches * 14 * MINUTE * wave(20)),
      },
      spent_gwei: batches * 23_810 * 0.02 * wave(5) ** 3,
    };
  });
  await db.insertInto("samples").values(samples).execute();
}
