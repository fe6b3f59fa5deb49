import { randomBytes } from "node:crypto";
import { messageOf } from "../../common/errors.js";
import type { Account } from "../../domain/account.js";
import type { ChainState, Context } from "../../domain/context.js";
import { feeCap, l1Cost, withMargin } from "../../domain/sender/fees.js";
import { callOutcomeAt } from "../../domain/sender/finality.js";
import { afterQueue, queueOf } from "../../domain/sender/queue.js";
import { resignsOf } from "../../domain/sender/resign.js";
import { type Sender, SendResult } from "../../domain/sender/sender.js";
import { DAY_MS, type FundingSettings } from "../../domain/settings.js";
import type { ChainNode, Probe } from "../../eth/node.js";
import { classifySubmission, isPassing } from "../../eth/node-messages.js";
import type { Signer, UnsignedTransaction } from "../../eth/transact.js";
import { type Hex, NO_BYTES, toHex } from "../../protocol/bytes.js";
import { addOwnAccount } from "../../store/accounts.js";
import * as fundings from "../../store/fundings.js";
import type { Session } from "../../store/session.js";
import { applyProbe } from "../follow/blocks.js";
import type { Lease } from "../lease.js";
import type { EngineOptions } from "../options.js";
import { callOn, holdCall, repeatCall } from "../send/own-calls.js";

/** Top-ups that may wait for a block at once. */
const WINDOW = 256;
const WARNING_INTERVAL_MS = 60_000;
/** A device's own code (EIP-7702) runs on a top-up, at the treasury's cost, up to this much more. */
const GAS_CAP_IN_COMMITS = 4;
const LEAST_GAS_CAP = 100_000;
/** Nobody has its key. It is new to each process, so that nobody has paid it either. */
const EMPTY_ACCOUNT = toHex(randomBytes(20));
/** How long a device whose top-up would fail leaves its place in the queue to others. */
const SKIP_MS = 60_000;

/** The rest wait for another tick, so that a slow signer does not hold up the chain's work. */
const SIGNING_MS = 1000;
const SIGNER_PAUSE_MS = 10_000;

/** A new top-up has `gasNeeded`, and one that is signed again does not. */
interface Call {
  tx: UnsignedTransaction;
  gasNeeded?: number;
}

interface Candidate {
  device: Hex;
  probe: Probe;
  gas: number;
}

/**
 * Tops devices up. The treasury is a sender whose calls are signed here. Each is stored with its
 * nonce, under the lease, before a node sees it, so it is paid at most once.
 */
export class Funder {
  private warnedAt = -Infinity;
  private signerFailedAt = -Infinity;
  private readonly skippedAt = new Map<Hex, number>();

  constructor(
    private readonly options: EngineOptions,
    private readonly key: Signer,
    private readonly terms: FundingSettings,
    private readonly node: ChainNode,
    private readonly lease: Lease,
  ) {}

  open(): Promise<void> {
    return addOwnAccount(this.options.store, this.key.address);
  }

  /** Says whether it signed anything. */
  async fund(chain: ChainState): Promise<boolean> {
    const { store, observer, log } = this.options;
    const open = await fundings.openNonces(store, this.key.address);
    const devices = await this.withinCaps(await this.lowDevices());
    if (open.length === 0 && devices.length === 0) return false;

    const addresses = [this.key.address, ...devices];
    const [own, ...probes] = await this.node.probe(addresses, chain.headHash as Hex);
    const candidates = await this.payable(devices, probes, chain);

    const calls = await this.lease.fenced(async (update, context) => {
      const { session } = update.work;
      const accounts = await update.lockAndWatch(addresses);
      const treasury = (accounts.get(this.key.address) as Account).sender;
      await applyProbe(session, treasury, own as Probe, context);
      await this.closeFinal(session, treasury, open);
      const resigns = resignsOf(treasury, context).filter((r) => !this.isTooDear(r.gas, r.fee));
      const again = resigns.map((terms) => ({ tx: repeatCall(treasury, terms, context) }));
      for (const { device, probe } of candidates) {
        await applyProbe(session, (accounts.get(device) as Account).sender, probe, context);
      }
      const needy = candidates.filter((candidate) => {
        const { sender, device } = accounts.get(candidate.device) as Account;
        const { ready, blocked } = queueOf(sender, context);
        const short = blocked?.by === "funds" || ready[0]?.sendResult === SendResult.noFunds;
        return device?.enrolled && (short || sender.balance < this.terms.belowWei);
      });
      const calls: Call[] = [...again, ...this.topUps(treasury, needy, context)];
      update.finish(context);
      return calls;
    });
    const raws = await this.sign(calls);
    if (raws.length === 0) return false;
    const funded = await this.hold(calls, raws);
    if (funded > 0) {
      observer?.funded?.(BigInt(funded) * this.terms.amountWei);
      log?.info({ devices: funded, wei: `${this.terms.amountWei}` }, "topping up");
    }
    return true;
  }

  /** As many as it can from the first on, so that no nonce is skipped. */
  private async sign(calls: Call[]): Promise<Buffer[]> {
    const { now } = this.options;
    const [raws, started] = [[] as Buffer[], now()];
    if (Math.abs(started - this.signerFailedAt) < SIGNER_PAUSE_MS) return raws;
    try {
      for (const { tx } of calls) {
        raws.push(await this.key.signTransaction(tx));
        if (now() - started > SIGNING_MS) break;
      }
    } catch (error) {
      this.signerFailedAt = now();
      this.warn(messageOf(error));
    }
    return raws;
  }

  /** The lease has been ours since the calls were planned, so their nonces are still free. */
  private hold(calls: Call[], raws: Buffer[]): Promise<number> {
    const { address } = this.key;
    return this.lease.fenced(async (update, context) => {
      const { sender } = (await update.lockAndWatch([address])).get(address) as Account;
      const topUps = raws.flatMap((raw, i) => {
        const { tx, gasNeeded } = calls[i] as Call;
        const attempt = holdCall(sender, raw, context);
        if (gasNeeded === undefined) return [];
        attempt.gasNeeded = gasNeeded;
        const paid = { device: tx.to as Hex, value: `${tx.value}`, createdAt: context.now };
        return { treasury: address, nonce: Number(tx.nonce), ...paid };
      });
      await fundings.add(update.work.session, topUps);
      update.finish(context);
      return topUps.length;
    });
  }

  private async payable(devices: Hex[], probes: Probe[], { contracts }: ChainState) {
    if (devices.length === 0) return [];
    const payment = { from: this.key.address, value: this.terms.amountWei };
    // Creating an account may cost far more than a plain transfer does (EIP-8037).
    const [creation] = await this.node.estimate([{ ...payment, to: EMPTY_ACCOUNT }]);
    if (typeof creation !== "number") {
      this.warn(`a top-up would fail: ${creation?.message}`);
      return [];
    }
    const gasCap =
      creation + Math.max(LEAST_GAS_CAP, ...contracts.map(({ gas }) => GAS_CAP_IN_COMMITS * gas));
    const estimates = await this.node.estimate(devices.map((to) => ({ ...payment, to, gasCap })));
    return devices.flatMap((device, i): Candidate[] => {
      const gas = estimates[i];
      if (typeof gas === "number") return [{ device, probe: probes[i] as Probe, gas }];
      this.warn(`a top-up of ${device} would fail: ${gas?.message}`);
      // Neither an empty treasury nor the node's own trouble is the device's fault.
      if (gas && classifySubmission(gas) !== "noFunds" && !isPassing(gas))
        this.skippedAt.set(device, this.options.now());
      return [];
    });
  }

  private warn(reason: string): void {
    const now = this.options.now();
    if (Math.abs(now - this.warnedAt) < WARNING_INTERVAL_MS) return;
    this.warnedAt = now;
    this.options.log?.warn({ treasury: this.key.address, reason }, "a device is not topped up");
  }

  private async lowDevices(): Promise<Hex[]> {
    const low = await fundings.devicesToFund(this.options.store, this.terms.belowWei);
    for (const [device, at] of this.skippedAt) {
      if (Math.abs(this.options.now() - at) >= SKIP_MS) this.skippedAt.delete(device);
    }
    return low.filter((device) => !this.skippedAt.has(device));
  }

  /** Only the lease's holder adds top-ups, so these sums still stand when it writes. */
  private async withinCaps(devices: Hex[]): Promise<Hex[]> {
    if (devices.length === 0) return devices;
    const { amountWei, dailyWei, deviceDailyWei } = this.terms;
    const now = this.options.now();
    const today = await fundings.between(this.options.store, now - DAY_MS, now + DAY_MS);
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

  private async closeFinal(session: Session, treasury: Sender, open: number[]): Promise<void> {
    let oldest = treasury.finalNonce;
    for (const nonce of open.filter((nonce) => nonce < treasury.finalNonce)) {
      const ended = callOutcomeAt(treasury, nonce);
      if (ended) await fundings.close(session, treasury.address, ended);
      else oldest = Math.min(oldest, nonce);
    }
    treasury.oldestNonce = oldest;
  }

  private isTooDear(gas: bigint, fee: bigint): boolean {
    if (gas * fee <= this.terms.maxFeeWei) return false;
    this.warn("its fee would be over funding.maxFee");
    return true;
  }

  private topUps(treasury: Sender, needy: Candidate[], context: Context): Call[] {
    const { chain } = context;
    const { amountWei } = this.terms;
    const fee = feeCap(chain);
    let { nonce, funds } = afterQueue(treasury, chain);
    const calls: Call[] = [];
    for (const { device, gas: needed } of needy) {
      const gas = withMargin(needed);
      if (nonce >= treasury.included + WINDOW) break;
      if (this.isTooDear(gas, fee)) continue;
      funds -= gas * fee + amountWei + l1Cost(chain);
      if (funds < 0n) {
        this.warn("the treasury is empty");
        break;
      }
      const terms = { nonce: nonce++, tip: chain.tip, fee, gas };
      const transfer = { to: device, value: amountWei, data: NO_BYTES };
      calls.push({ tx: callOn(transfer, terms, context), gasNeeded: needed });
    }
    return calls;
  }
}
