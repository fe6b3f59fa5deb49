import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import {
  DEFAULT_CATCH_UP_BLOCKS,
  DEFAULT_ROUNDS,
  engineSettings,
  type Settings,
} from "../../../relay/src/domain/settings.js";
import type { Rpc } from "../../../relay/src/eth/rpc.js";
import { refill } from "../../../relay/src/service/archive/refill.js";
import { Engine } from "../../../relay/src/service/engine.js";
import { PacketHandler } from "../../../relay/src/service/packets/packet-handler.js";
import type { Terms } from "../../../relay/src/service/rounds/terms.js";
import { Archive } from "../../../relay/src/store/archive/archive.js";
import { enrol } from "../../../relay/src/store/enrolment.js";
import { openStore, type Store } from "../../../relay/src/store/store.js";
import { AGGREGATOR_KEYS, CHAIN_ID, NOTARY, RELAY_KEY } from "./terms.js";

class Crash extends Error {}

/** Statements and node requests until the running relay dies. At 0 it is dead. */
let fuse = Infinity;

function burnFuse() {
  if (fuse <= 0 || --fuse <= 0) throw new Crash();
}

// A dead process does nothing more, but its open transaction is rolled back.
const statements = Object.getPrototypeOf(new Database(":memory:").prepare("select 1"));
for (const method of ["run", "all"]) {
  const real = statements[method];
  statements[method] = function (...parameters: unknown[]) {
    if (fuse !== Infinity && this.source !== "rollback") burnFuse();
    return real.apply(this, parameters);
  };
}

const template = await openStore(":memory:");
const BLANK = template.sqlite!.serialize();

export interface Surroundings {
  now(): number;
  ask: Rpc["batch"];
  /** `isHeld` if it waits for a reply in packets, and does not go out as it is. */
  publish(payload: Buffer, isHeld: boolean): void;
  /** Given if the relays are aggregators. */
  rounds?: Settings["rounds"] & { readTerms(): Promise<Terms> };
  log?(message: string, fields: object): void;
}

/** The real engine, once or several times over, on one database in memory. */
export class Relays {
  store!: Store;
  private readonly engines: (Engine | undefined)[];
  readonly packetHandlers = new WeakMap<Engine, PacketHandler>();
  archive: Archive | undefined;
  private challenges = 0;
  private opened = 0;
  private nextFuse = Infinity;

  constructor(
    private readonly surroundings: Surroundings,
    readonly count: number,
    private readonly maxCatchUpBlocks = DEFAULT_CATCH_UP_BLOCKS,
  ) {
    this.engines = Array.from({ length: count }, () => undefined);
  }

  /** An archive is real files, and so is kept for the schedules that need one. */
  async start(address: string, withArchive = false) {
    if (withArchive) this.archive = new Archive(mkdtempSync(join(tmpdir(), "etch-simulation-")));
    this.store = await openStore(BLANK);
    await enrol(this.store, [{ address }]);
  }

  async stop() {
    await this.store.close();
    if (this.archive) rmSync(this.archive.directory, { recursive: true });
  }

  private async open() {
    const { now, ask, publish, rounds, log } = this.surroundings;
    const say = (fields: object, message: string) => log?.(message, fields);
    const packets = new PacketHandler({
      ...{ store: this.store, now, key: RELAY_KEY },
      deliver: (messages) => engine.handle(messages),
      newChallenge: () => `0x${`${++this.challenges}`.padStart(16, "0")}`,
    });
    const engine: Engine = await Engine.open({
      aggregation: rounds && { keys: AGGREGATOR_KEYS, readTerms: rounds.readTerms },
      archive: this.archive && new Archive(this.archive.directory),
      log: { info: say, warn: say, error: say },
      store: this.store,
      now,
      rpc: {
        async batch(calls) {
          burnFuse();
          const answers = await ask(calls);
          burnFuse();
          return answers;
        },
      },
      publish: (device, payload) => fuse > 0 && publish(payload, packets.hold(device, payload)),
      key: RELAY_KEY,
      name: `relay-${this.opened++}`,
      settings: engineSettings({
        chainId: CHAIN_ID,
        contract: NOTARY,
        rounds: rounds ?? DEFAULT_ROUNDS,
        maxCatchUpBlocks: this.maxCatchUpBlocks,
      }),
    });
    this.packetHandlers.set(engine, packets);
    return engine;
  }

  /** Undefined if the relay died in it. */
  async use<T>(which: number, work: (engine: Engine) => Promise<T>) {
    this.engines[which] ??= await this.open();
    fuse = this.nextFuse;
    try {
      return await work(this.engines[which]);
    } catch (error) {
      if (fuse > 0) throw error;
      return undefined;
    } finally {
      if (fuse <= 0) this.engines[which] = undefined;
      this.nextFuse = fuse > 0 ? fuse : Infinity;
      fuse = Infinity;
    }
  }

  crashIn(operations: number) {
    this.nextFuse = operations;
  }

  backUp() {
    return this.store.sqlite!.serialize();
  }

  async restore(backup: Buffer) {
    await this.store.close();
    this.store = await openStore(backup);
    if (this.archive) await refill(this.store, this.archive, CHAIN_ID);
    this.engines.fill(undefined);
  }

  /** Reads the database without counting towards a crash. */
  select<Row>(sql: string) {
    return [...this.store.sqlite!.prepare(sql).iterate()] as Row[];
  }
}
