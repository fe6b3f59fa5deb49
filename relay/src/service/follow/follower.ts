import type { ChainState } from "../../domain/context.js";
import { larger } from "../../domain/sender/fees.js";
import type { BlockHeader, SeenTransaction } from "../../eth/answers.js";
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

/** How much is read, and then committed, at once. */
const BLOCKS_PER_UPDATE = 64;
const RECEIPTS_PER_UPDATE = 2000;
/** A head that stands still this long may be one node's fault, so another is asked. */
const STILL_HEAD_MS = 60_000;

/** Where the node says that the chain stands. */
interface Heads {
  head: BlockHeader;
  /** With its hash, unless finality is by depth. */
  final: { number: number; hash?: Hex };
}

function setFees(chain: ChainState, { baseFee }: BlockHeader, quote: Quote, fixedTip?: bigint) {
  const { gasPrice } = quote;
  const legacy = baseFee === undefined;
  chain.transactionType = legacy ? TransactionType.legacy : TransactionType.dynamicFee;
  // Nodes of free chains still suggest a tip, which an empty account could not pay.
  const suggested = gasPrice && (quote.tip ?? larger(0n, gasPrice - (baseFee ?? 0n)));
  chain.tip = fixedTip ?? (legacy ? gasPrice : suggested);
  chain.l1Fee = quote.l1Fee;
  for (const contract of chain.contracts) {
    const gas = quote.gas.get(contract.address);
    if (gas === undefined) continue;
    contract.reverts = gas === null;
    contract.gas = gas ?? contract.gas;
  }
}

/** Reads each block once, in order, and undoes those that the chain drops. */
export class Follower {
  private quotedAt = -Infinity;
  private movedAt: number | undefined;

  constructor(
    private readonly options: EngineOptions,
    private readonly node: ChainNode,
    private readonly lease: Lease,
  ) {}

  /** Follows the chain to the head that the node has now. */
  async follow(start: ChainState): Promise<ChainState> {
    const { settings } = this.options;
    const heads = await this.heads();
    let chain = start;
    if (!chain.headHash || heads.final.number - chain.headBlock > settings.maxCatchUpBlocks) {
      chain = await this.skipTo(await this.node.header(heads.final.number));
    }
    const { head } = heads;
    if (head.number <= chain.headBlock && head.hash !== chain.headHash) {
      // A node that merely lags agrees with the blocks that the relay has.
      if (head.hash !== (await this.hashAt(head.number)))
        chain = await this.undo(chain, head.number);
    }
    while (chain.headBlock < head.number) {
      const blocks = await this.nextBlocks(chain, head);
      if (blocks.length > 0) {
        chain = await this.extend(chain, blocks, heads);
      } else {
        const before = chain.headBlock;
        chain = await this.undo(chain, before);
        if (chain.headBlock === before) throw new NodeError("the node's blocks do not join up");
      }
    }

    const now = this.options.now();
    if (chain.headHash !== start.headHash || this.movedAt === undefined) this.movedAt = now;
    if (now - this.movedAt >= STILL_HEAD_MS) {
      this.movedAt = now;
      this.node.rpc.rotate?.();
    }
    const changed =
      Math.min(heads.final.number, chain.headBlock) > chain.finalBlock || chain.fault !== null;
    const stale = now - chain.seenAt >= settings.leaseMs / 3 || this.needsQuote(chain);
    return changed || stale ? this.extend(chain, [], heads) : chain;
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

  private async hashAt(number: number): Promise<Hex | undefined> {
    return (await readBlocks(this.options.store, [number]))[0]?.hash;
  }

  /** The blocks that come next, or none if the chain no longer passes through our head. */
  private async nextBlocks(chain: ChainState, head: BlockHeader): Promise<BlockHeader[]> {
    const count = Math.min(head.number - chain.headBlock, BLOCKS_PER_UPDATE);
    const numbers = Array.from({ length: count }, (_, i) => chain.headBlock + 1 + i);
    const headers = await this.node.headers(numbers.filter((number) => number !== head.number));
    if (headers.length < count) headers.push(head);

    const blocks: BlockHeader[] = [];
    let receipts = 0;
    for (const [i, header] of headers.entries()) {
      const joins = header.parentHash === (blocks.at(-1)?.hash ?? chain.headHash);
      if (!joins || header.number !== numbers[i] || receipts >= RECEIPTS_PER_UPDATE) break;
      receipts += header.transactions.length;
      blocks.push(header);
    }
    return blocks;
  }

  private needsQuote({ contracts }: ChainState): boolean {
    const unquoted = contracts.some(({ gas, reverts }) => gas === 0 && !reverts);
    return unquoted || this.options.now() - this.quotedAt >= this.options.settings.quoteMs;
  }

  private async extend(from: ChainState, blocks: BlockHeader[], heads: Heads): Promise<ChainState> {
    const { settings } = this.options;
    const receipts = await this.node.receipts(blocks);
    const atHead = (blocks.at(-1)?.number ?? from.headBlock) >= heads.head.number;
    const contracts = from.contracts.map(({ address }) => address);
    const quote =
      atHead && this.needsQuote(from)
        ? await fetchQuote(this.node.rpc, contracts, settings.l1FeeOracle)
        : undefined;
    const finalBlock = await this.finalAfter(from, blocks, heads);

    const lookedUp = new Map<Hex, SeenTransaction>();
    for (;;) {
      const { chain, unknown, commitFailed } = await this.lease.fenced(async (update, context) => {
        const { chain, now } = context;
        const { session } = update.work;
        const applied = await applyReceipts(update, receipts, lookedUp, context);
        if (applied.unknown.length > 0) return { chain, ...applied };

        await writeBlocks(session, blocks);
        if (finalBlock > chain.finalBlock) {
          await dropBlocksBefore(session, finalBlock);
          chain.finalBlock = finalBlock;
        }
        chain.headBlock = blocks.at(-1)?.number ?? chain.headBlock;
        chain.headHash = blocks.at(-1)?.hash ?? chain.headHash;
        if (atHead) {
          chain.baseFee = heads.head.baseFee ?? 0n;
          chain.seenAt = now;
          chain.fault = null;
        }
        if (quote) setFees(chain, heads.head, quote, settings.tipWei);
        await writeChain(session, chain);
        update.finish(context);
        return { chain, ...applied };
      });
      if (unknown.length === 0) {
        if (quote) this.quotedAt = this.options.now();
        if (commitFailed) this.quotedAt = -Infinity;
        return chain;
      }
      const seen = await this.node.transactions(unknown);
      for (const [i, hash] of unknown.entries()) lookedUp.set(hash, seen[i] as SeenTransaction);
    }
  }

  /** A block is final only if the one that the node calls final is the one that the relay read. */
  private async finalAfter(from: ChainState, blocks: BlockHeader[], { final, head }: Heads) {
    if (final.number <= from.finalBlock) return from.finalBlock;
    const [number, hash] = final.hash ? [final.number, final.hash] : [head.number, head.hash];
    const ours =
      number > from.headBlock
        ? blocks.find((block) => block.number === number)?.hash
        : await this.hashAt(number);
    return ours === hash ? final.number : from.finalBlock;
  }

  /** Goes back to the last block, no higher than `from`, that is still on the chain. */
  private async undo(chain: ChainState, from: number): Promise<ChainState> {
    for (let top = from; top >= chain.finalBlock; top -= BLOCKS_PER_UPDATE) {
      const length = Math.min(BLOCKS_PER_UPDATE, top - chain.finalBlock + 1);
      const numbers = Array.from({ length }, (_, i) => top - i);
      const ours = await readBlocks(this.options.store, numbers);
      const theirs = await this.node.headers(numbers);
      const ancestor = theirs.find(({ hash }) => ours.some((block) => block.hash === hash));
      if (!ancestor) continue;
      const depth = chain.headBlock - ancestor.number;
      if (depth === 0) return chain;
      this.options.log?.warn({ ancestor: ancestor.number, depth }, "the chain was reorganised");
      this.options.observer?.reorganised?.(depth);
      return this.moveHead(ancestor, false);
    }
    throw new NodeError(
      `the node's chain lacks block ${chain.finalBlock}, which was final: the node is behind, or the chain was reset`,
    );
  }

  /** Starts afresh from a final block. Each account finds out from a probe what it has missed. */
  private skipTo(block: Block): Promise<ChainState> {
    this.options.log?.info({ block: block.number }, "following the chain from a final block");
    return this.moveHead(block, true);
  }

  private moveHead(block: Block, skipping: boolean): Promise<ChainState> {
    return this.lease.fenced(async (update, context) => {
      const { chain } = context;
      const { session } = update.work;
      if (chain.headHash)
        await applyRewind(update, skipping ? chain.finalBlock : block.number, skipping);
      chain.headBlock = block.number;
      chain.headHash = block.hash;
      if (skipping) {
        chain.finalBlock = block.number;
        await writeBlocks(session, [block]);
      }
      await writeChain(session, chain);
      update.finish(context);
      return chain;
    });
  }
}
