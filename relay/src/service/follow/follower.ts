import { contradictsClock } from "../../domain/clock.js";
import type { ChainState } from "../../domain/context.js";
import { larger, withMinimum } from "../../domain/sender/fees.js";
import { IDLE_FACTOR } from "../../domain/settings.js";
import type { BlockHeader, Receipt } from "../../eth/answers.js";
import type { ChainNode } from "../../eth/node.js";
import { fetchQuote, type Quote } from "../../eth/quote.js";
import { NodeError } from "../../eth/rpc.js";
import type { Hex } from "../../protocol/bytes.js";
import { TransactionType } from "../../protocol/transaction.js";
import {
  type Block,
  dropBlocksBefore,
  readBlocks,
  writeBlocks,
  writeChain,
} from "../../store/chain-state.js";
import type { Lease } from "../lease.js";
import type { EngineOptions } from "../options.js";
import { applyReceipts, applyRewind } from "./blocks.js";
import type { InFlight } from "./in-flight.js";
import { Pace } from "./pace.js";

/** Where the node says that the chain stands. */
interface Heads {
  head: BlockHeader;
  /** With its hash, unless finality is by depth. */
  final: { number: number; hash?: Hex };
}

/** What was found in the blocks after the relay's head. */
interface Findings {
  /** As far as the node could show. */
  head: BlockHeader;
  blocks: Block[];
  receipts: Receipt[];
  /** Senders whose attempts may have been mined unseen. */
  missed: Hex[];
}

function setFees(
  chain: ChainState,
  { baseFee }: BlockHeader,
  quote: Quote,
  now: number,
  fixedTip?: bigint,
) {
  const { gasPrice } = quote;
  const legacy = baseFee === undefined;
  chain.transactionType = legacy ? TransactionType.legacy : TransactionType.dynamicFee;
  // Nodes of free chains still suggest a tip, which an empty account could not pay.
  const suggested = gasPrice && (quote.tip ?? larger(0n, gasPrice - (baseFee ?? 0n)));
  chain.tip = fixedTip ?? withMinimum(legacy ? gasPrice : suggested, chain, now);
  chain.l1Fee = quote.l1Fee ?? chain.l1Fee;
  for (const contract of chain.contracts) {
    const gas = quote.gas.get(contract.address);
    if (gas === undefined) continue;
    contract.reverts = gas === null;
    contract.gas = gas ?? contract.gas;
  }
}

const lostFinal = ({ finalBlock }: ChainState) =>
  new NodeError(
    `the node's chain lacks block ${finalBlock}, which was final: the node is behind, or the chain was reset`,
  );

/**
 * Keeps up with the chain's head and its final block. It reads the blocks between only while
 * transactions are in flight. It relies on each block that it learns something from, and undoes
 * that if the chain drops the block. None counts as final until the node shows it to be.
 */
export class Follower {
  private quotedAt = -Infinity;
  /** The lowest block that is relied on and not final. */
  private awaited = Infinity;
  private readonly pace: Pace;

  constructor(
    private readonly options: EngineOptions,
    private readonly node: ChainNode,
    private readonly lease: Lease,
    private readonly inFlight: InFlight,
  ) {
    this.pace = new Pace(options.settings);
  }

  get lookedAt(): number {
    return this.pace.lookedAt;
  }

  /** Looks at the chain if it is time. `busy` says that the dispatcher has work, which needs that. */
  async follow(chain: ChainState, busy: boolean): Promise<ChainState> {
    const now = this.options.now();
    // A probe may have come to rely on the head.
    if (busy) this.awaited = -Infinity;
    let blocks = this.inFlight.size > 0 ? 1 : Math.max(0, this.awaited - chain.finalBlock);
    if (busy || chain.fault !== null || !chain.headHash) blocks = 0;
    if (!this.pace.isDue(now, blocks, this.inFlight.lastAt)) return chain;
    this.pace.lookedAt = now;
    const next = await this.look(chain, busy || this.inFlight.size > 0);
    if (busy) this.awaited = -Infinity;
    if (this.pace.hasStood(now)) this.node.rpc.rotate?.();
    return next;
  }

  private async look(start: ChainState, busy: boolean): Promise<ChainState> {
    const { settings, store, now } = this.options;
    const heads = await this.heads();
    const { head } = heads;
    if (head.number < start.headBlock) {
      // Most likely one backend is behind. If all stay so, the chain has become shorter.
      if (Math.abs(now() - start.seenAt) < 2 * settings.leaseMs + this.pace.idleMs) return start;
      if (head.number < start.finalBlock) throw lostFinal(start);
    }
    const relied = (await readBlocks(store)).filter(({ number }) => number > start.finalBlock);
    const joins = head.hash === start.headHash || head.parentHash === start.headHash;
    const dropped = joins ? undefined : await this.firstDropped(relied, head);
    if (dropped) return this.look(await this.undo(start, dropped), busy);

    const found = await this.read(start, head);
    const settled = await this.finalise(start, [...relied, ...found.blocks], heads, found.head);
    if (settled.dropped && relied.includes(settled.dropped))
      return this.undo(start, settled.dropped);
    const contracts = start.contracts.map(({ address }) => address);
    const quote = this.needsQuote(start, busy)
      ? await fetchQuote(this.node.rpc, contracts, settings.l1FeeOracle, found.head.number)
      : undefined;

    const isNews = found.head.hash !== start.headHash || settled.final || found.missed.length > 0;
    const isStale = Math.abs(now() - start.seenAt) >= settings.leaseMs / 3 || start.fault !== null;
    const chain = isNews || isStale || quote ? await this.save(found, settled.final, quote) : start;
    this.awaited =
      [...relied, ...found.blocks].find(({ number }) => number > chain.finalBlock)?.number ??
      Infinity;
    return chain;
  }

  private async heads(): Promise<Heads> {
    const { finality } = this.options.settings;
    if (finality === "finalized") {
      const [final, head] = await this.node.finalisedAndLatest();
      return { head, final };
    }
    const head = await this.node.header("latest");
    return { head, final: { number: Math.max(0, head.number - finality) } };
  }

  /** The lowest of these blocks that the chain no longer has, if it lacks the highest. */
  private async firstDropped(relied: Block[], head: BlockHeader): Promise<Block | undefined> {
    const top = relied.at(-1);
    if (!top) return undefined;
    if (top.number <= head.number) {
      const [theirs] =
        top.number === head.number ? [head] : await this.node.leadingHeaders([top.number]);
      if (!theirs || theirs.hash === top.hash) return undefined;
    }
    const theirs = await this.node.leadingHeaders(relied.map(({ number }) => number));
    return relied.find(({ hash }, i) => theirs[i]?.hash !== hash) ?? top;
  }

  private async read(chain: ChainState, head: BlockHeader): Promise<Findings> {
    const { inFlight } = this;
    const { settings, now } = this.options;
    const missed = inFlight.expire(now(), settings.stallMs);
    const found: Findings = { head, blocks: [], receipts: [], missed };
    if (inFlight.size === 0 || head.hash === chain.headHash) return found;
    const count = head.number - chain.headBlock;
    if (count < 1 || count > settings.maxCatchUpBlocks) {
      return { ...found, missed: [...missed, ...inFlight.take()] };
    }
    const numbers = Array.from({ length: count - 1 }, (_, i) => chain.headBlock + 1 + i);
    const headers = await this.node.leadingHeaders(numbers);
    if (headers.length === numbers.length) headers.push(head);
    else if (headers.length === 0) return { ...found, missed: [...missed, ...inFlight.take()] };

    for (const header of headers) {
      const ours = header.transactions.filter((hash) => inFlight.has(hash));
      const receipts = await this.node.receiptsIn(header, ours);
      if (receipts.length > 0) found.blocks.push({ number: header.number, hash: header.hash });
      for (const receipt of receipts) found.receipts.push(receipt);
      const senders = inFlight.take(ours);
      if (receipts.length < ours.length) missed.push(...new Set(senders));
    }
    return { ...found, head: headers.at(-1) as BlockHeader };
  }

  /** The new final block, if the node shows as final each block up to it that is relied on. */
  private async finalise(
    chain: ChainState,
    relied: Block[],
    { final }: Heads,
    head: BlockHeader,
  ): Promise<{ final?: Block; dropped?: Block }> {
    const isNew =
      final.number > chain.finalBlock || (final.number === chain.finalBlock && !chain.finalHash);
    if (!isNew || final.number > head.number) return {};
    const due = relied.filter(({ number }) => number <= final.number);
    const numbers = [chain.finalBlock, ...due.map(({ number }) => number)];
    if (!final.hash) numbers.push(final.number);
    const theirs = await this.node.finalHeaders(
      [...new Set(numbers)],
      this.options.settings.finality,
    );

    const old = theirs.get(chain.finalBlock);
    if (old && chain.finalHash && old.hash !== chain.finalHash) throw lostFinal(chain);
    const doubted = due.find(({ number, hash }) => theirs.get(number)?.hash !== hash);
    if (doubted) return theirs.has(doubted.number) ? { dropped: doubted } : {};
    const hash = final.hash ?? theirs.get(final.number)?.hash;
    // Probes are made at the head, so one that is final must be the final block itself.
    if (!hash || (final.number === head.number && hash !== head.hash)) return {};
    return { final: { number: final.number, hash } };
  }

  private needsQuote({ contracts }: ChainState, busy: boolean): boolean {
    const { now, settings } = this.options;
    const unquoted = contracts.some(({ gas, reverts }) => gas === 0 && !reverts);
    return (
      unquoted || Math.abs(now() - this.quotedAt) >= settings.quoteMs * (busy ? 1 : IDLE_FACTOR)
    );
  }

  private save(found: Findings, final: Block | undefined, quote: Quote | undefined) {
    const { settings, log } = this.options;
    const { head } = found;
    return this.lease.fenced(async (update, context) => {
      const { chain, now } = context;
      const { session } = update.work;
      const commitFailed = await applyReceipts(update, found.receipts, found.missed, context);
      await writeBlocks(session, found.blocks);
      if (final) {
        await dropBlocksBefore(session, final.number + 1);
        [chain.finalBlock, chain.finalHash] = [final.number, final.hash];
      }
      const wasContradicted = contradictsClock(chain, chain.seenAt);
      chain.clockLead = this.pace.observe(chain, head, now);
      [chain.headBlock, chain.headHash, chain.headTime] = [head.number, head.hash, head.time];
      [chain.seenAt, chain.staleAt, chain.fault] = [now, now + this.pace.lifeMs, null];
      chain.baseFee = head.baseFee ?? 0n;
      if (!wasContradicted && contradictsClock(chain, now)) {
        log?.warn(
          { now, block: head.time },
          "the chain contradicts the clock, so devices get no time",
        );
      }
      if (quote) setFees(chain, head, quote, now, settings.tipWei);
      if (quote || commitFailed) this.quotedAt = commitFailed ? -Infinity : now;
      await writeChain(session, chain);
      update.finish(context);
      return chain;
    });
  }

  /** Forgets what was learned from this block on. */
  private undo(chain: ChainState, { number }: Block): Promise<ChainState> {
    const depth = chain.headBlock - number + 1;
    this.options.log?.warn({ block: number, depth }, "the chain was reorganised");
    this.options.observer?.reorganised?.(depth);
    return this.lease.fenced(async (update, context) => {
      await applyRewind(update, number - 1);
      update.finish(context);
      return context.chain;
    });
  }
}
