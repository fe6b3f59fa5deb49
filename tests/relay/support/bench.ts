// The engine on real anvil, with time and messages in the test's hands.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { engineSettings, type Settings } from "../../../relay/src/domain/settings.js";
import { HttpRpc } from "../../../relay/src/eth/http-rpc.js";
import type { RpcAnswer, RpcCall } from "../../../relay/src/eth/rpc.js";
import type { Hex } from "../../../relay/src/protocol/bytes.js";
import type { Downlink } from "../../../relay/src/protocol/downlink.js";
import { signingKey } from "../../../relay/src/protocol/keys.js";
import { Engine } from "../../../relay/src/service/engine.js";
import type { Inbound } from "../../../relay/src/service/ingest/messages.js";
import type { EngineOptions } from "../../../relay/src/service/options.js";
import { enrol } from "../../../relay/src/store/enrolment.js";
import { openStore, type Store } from "../../../relay/src/store/store.js";
import { ETHER, type TestChain } from "./chain.js";
import { decodeDownlink } from "./codec.js";
import { ModelDevice } from "./device.js";

export const DEPTH = 2;

export class Bench {
  now = Date.now();
  store!: Store;
  engine!: Engine;
  readonly key = signingKey(randomBytes(32));
  readonly devices = new Map<Hex, ModelDevice>();
  /** On their way to the relay. */
  uplink: Inbound[] = [];
  /** All that the relay has said. */
  said: (Downlink & { device: Hex })[] = [];
  /** Devices hear nothing while this is set. */
  deaf = false;
  /** May change what the node says. */
  tamper: (call: RpcCall, answer: RpcAnswer) => RpcAnswer = (_, answer) => answer;
  /** May answer a call, which then never reaches the node. */
  intercept: (call: RpcCall) => RpcAnswer | undefined | Promise<RpcAnswer | undefined> = () =>
    undefined;
  /** May hold up a request to the node, or fail it. */
  beforeAsking: (calls: readonly RpcCall[]) => Promise<void> = async () => {};
  private readonly http: HttpRpc;

  private constructor(
    readonly chain: TestChain,
    readonly settings: Partial<Settings>,
    private readonly parts: Partial<EngineOptions>,
  ) {
    const chainId = BigInt(chain.chainId);
    this.http = new HttpRpc({ urls: [chain.url], chainId, batchSize: 500, timeoutMs: 60_000 });
  }

  static async open(
    chain: TestChain,
    settings: Partial<Settings> = {},
    parts: Partial<EngineOptions> = {},
  ) {
    const bench = new Bench(chain, settings, parts);
    await bench.restart(parts.store ?? (await openStore(":memory:")));
    return bench;
  }

  openEngine(name = "test"): Promise<Engine> {
    const { chainId, contract } = this.chain;
    return Engine.open({
      key: this.key,
      ...this.parts,
      name,
      store: this.store,
      settings: engineSettings({
        chainId: BigInt(chainId),
        contract,
        finality: DEPTH,
        ...this.settings,
      }),
      now: () => this.now,
      rpc: {
        batch: async (calls) => {
          await this.beforeAsking(calls);
          const own = await Promise.all(calls.map(this.intercept));
          const answers = await this.http.batch(calls.filter((_, i) => !own[i]));
          return calls.map((call, i) => own[i] ?? this.tamper(call, answers.shift()!));
        },
      },
      publish: (device, payload) => {
        this.said.push({ ...decodeDownlink(payload)!, device });
        if (!this.deaf) this.devices.get(device)?.receive(payload);
      },
    });
  }

  /** As after a crash, or with another database after a restore. */
  async restart(store = this.store): Promise<void> {
    this.store = store;
    this.engine = await this.openEngine();
  }

  async close(): Promise<void> {
    this.http.close();
    await this.store.close();
  }

  /** Gives a function that puts the database back as it is now. */
  backUp(): () => Promise<void> {
    const bytes = this.store.sqlite!.serialize();
    return async () => this.restart(await openStore(bytes));
  }

  /** A device that nobody has enrolled. */
  stranger(): ModelDevice {
    const { chainId, contract } = this.chain;
    const device = new ModelDevice({ chainId: BigInt(chainId), contract, relay: this.key.address });
    device.send = (payload) => this.uplink.push({ device: device.address, payload });
    this.devices.set(device.address, device);
    return device;
  }

  /** An enrolled device that has its hints. */
  async device(wei = ETHER): Promise<ModelDevice> {
    const device = this.stranger();
    await this.chain.fund(device.address, wei);
    await this.chain.mine();
    await enrol(this.store, [{ address: device.address }]);
    await this.engine.tick();
    device.poll();
    await this.deliver();
    return device;
  }

  /** Hands over messages, and the answers to their answers, a few times. */
  async deliver(turns = 6): Promise<void> {
    for (let turn = 0; turn < turns && this.uplink.length > 0; turn++) {
      await this.engine.handle(this.uplink.splice(0));
    }
  }

  /** Gets whatever is on its way into the node's pool. */
  async submit(): Promise<void> {
    await this.deliver();
    await this.engine.tick();
    await this.deliver();
  }

  /** One block, and a poll from everyone. */
  async step(ms = 3000): Promise<void> {
    this.now += ms;
    for (const device of this.devices.values()) device.poll();
    await this.submit();
    await this.chain.mine();
    await this.engine.tick();
  }

  async steps(count: number, ms?: number): Promise<void> {
    for (let i = 0; i < count; i++) await this.step(ms);
  }

  async until(done: () => unknown, ms?: number): Promise<void> {
    for (let steps = 0; !(await done()); steps++) {
      assert.ok(steps < 60, `never happened: ${done}`);
      await this.step(ms);
    }
  }

  heard<Type extends Downlink["type"]>(type: Type, device?: ModelDevice) {
    const matches = this.said.filter(
      (m) => m.type === type && (!device || m.device === device.address),
    );
    return matches as unknown as Extract<Downlink, { type: Type }>[];
  }

  async holes(): Promise<unknown[][]> {
    const rows = await this.store.db
      .selectFrom("holes")
      .selectAll()
      .orderBy("first_index")
      .execute();
    return rows.map((row) => [row.stream, row.first_index, row.end_index, row.kind]);
  }
}
