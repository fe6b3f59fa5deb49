// A round's beginning: from the queue to the database, and then to the archive.

import type { Account } from "../../domain/account.js";
import type { ChainState } from "../../domain/context.js";
import { packEntries } from "../../domain/round/parts.js";
import { entriesFrom, MAX_ROUND_COMMITMENTS, Round } from "../../domain/round/round.js";
import type { Sender } from "../../domain/sender/sender.js";
import type { Probe } from "../../eth/node.js";
import { toHex } from "../../protocol/bytes.js";
import { roundTree } from "../../protocol/round.js";
import { markKnown } from "../../store/archived.js";
import {
  addRound,
  type Destination,
  dequeue,
  enqueue,
  readEntries,
  roundNumbersFrom,
  saveRound,
} from "../../store/rounds.js";
import type { Session } from "../../store/session.js";
import { applyProbe } from "../follow/blocks.js";
import type { Lease } from "../lease.js";
import type { EngineOptions } from "../options.js";

/** While this many wait for a block, commitments gather for one later round, which costs less. */
const MAX_UNMINED = 4;

/** The lowest unused nonce that has no round. Undefined if the next round must wait. */
async function nextNumber(session: Session, sender: Sender, { log }: EngineOptions) {
  const { address: aggregator, included, finalNonce } = sender;
  const taken = new Set(await roundNumbersFrom(session, { aggregator, number: included - 1 }));
  let number = included;
  while (taken.has(number)) number++;
  if (number - included >= MAX_UNMINED) return undefined;
  if (number === 0 || taken.has(number - 1)) return number;
  // Were the unknown transaction dropped in a reorg, no round after it could be mined.
  if (finalNonce < number) return undefined;
  log?.error(
    { aggregator, nonce: number - 1 },
    "the aggregator sent a transaction that this database has no round for; change its key",
  );
  return number;
}

/** Makes a round of what is in a queue. `probe` is of the aggregator, at the chain's head. */
export function closeRound(options: EngineOptions, lease: Lease, queue: Destination, probe: Probe) {
  const { aggregator, contract } = queue;
  return lease.fenced(async (update, context) => {
    const { session } = update.work;
    const { sender } = (await update.lockAndWatch([aggregator])).get(aggregator) as Account;
    await applyProbe(session, sender, probe, context);
    update.finish(context);
    const number = await nextNumber(session, sender, options);
    if (number === undefined) return undefined;
    const queued = await dequeue(session, queue, MAX_ROUND_COMMITMENTS);
    if (queued.length === 0) return undefined;

    const { entries, left } = entriesFrom(queued);
    const isFull = queued.length === MAX_ROUND_COMMITMENTS;
    await enqueue(
      session,
      left.map((row) => (isFull ? row : { ...row, queuedAt: context.now })),
    );
    const tree = roundTree(entries);
    const commitments = queued.length - left.length;
    const fields = { aggregator, contract, number, commitments, root: toHex(tree.hash) };
    const round: Round = { ...new Round(), ...fields, closedAt: context.now };
    await addRound(session, round, tree);
    return { round, isFull };
  });
}

/** After a crash, a round may be written a second time. */
export async function archiveRound(
  { store, archive }: EngineOptions,
  lease: Lease,
  round: Round,
  { chainId }: ChainState,
): Promise<void> {
  if (!archive || round.archived) return;
  const { aggregator, number, contract, root, closedAt } = round;
  const entries = packEntries((await readEntries(store, round)).entries).toString("base64");
  const written = await archive.write([
    { type: "round", chain: `${chainId}`, aggregator, number, contract, root, closedAt, entries },
  ]);
  round.archived = 1;
  await lease.fenced(async ({ work }) => {
    await saveRound(work.session, round);
    await markKnown(work.session, written);
  });
}
