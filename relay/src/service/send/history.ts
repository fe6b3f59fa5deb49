import type { Account } from "../../domain/account.js";
import type { ChainState, Context } from "../../domain/context.js";
import type { Device } from "../../domain/device/device.js";
import { type Lookup, lookupFor } from "../../domain/lookups.js";
import { heldAttempt } from "../../domain/sender/attempts.js";
import { advanceFinality } from "../../domain/sender/finality.js";
import { observeAuthorised, observeFound, recordReceipt } from "../../domain/sender/observe.js";
import { noteRefusal } from "../../domain/sender/sender.js";
import { NO_HISTORY } from "../../domain/status.js";
import type { Receipt } from "../../eth/answers.js";
import type { ChainNode } from "../../eth/node.js";
import { NodeError } from "../../eth/rpc.js";
import type { Hex } from "../../protocol/bytes.js";
import { Reason } from "../../protocol/codes.js";
import type { UnitOfWork } from "../../store/unit-of-work.js";
import { recordAnchors } from "../anchor/anchors.js";
import { commitmentsIn } from "../follow/blocks.js";
import type { EngineOptions } from "../options.js";
import type { Observation } from "./estimator.js";

/** Searches are slow, and must not keep other accounts waiting. */
const SEARCHES_PER_PASS = 16;
/** Whole blocks that one search reads, on a node that has no state for them. */
const BLOCKS_PER_SEARCH = 64;
const BLOCKS_PER_REQUEST = 8;

export interface Search extends Lookup {
  address: Hex;
  seenUntil: number;
  unreadUntil: number | null;
}

async function anchorFrom(
  receipt: Receipt,
  { device }: Account,
  context: Context,
  work: UnitOfWork,
) {
  if (device)
    await recordAnchors(work, new Map([[device, commitmentsIn(receipt, context)]]), context);
}

/**
 * Finds what used an account's nonces in final blocks that the relay did not read. Only a thing
 * that is found counts. A null receipt or an empty list of logs leads to a slower way of looking.
 */
export class History {
  /** For an account whose blocks are being read one by one: the highest that is left. */
  private readonly cursors = new Map<Hex, { nonce: number; high: number }>();

  constructor(
    private readonly options: EngineOptions,
    private readonly node: ChainNode,
    private readonly observe: (address: Hex, observation: Observation) => void,
  ) {}

  async run(searches: Search[], chain: ChainState): Promise<void> {
    const found = await this.findReceipts(searches, chain);
    let left = SEARCHES_PER_PASS;
    for (const search of searches) {
      // What was found may settle all, and the account's next plan will show if it does not.
      const goesOn = found.has(search.address) || left-- <= 0 || (await this.search(search, chain));
      if (!goesOn) continue;
      this.observe(search.address, ({ sender }) => {
        sender.lookupAt = 0;
      });
    }
  }

  /** The quick way, for all accounts at once. Gives those for which it found something. */
  private async findReceipts(searches: Search[], chain: ChainState): Promise<Set<Hex>> {
    const attempts = new Map(searches.flatMap((s) => s.attempts.map((a) => [a.hash, a])));
    const receipts = await this.node.receipts([...attempts.keys()]);
    const found = new Set<Hex>();
    if (receipts.length === 0) return found;
    const numbers = [...new Set(receipts.map(({ blockNumber }) => blockNumber))];
    const headers = await this.node.finalHeaders(numbers, this.options.settings.finality);
    for (const receipt of receipts) {
      const sought = attempts.get(receipt.hash);
      const isFinal = receipt.blockNumber <= chain.finalBlock;
      if (!sought || !isFinal || headers.get(receipt.blockNumber)?.hash !== receipt.blockHash)
        continue;
      found.add(sought.sender);
      this.observe(sought.sender, (account, context, work) => {
        const attempt = heldAttempt(account.sender, sought);
        if (attempt) recordReceipt(attempt, receipt);
        return anchorFrom(receipt, account, context, work);
      });
    }
    return found;
  }

  /** Says whether to go on at once. A node that fails one account must not stop the others. */
  private async search(search: Search, chain: ChainState): Promise<boolean> {
    const { address, events, nonce, seenUntil, unreadUntil } = search;
    try {
      if (events && seenUntil <= (unreadUntil as number)) {
        // Logs are only a short cut while some nonce is still to be explained.
        const failed = await this.findEvents(search, chain).catch((error) => error ?? true);
        if (!failed) return true;
        if (!(failed instanceof NodeError)) throw failed;
      }
      if (nonce !== undefined) return await this.findNonce(address, nonce, chain);
      this.observe(address, (account, context) => {
        // Blocks may have become final since the search was planned, with more nonces to explain.
        advanceFinality(account.sender, context);
        const rest = lookupFor(account, context);
        if (rest?.events && rest.nonce === undefined) account.sender.unreadUntil = null;
      });
      return true;
    } catch (error) {
      if (!(error instanceof NodeError)) throw error;
      const text = `${NO_HISTORY}: ${error.message}`;
      this.options.log?.warn({ device: address }, text);
      this.observe(address, ({ sender }, { now }) => noteRefusal(sender, Reason.none, text, now));
      return false;
    }
  }

  private async findEvents(search: Search, chain: ChainState): Promise<void> {
    const to = search.unreadUntil as number;
    const from = Math.min(to, Math.max(search.seenUntil, this.options.settings.startBlock));
    const contracts = chain.contracts.map((contract) => contract.address);
    const { events, until } = await this.node.events(search.address, contracts, from, to);
    const numbers = [...new Set(events.map(({ blockNumber }) => blockNumber))];
    const headers = await this.node.finalHeaders(numbers, this.options.settings.finality);
    const mined = events
      .filter(({ blockNumber, hash }) => headers.get(blockNumber)?.transactions.includes(hash))
      .map((event) => ({ ...event, source: event }));
    this.observe(search.address, async ({ sender, device }, context, work) => {
      await recordAnchors(work, new Map([[device as Device, mined]]), context);
      sender.seenUntil = until + 1;
    });
  }

  /** The lowest block by which the node's state shows the nonce used, and whether it was used there. */
  private async bisect(address: Hex, nonce: number, top: number) {
    let [low, high, isExact] = [-1, top, false];
    while (high - low > 1) {
      const middle = Math.ceil((low + high) / 2);
      const count = await this.node.countAt(address, middle);
      if (count !== undefined && count > nonce) high = middle;
      else [low, isExact] = [middle, count !== undefined];
    }
    return { high, isExact };
  }

  /** Reads whole blocks, back from one by which the nonce was used. Says whether it is explained. */
  private async findNonce(address: Hex, nonce: number, chain: ChainState): Promise<boolean> {
    const cursor = this.cursors.get(address);
    const top = cursor?.nonce === nonce ? cursor.high : chain.finalBlock;
    const start = await this.bisect(address, nonce, top);
    for (
      let { high } = start, size = 1;
      start.high - high < BLOCKS_PER_SEARCH;
      size = BLOCKS_PER_REQUEST
    ) {
      const numbers = Array.from({ length: Math.min(size, high + 1) }, (_, i) => high - i);
      const blocks = await this.node.sentIn(address, numbers);
      const headers = await this.node.finalHeaders(numbers, this.options.settings.finality);
      for (const { header, sent, hasAuthorisations } of blocks) {
        if (header.number !== high || headers.get(high)?.hash !== header.hash) {
          throw new NodeError(`it does not show block ${high} as final`);
        }
        const later = sent.filter((tx) => tx.nonce >= nonce);
        const receipts = await this.node.receiptsIn(
          header,
          later.map(({ hash }) => hash),
        );
        if (receipts.length < later.length)
          throw new NodeError(`it lacks receipts of block ${high}`);
        for (const [i, tx] of later.entries()) {
          this.observe(address, (account, context, work) => {
            observeFound(account.sender, tx, receipts[i] as Receipt, context.now);
            return anchorFrom(receipts[i] as Receipt, account, context, work);
          });
        }
        const isFound = later[0]?.nonce === nonce;
        const isPast = later.length < sent.length || high === 0;
        if (isFound || isPast || (start.isExact && high === start.high && hasAuthorisations)) {
          if (!isFound)
            this.observe(address, ({ sender }, { now }) =>
              observeAuthorised(sender, nonce, start.high, now),
            );
          this.cursors.delete(address);
          return true;
        }
        this.cursors.set(address, { nonce, high: --high });
      }
    }
    return false;
  }
}
