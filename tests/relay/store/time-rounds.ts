// What the rounds in one device's export cost, for fleets that commit hourly, scaled to a year.
// node --import tsx tests/relay/store/time-rounds.ts
import { randomBytes } from "node:crypto";
import { gzipSync } from "node:zlib";
import { Round, RoundState } from "../../../relay/src/domain/round/round.js";
import { roundLine } from "../../../relay/src/evidence/export.js";
import { toHex } from "../../../relay/src/protocol/bytes.js";
import { roundTree, SIGNED_SIZE } from "../../../relay/src/protocol/round.js";
import { addRound, finalRounds } from "../../../relay/src/store/rounds.js";
import { openStore } from "../../../relay/src/store/store.js";

const ROUNDS_AN_HOUR = 6;
const ROUNDS_A_YEAR = 365 * 24 * ROUNDS_AN_HOUR;
const ROUNDS = 24;
const EXPORTS = 200;

async function measure(size: number) {
  const fleet = Array.from({ length: size }, () => toHex(randomBytes(20)));
  const store = await openStore(":memory:");
  const blank = store.sqlite!.serialize().length;
  for (let number = 0; number < ROUNDS; number++) {
    const present = fleet.filter((_, i) => i % ROUNDS_AN_HOUR === number % ROUNDS_AN_HOUR);
    const tree = roundTree(new Map(present.map((device) => [device, randomBytes(SIGNED_SIZE)])));
    const fields = { aggregator: fleet[0]!, number, blockNumber: 2e7 + number };
    await addRound(store, { ...new Round(), ...fields, state: RoundState.settled }, tree);
  }

  const texts: string[] = [];
  const start = process.cpuUsage();
  for (const device of fleet.slice(0, EXPORTS)) {
    let text = "";
    for await (const round of finalRounds(store, device)) text += roundLine(round);
    texts.push(text);
  }
  const { user, system } = process.cpuUsage(start);
  const aYear = (total: number) =>
    Number(((total / EXPORTS / ROUNDS) * (ROUNDS_A_YEAR / 1e6)).toFixed(1));
  const stored = store.sqlite!.serialize().length - blank;
  await store.close();
  return {
    devices: size,
    cpu_seconds: aYear(user + system),
    megabytes: aYear(texts.join("").length),
    gzipped: aYear(texts.reduce((sum, text) => sum + gzipSync(text).length, 0)),
    database_bytes_a_batch: Math.round(stored / ((size * ROUNDS) / ROUNDS_AN_HOUR)),
  };
}

await measure(1000);
console.table([await measure(1000), await measure(10_000), await measure(100_000)]);
