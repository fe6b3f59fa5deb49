import type { AggregatorView } from "../../src/store/aggregators.js";
import { ago, count, ether, sentence } from "../common/format.js";
import { Notice } from "../common/parts.js";
import { Tiles } from "./overview.js";

const ROUNDS_SHOWN = 3;

function stateOf({ state, block }: AggregatorView["rounds"][number]): string {
  if (state === "pending") return "not final";
  return state === "void" || block === null ? state : `final, in block ${count(block)}`;
}

export function Rounds({ aggregator, now }: { aggregator: AggregatorView; now: number }) {
  const { address, term, problem, balance, devices, queued, rounds } = aggregator;
  if (term === "closed" && devices === 0) return null;
  return (
    <section class="rounds">
      <div class="heading">
        <h2>Rounds</h2>
        <small>
          Aggregator <code>{address}</code>, whose term is {term}
        </small>
      </div>
      {problem && <Notice tone="bad">{sentence(problem)}</Notice>}
      <Tiles
        figures={[
          ["Aggregator's balance, ETH", ether(balance), balance === "0" ? "bad" : ""],
          ["Devices that use it", count(devices)],
          ["Batches for the next round", count(queued)],
          ["Last round closed", ago(rounds[0]?.closedAt ?? null, now)],
        ]}
      />
      {rounds.length > 0 && (
        <div class="card table">
          <table>
            <thead>
              <tr>
                <th>Round</th>
                <th>Closed</th>
                <th class="number">Batches</th>
                <th>State</th>
              </tr>
            </thead>
            <tbody>
              {rounds.slice(0, ROUNDS_SHOWN).map((round) => (
                <tr key={round.number}>
                  <td>{round.number}</td>
                  <td>{ago(round.closedAt, now)}</td>
                  <td class="number">{count(round.commitments)}</td>
                  <td>{stateOf(round)}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </section>
  );
}
