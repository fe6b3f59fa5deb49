// Many devices, each with its own MQTT connection, and the two ways of driving them.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Progress } from "../../../relay/src/protocol/downlink.js";
import { type ModelDevice, reading } from "../../relay/support/device.js";
import { connectDevice, disconnect } from "./connection.js";

/** As the firmware: how long it waits for an answer, and then for news. */
const ANSWER_MS = 3000;
const NEWS_MS = 30_000;
const TICK_MS = 5;
const GIVE_UP_MS = 120_000;

export interface Pace {
  /** Transactions from each device. */
  rounds: number;
  /** The most that are offered in a second, and that may wait for a block at once. */
  perSecond: number;
  inFlight: number;
}

export interface Outcome {
  transactions: number;
  /** From the first being offered to the last being in a block. */
  seconds: number;
  /** From each being sent to its device hearing `stored`. */
  storedMs: number[];
}

/** One device's place in a run. */
interface Turn {
  device: ModelDevice;
  /** Transactions that wait for a poll's answer. */
  owed: number;
  /** When each nonce that is not yet stored was sent. */
  sentAt: Map<number, number>;
  included: number;
  askAt: number;
}

export class Crowd {
  private readonly sockets: Socket[] = [];

  constructor(readonly devices: ModelDevice[]) {}

  async connect(url: string): Promise<void> {
    for (let at = 0; at < this.devices.length; at += 50) {
      const next = this.devices
        .slice(at, at + 50)
        .map((device) => connectDevice(device, new URL(url)));
      this.sockets.push(...next);
      await Promise.all(next.map((socket) => once(socket, "data")));
    }
  }

  close(): void {
    for (const socket of this.sockets) disconnect(socket.on("error", () => {}));
  }

  /** Offers transactions at a pace, device after device, until `finished` or until none moves. */
  private async offer(
    pace: Pace,
    offer: (index: number) => void,
    included: () => number,
    finished: () => boolean,
  ) {
    const total = pace.rounds * this.devices.length;
    const start = performance.now();
    let [offered, credit, last, seen, movedAt] = [0, 0, start, 0, start];
    while (!finished() || offered < total) {
      const now = performance.now();
      credit = Math.min(credit + ((now - last) * pace.perSecond) / 1000, pace.perSecond / 10);
      last = now;
      for (; credit >= 1 && offered < total && offered - included() < pace.inFlight; credit--) {
        offer(offered++ % this.devices.length);
      }
      if (included() > seen) [seen, movedAt] = [included(), now];
      if (now - movedAt > GIVE_UP_MS) break;
      await sleep(TICK_MS);
    }
    return { transactions: total, seconds: (movedAt - start) / 1000 };
  }

  /**
   * Each transaction is a whole exchange, as for a device that has just woken: it polls for fees,
   * commits one reading, and hears stored, included and final.
   */
  async runEtch(pace: Pace): Promise<Outcome> {
    const storedMs: number[] = [];
    let included = 0;
    const busy = new Set<Turn>();
    const hear = (turn: Turn, { stored, included: count, gas, tag }: Progress) => {
      const { device, sentAt } = turn;
      const now = performance.now();
      for (const [nonce, at] of sentAt) {
        if (nonce < stored && sentAt.delete(nonce)) storedMs.push(now - at);
      }
      if (gas === 0n) return;
      included += Math.max(0, count - turn.included);
      turn.included = Math.max(count, turn.included);
      for (; tag !== 0 && turn.owed > 0; turn.owed--) {
        const { signed } = device.record();
        if (signed) sentAt.set(signed.nonce, now);
      }
      turn.askAt = now + (sentAt.size + turn.owed > 0 ? ANSWER_MS : NEWS_MS);
    };
    const turns = this.devices.map((device) => {
      const turn: Turn = { device, owed: 0, sentAt: new Map(), included: device.next, askAt: 0 };
      device.onMessage = (message) => {
        if (message.type === "progress") hear(turn, message);
        if (device.idle && turn.owed === 0 && turn.included === device.next) busy.delete(turn);
      };
      return turn;
    });
    const ask = (turn: Turn) => {
      turn.askAt = performance.now() + ANSWER_MS;
      turn.device.poll();
    };
    const estimateTimeout = setInterval(() => {
      for (const turn of busy) if (turn.askAt < performance.now()) ask(turn);
    }, 500);
    const offer = (index: number) => {
      const turn = turns[index]!;
      turn.owed++;
      busy.add(turn);
      ask(turn);
    };
    const run = await this.offer(
      pace,
      offer,
      () => included,
      () => busy.size === 0,
    );
    clearInterval(estimateTimeout);
    return { ...run, storedMs };
  }

  /** The same commits, bare and one message each, as the obvious relay takes them. */
  async runBaseline(pace: Pace): Promise<Outcome> {
    let acknowledged = 0;
    for (const device of this.devices) device.receive = () => void acknowledged++;
    const offer = (index: number) => {
      const device = this.devices[index]!;
      const data = device.commitData(device.end++, [reading(randomBytes(24))]);
      const job = { to: device.terms.contract, value: 0n, data };
      device.send(device.sign(job, { ...device.progress!, nonce: device.next++ }));
    };
    const total = pace.rounds * this.devices.length;
    const run = await this.offer(
      pace,
      offer,
      () => acknowledged,
      () => acknowledged >= total,
    );
    return { ...run, storedMs: [] };
  }
}
