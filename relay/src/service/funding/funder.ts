import { sql } from "kysely";
import type { Account } from "../../domain/account.js";
import { outcomeAt, resignsOf } from "../../domain/answers.js";
import { feeCap, l1Cost, withMargin, worstCost } from "../../domain/fees.js";
import { observeProbe } from "../../domain/observe.js";
import { queueOf } from "../../domain/plan.js";
import { DAY_MS, type FundingSettings, type Situation } from "../../domain/settings.js";
import { holdVersion, latestAt, versionsFrom } from "../../domain/versions.js";
import type { ChainNode, Probe } from "../../eth/node.js";
import { classifySubmission } from "../../eth/node-messages.js";
import { type Hex, NO_BYTES } from "../../protocol/bytes.js";
import { DeviceState, Reason } from "../../protocol/codes.js";
import type { Resign } from "../../protocol/downlink.js";
import type { SigningKey } from "../../protocol/keys.js";
import { decodeTransaction, signTransaction } from "../../protocol/transaction.js";
import type { ChainState } from "../../store/chain-state.js";
import type { Session } from "../../store/store.js";
import type { EngineOptions } from "../context.js";
import type { Lease } from "../lease.js";

/** "treasury", in place of a journal's id. */
const STREAM = "0x7472656173757279";
/** Top-ups that may wait for a block at once. */
const WINDOW = 256;
const WARNING_INTERVAL_MS = 60_000;
/** A device's own code (EIP-7702) runs on a top-up, at the treasury's cost, up to this. */
const GAS_CAP_IN_COMMITS = 4;
const LEAST_GAS_CAP = 100_000;
/** How long a device whose top-up would fail leaves its place in the queue to others. */
const SHUN_MS = 60_000;

interface Candidate {
  device: Hex;
  probe: Probe;
  gas: number;
}

/**
 * Tops devices up. The treasury is an account like any other, whose calls are signed here: each is
 * stored with its nonce, under the lease, before a node sees it. So it is paid at most once.
 */
export class Funder {
  private warnedAt = -Infinity;
  private readonly shunnedAt = new Map<Hex, number>();

  constructor(
    private readonly options: EngineOptions,
    private readonly key: SigningKey,
    private readonly terms: FundingSettings,
    private readonly node: ChainNode,
    private readonly lease: Lease,
  ) {}

  async open(): Promise<void> {
    await this.options.store.db
      .insertInto("accounts")
      .values({ address: this.key.address, stream: STREAM })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  /** Says whether it signed anything. */
  async round(chain: ChainState): Promise<boolean> {
    const { store, observer, log } = this.options;
    const open = await store.db
      .selectFrom("fundings")
      .select("nonce")
      .where("treasury", "=", this.key.address)
      .where("outcome", "is", null)
      .execute();
    const devices = await this.withinCaps(await this.lowDevices());
    if (open.length === 0 && devices.length === 0) return false;

    const addresses = [this.key.address, ...devices];
    const [own, ...probes] = await this.node.probe(addresses, chain.headHash as Hex);
    const candidates = await this.payable(devices, probes, chain);

    const { funded, resigned } = await this.lease.fenced(async (step, situation) => {
      const { session } = step.work;
      const accounts = await step.lockAndWatch(addresses);
      const treasury = accounts.get(this.key.address) as Account;
      observeProbe(treasury, own as Probe, situation);
      await this.closeFinal(
        session,
        treasury,
        open.map(({ nonce }) => nonce),
      );
      const resigned = resignsOf(treasury, situation).filter((ask) =>
        this.resign(treasury, ask, situation),
      );
      const needy = candidates.filter(({ device, probe }) => {
        const account = accounts.get(device) as Account;
        observeProbe(account, probe, situation);
        const short = queueOf(account, situation).blocked?.by === "funds";
        return account.enrolled && (short || account.balance < this.terms.belowWei);
      });
      const funded = await this.topUp(session, treasury, needy, situation);
      step.close(situation);
      return { funded, resigned };
    });
    if (funded > 0) {
      observer?.funded?.(BigInt(funded) * this.terms.amountWei);
      log?.info({ devices: funded, wei: `${this.terms.amountWei}` }, "topping up");
    }
    return funded + resigned.length > 0;
  }

  private async payable(
    devices: Hex[],
    probes: Probe[],
    { contracts }: ChainState,
  ): Promise<Candidate[]> {
    const gasCap = Math.max(LEAST_GAS_CAP, ...contracts.map(({ gas }) => GAS_CAP_IN_COMMITS * gas));
    const estimates = await this.node.estimate(
      devices.map((to) => ({ from: this.key.address, to, value: this.terms.amountWei, gasCap })),
    );
    return devices.flatMap((device, i): Candidate[] => {
      const gas = estimates[i];
      if (typeof gas === "number") return [{ device, probe: probes[i] as Probe, gas }];
      this.warn(`a top-up of ${device} would fail: ${gas?.message}`);
      // An empty treasury is no fault of the device's.
      if (classifySubmission(gas) !== "noFunds") this.shunnedAt.set(device, this.options.now());
      return [];
    });
  }

  private warn(reason: string): void {
    const now = this.options.now();
    if (now - this.warnedAt < WARNING_INTERVAL_MS) return;
    this.warnedAt = now;
    this.options.log?.warn({ treasury: this.key.address, reason }, "a device is not topped up");
  }

  /** Those that are stuck come first. One that is retiring gets only what it is stuck for. */
  private async lowDevices(): Promise<Hex[]> {
    const { rows } = await sql<{ address: Hex }>`
      select a.address from accounts as a join devices as d on d.address = a.address
      where (a.hold = ${Reason.noFunds}
          or cast(a.balance as double precision) < ${Number(this.terms.belowWei)} and d.retired_at is null)
        and a.probed_at is not null and a.state <> ${DeviceState.retired} and d.revoked_at is null
        and not exists (select 1 from fundings where device = a.address and outcome is null)
      order by a.hold desc, a.address`.execute(this.options.store.db);
    for (const [device, at] of this.shunnedAt) {
      if (Math.abs(this.options.now() - at) >= SHUN_MS) this.shunnedAt.delete(device);
    }
    return rows.map(({ address }) => address).filter((device) => !this.shunnedAt.has(device));
  }

  /** Only the lease's holder adds top-ups, so these sums still stand when it writes. */
  private async withinCaps(devices: Hex[]): Promise<Hex[]> {
    if (devices.length === 0) return devices;
    const { amountWei, dailyWei, deviceDailyWei } = this.terms;
    const today = await this.options.store.db
      .selectFrom("fundings")
      .select(["device", "value"])
      .where("created_at", ">", this.options.now() - DAY_MS)
      .execute();
    const given = new Map<Hex, bigint>();
    let left = dailyWei;
    for (const { device, value } of today) {
      given.set(device, (given.get(device) ?? 0n) + BigInt(value));
      left -= BigInt(value);
    }
    const allowed = devices
      .filter((device) => (given.get(device) ?? 0n) + amountWei <= deviceDailyWei)
      .slice(0, Math.max(0, Number(left / amountWei)));
    if (allowed.length < devices.length) this.warn("a daily cap is reached");
    return allowed.slice(0, WINDOW);
  }

  private async closeFinal({ db }: Session, treasury: Account, open: number[]): Promise<void> {
    let oldest = treasury.finalNonce;
    for (const nonce of open.filter((nonce) => nonce < treasury.finalNonce)) {
      const ended = outcomeAt(treasury, nonce);
      if (!ended) {
        oldest = Math.min(oldest, nonce);
        continue;
      }
      await db
        .updateTable("fundings")
        .set({ outcome: ended.outcome, tx_hash: ended.hash })
        .where("treasury", "=", treasury.address)
        .where("nonce", "=", nonce)
        .execute();
    }
    treasury.oldestNonce = oldest;
  }

  private sign(
    treasury: Account,
    to: Hex,
    value: bigint,
    terms: Omit<Resign, "type">,
    { chain, now }: Situation,
  ) {
    const { chainId, transactionType: type } = chain;
    const fields = {
      ...terms,
      type,
      chainId,
      nonce: BigInt(terms.nonce),
      to,
      value,
      data: NO_BYTES,
    };
    const raw = signTransaction(this.key, fields);
    return holdVersion(treasury, { raw, tx: decodeTransaction(raw), stream: STREAM }, now);
  }

  private isTooDear(gas: bigint, fee: bigint): boolean {
    if (gas * fee <= this.terms.maxFeeWei) return false;
    this.warn("its fee would be over funding.maxFee");
    return true;
  }

  private resign(treasury: Account, ask: Resign, situation: Situation): boolean {
    const raw = latestAt(treasury, ask.nonce)?.raw;
    if (!raw || this.isTooDear(ask.gas, ask.fee)) return false;
    const { to, value } = decodeTransaction(raw);
    this.sign(treasury, to as Hex, value, ask, situation);
    return true;
  }

  private async topUp(
    { db }: Session,
    treasury: Account,
    needy: Candidate[],
    situation: Situation,
  ) {
    const { chain, now } = situation;
    const { amountWei } = this.terms;
    const fee = feeCap(chain);
    let nonce = treasury.included;
    let funds = treasury.balance;
    for (const version of versionsFrom(treasury, nonce)) {
      if (version === latestAt(treasury, version.nonce)) funds -= worstCost(version, chain);
      nonce = version.nonce + 1;
    }
    const rows = [];
    for (const { device, gas: needed } of needy) {
      const gas = withMargin(needed);
      if (nonce >= treasury.included + WINDOW) break;
      if (this.isTooDear(gas, fee)) continue;
      funds -= gas * fee + amountWei + l1Cost(chain);
      if (funds < 0n) {
        this.warn("the treasury is empty");
        break;
      }
      const terms = { nonce, tip: chain.tip, fee, gas };
      this.sign(treasury, device, amountWei, terms, situation).gasNeeded = needed;
      const value = `${amountWei}`;
      rows.push({ treasury: treasury.address, nonce: nonce++, device, value, created_at: now });
    }
    if (rows.length > 0) await db.insertInto("fundings").values(rows).execute();
    return rows.length;
  }
}
