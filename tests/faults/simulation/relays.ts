import Database from "better-sqlite3";
import { DEFAULT_CATCH_UP_BLOCKS, engineSettings } from "../../../relay/src/domain/settings.js";
import type { Rpc } from "../../../relay/src/eth/rpc.js";
import { Engine } from "../../../relay/src/service/engine.js";
import { enrol } from "../../../relay/src/store/enrolment.js";
import { openStore, type Store } from "../../../relay/src/store/store.js";
import { CHAIN_ID, NOTARY, RELAY_KEY } from "./terms.js";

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
  publish(payload: Buffer): void;
}

/** The real engine, once or several times over, on one database in memory. */
export class Relays {
  store!: Store;
  private readonly engines: (Engine | undefined)[];
  private opened = 0;
  private nextFuse = Infinity;

  constructor(
    private readonly surroundings: Surroundings,
    readonly count: number,
    private readonly maxCatchUpBlocks = DEFAULT_CATCH_UP_BLOCKS,
  ) {
    this.engines = Array.from({ length: count }, () => undefined);
  }

  async start(address: string) {
    this.store = await openStore(BLANK);
    await enrol(this.store, [{ address }]);
  }

  private open() {
    const { now, ask, publish } = this.surroundings;
    return Engine.open({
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
      publish: (_, payload) => fuse > 0 && publish(payload),
      key: RELAY_KEY,
      name: `relay-${this.opened++}`,
      settings: engineSettings({
        chainId: CHAIN_ID,
        contract: NOTARY,
        maxCatchUpBlocks: this.maxCatchUpBlocks,
      }),
    });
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
    this.engines.fill(undefined);
  }

  /** Reads the database without counting towards a crash. */
  select<Row>(sql: string) {
    return [...this.store.sqlite!.prepare(sql).iterate()] as Row[];
  }
}
