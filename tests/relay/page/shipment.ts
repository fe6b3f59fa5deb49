// Three loggers for 44 hours, on a real chain and in a relay's database.
import { randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { encode } from "cborg";
import { Wallet } from "ethers";
import { packagePath } from "../../../relay/src/common/paths.js";
import { Round, RoundState } from "../../../relay/src/domain/round/round.js";
import { toHex } from "../../../relay/src/protocol/bytes.js";
import {
  COMMIT_SELECTOR,
  encodeHeader,
  signedDigest,
} from "../../../relay/src/protocol/commitment.js";
import { ZERO_ADDRESS } from "../../../relay/src/protocol/eip712.js";
import { LeafKind, packLeaves } from "../../../relay/src/protocol/leaves.js";
import { merkleRoot } from "../../../relay/src/protocol/merkle.js";
import { encodeRlp } from "../../../relay/src/protocol/rlp.js";
import { encodeRoundHeader, roundTree } from "../../../relay/src/protocol/round.js";
import { enrol } from "../../../relay/src/store/enrolment.js";
import { addRound } from "../../../relay/src/store/rounds.js";
import { History, leaf, MINUTE, reading, startWorld, type World } from "../evidence/history.js";
import { attest } from "../support/stack.js";

export const HOUR = 60 * MINUTE;
/** The coming midnight, as a chain's time cannot go back. */
export const START = Math.ceil(Date.now() / (24 * HOUR) + 0.1) * 24 * HOUR;
const ROWS = 2665;
const FOLDER = packagePath("../shared/vectors/occupancy");
/** The manual's picture is of made-up rows. */
export const hasOccupancy = existsSync(FOLDER) && !process.env.SCREENSHOTS;

export interface Row {
  time: number;
  temperature: number;
  humidity: number;
}

/** The occupancy data, moved in time, or else made-up rows. */
function rowsOf(file: string, skip: number): Row[] {
  if (!hasOccupancy) {
    return Array.from({ length: ROWS }, (_, i) => ({
      time: START + i * MINUTE,
      temperature:
        Math.round(
          2150 +
            130 * Math.sin((i + skip) / (17 * file.length)) +
            160 * Math.exp(-((i + skip) % 620) / 45),
        ) / 100,
      humidity: Math.round(260 + 30 * Math.sin(i / 310) + 4 * Math.sin(i / 23)) / 10,
    }));
  }
  const lines = readFileSync(`${FOLDER}/${file}`, "utf8")
    .split("\n")
    .slice(1 + skip, 1 + skip + ROWS);
  const rows = lines
    .map((line) => line.split(","))
    .map(([, date, temperature, humidity]) => ({
      time: Date.parse(`${JSON.parse(date!)}Z`),
      temperature: Number(temperature),
      humidity: Number(humidity),
    }));
  return rows.map((row) => ({ ...row, time: row.time - rows[0]!.time + START }));
}

/** The second logger is silent from hour 38 to hour 40. */
export const ROWS_BY_SERIAL = {
  "TL-0001": rowsOf("datatest.txt", 0),
  "TL-0002": rowsOf("datatraining.txt", 0).filter(
    ({ time }) => Math.abs(time - START - 39 * HOUR) > HOUR,
  ),
  "TL-0003": rowsOf("datatraining.txt", ROWS),
};

const measurement = (name: string, unit: string, value: number) =>
  new Map<number, unknown>([
    [0, name],
    [1, unit],
    [2, value],
  ]);

export const senml = ({ temperature, humidity }: Omit<Row, "time">) =>
  encode([
    measurement("temperature", "Cel", temperature),
    measurement("humidity", "%RH", humidity),
  ]);

/** Anchors a batch of each device in one round, and stores what a relay would. */
async function commitRound(
  world: World,
  aggregator: Wallet,
  number: number,
  batches: [History, Buffer[]][],
) {
  const { store, chainId, contract } = world;
  const from = aggregator.address.toLowerCase();
  const entries = new Map<string, Buffer>();
  const rows = batches.map(([history, leaves]) => {
    const { address: device, stream, next: first } = history;
    history.next += leaves.length;
    const root = merkleRoot(1, leaves);
    const words = Buffer.concat([
      encodeHeader({ hashId: 1, stream, first, count: leaves.length }),
      root,
    ]);
    const signature = history.key.sign(
      signedDigest(words, { chainId, contract, aggregator: from }),
    );
    entries.set(device, Buffer.concat([words, signature]));
    return {
      ...{ device, stream, first_index: first, variant: 0, leaf_count: leaves.length, hash_id: 1 },
      ...{ root: toHex(root), contract, stored_at: Date.now(), readings: 0, size: 0, archived: 0 },
      ...{ leaves: packLeaves(leaves), aggregator: from, round: number, signature },
    };
  });
  const tree = roundTree(entries);
  const data = toHex(Buffer.concat([COMMIT_SELECTOR, encodeRoundHeader(number), tree.hash]));
  const terms = { chainId, nonce: number, gasLimit: 99_000, gasPrice: 10n ** 10n };
  const raw = await aggregator.signTransaction({ to: contract, data, ...terms });
  const receipt = await world.anvil.provider.send("eth_sendRawTransactionSync", [raw]);
  const [blockNumber, txHash] = [Number(receipt.blockNumber), receipt.transactionHash];
  const fields = {
    aggregator: from,
    number,
    contract,
    root: toHex(tree.hash),
    state: RoundState.settled,
  };
  await addRound(store, Object.assign(new Round(), fields, { blockNumber, txHash }), tree);
  await store.db
    .insertInto("batches")
    .values(rows.map((row) => ({ ...row, block_number: blockNumber, tx_hash: txHash })))
    .execute();
  await store.db.updateTable("chain").set({ final_block: blockNumber }).execute();
}

export async function ship(commits: "direct" | "aggregated", calibration = "Certificate 2027-114") {
  const world = await startWorld();
  const { anvil, owner, contract, store } = world;
  const loggers = Object.entries(ROWS_BY_SERIAL).map(([serial, rows]) => ({
    serial,
    rows,
    history: new History(world),
  }));
  const aggregator = new Wallet(toHex(randomBytes(32)));
  await world.fund(aggregator.address);
  await enrol(
    store,
    loggers.map(({ history }) => ({ address: history.address })),
  );
  const term = {
    version: 2,
    type: "aggregator-opened",
    aggregator: aggregator.address.toLowerCase(),
  };
  await attest(owner, contract, [
    ...loggers.map(({ serial, history }) => ({
      device: history.address,
      record: { version: 1, type: "instrument", serial, calibration },
    })),
    ...(commits === "aggregated" ? [{ device: ZERO_ADDRESS, record: term }] : []),
  ]);

  const firmware = [Buffer.from("1.4.0"), Buffer.alloc(32, 0xf1)];
  for (let upload = 0; upload < 12; upload++) {
    const [since, until] = [START + 4 * upload * HOUR, START + 4 * (upload + 1) * HOUR];
    await anvil.provider.send("evm_mine", [until / 1000]);
    const { number, hash } = await anvil.provider.send("eth_getBlockByNumber", ["latest", false]);
    const batches = loggers.map(({ rows, history }): [History, Buffer[]] => [
      history,
      [
        ...(upload === 0 ? [leaf(LeafKind.boot, 0, encodeRlp([0, ...firmware]))] : []),
        ...rows
          .filter(({ time }) => time >= since && time < until)
          .map((row) => reading(row.time, senml(row))),
        leaf(
          LeafKind.clock,
          until,
          encodeRlp([until - START, Number(number), hash, 1, ...firmware]),
        ),
      ],
    ]);
    if (commits === "aggregated") await commitRound(world, aggregator, upload, batches);
    else for (const [history, leaves] of batches) await history.commit(leaves);
  }
  return { ...world, addresses: loggers.map(({ history }) => history.address) };
}
