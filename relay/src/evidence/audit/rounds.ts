// The aggregators' rounds, as the chain lists them, and what each holds of a device.

import type { MinedLog } from "../../eth/answers.js";
import type { Blocks } from "../../eth/log-search.js";
import { type Buffer, fromHex, type Hex, MalformedError, toHex } from "../../protocol/bytes.js";
import { COMMITTED_TOPIC, signedDigest } from "../../protocol/commitment.js";
import { recoverAddress } from "../../protocol/keys.js";
import { roundNumberOf, splitEntry } from "../../protocol/round.js";
import type { ChainView } from "../chain-view.js";
import { holdsIn, type Term } from "../owner-records.js";
import type { Anchored } from "./commitments.js";
import type { Findings } from "./findings.js";
import { at } from "./lines.js";
import { hasBlock, type Scope } from "./scope.js";
import type { RoundClaim } from "./survey.js";

export interface Round {
  aggregator: Hex;
  number: number;
  log: MinedLog;
  /** It lies in a term. */
  counts: boolean;
}

/** What the files show of the rounds, for one device. */
export interface Accounts {
  anchored: Anchored[];
  /** The rounds that count, and for which the files have no true path. */
  unaccounted: Round[];
}

const nameOf = (aggregator: Hex, number: number, block: number, root?: Hex): string =>
  `${aggregator} ${number} ${block} ${root}`;

/** The commitments in an entry that the device signed for this very place. No other counts. */
function signedIn(entry: Buffer, device: Hex, round: Round, chainId: bigint): Anchored[] {
  const { aggregator, number, log } = round;
  const destination = { chainId, contract: log.address, aggregator };
  return splitEntry(entry)
    .filter(
      ({ words, signature }) =>
        recoverAddress(signedDigest(words, destination), signature) === device,
    )
    .map(({ words, signature }) => {
      return {
        ...log,
        data: toHex(words),
        round: { aggregator, number, signature: toHex(signature) },
      };
    });
}

export class Rounds {
  private readonly all: Round[] = [];
  /** A dishonest aggregator may commit one number twice, so the root is part of the name. */
  private readonly byName = new Map<string, Round[]>();

  private constructor(
    private readonly chain: ChainView,
    private readonly aggregators: Set<Hex>,
  ) {}

  /** Asks the node once for each aggregator, however many devices are then checked. */
  static async read(chain: ChainView, terms: Term[], within?: Blocks): Promise<Rounds> {
    const rounds = new Rounds(chain, new Set(terms.map(({ aggregator }) => aggregator)));
    for (const aggregator of rounds.aggregators) {
      for (const log of await chain.logs("rounds", COMMITTED_TOPIC, aggregator, within)) {
        // No proof or path can lead to a commit that is not a round, so it hides nothing.
        const number = roundNumberOf(fromHex(log.data.slice(0, 66)));
        if (number === undefined) continue;
        const round = {
          aggregator,
          number,
          log,
          counts: holdsIn(terms, aggregator, log.blockNumber),
        };
        const name = nameOf(aggregator, number, log.blockNumber, `0x${log.data.slice(66)}`);
        rounds.all.push(round);
        if (!rounds.byName.get(name)?.push(round)) rounds.byName.set(name, [round]);
      }
    }
    return rounds;
  }

  async account(device: Hex, claims: RoundClaim[], findings: Findings): Promise<Accounts> {
    const { chain } = this;
    const shown = new Map<Round, Buffer | undefined>();
    for (const { aggregator, number, block, root, entry, place } of claims) {
      if (!this.aggregators.has(aggregator) || block > chain.final.number) continue;
      const rounds = this.byName.get(nameOf(aggregator, number, block, root));
      if (!rounds) findings.add("not on chain", `the path at ${at(place)} leads to no final round`);
      for (const round of rounds ?? []) if (round.counts) shown.set(round, entry);
    }

    const held = this.all.filter((round) => shown.get(round));
    await chain.dated(held.map(({ log }) => log));
    const anchored = held.flatMap((round) => {
      try {
        return signedIn(shown.get(round) as Buffer, device, round, chain.chainId);
      } catch (error) {
        // No proof from such an entry is valid either.
        if (error instanceof MalformedError) return [];
        throw error;
      }
    });
    return { anchored, unaccounted: this.all.filter((round) => round.counts && !shown.has(round)) };
  }
}

export function findUnaccounted(unaccounted: Round[], scope: Scope, findings: Findings): void {
  for (const { aggregator, number, log } of unaccounted) {
    if (!hasBlock(scope, log.blockNumber)) continue;
    const round = `round ${number} of ${aggregator}, in block ${log.blockNumber}`;
    findings.add("unaccounted", `no path shows what ${round}, holds of the device`);
  }
}
