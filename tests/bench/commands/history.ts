// Loggers' past, on a modelled chain and in an archive: a reading a minute, and a batch an hour.
import { randomBytes } from "node:crypto";
import { AbiCoder, id } from "ethers";
import { packEntries } from "../../../relay/src/domain/round/parts.js";
import { toHex } from "../../../relay/src/protocol/bytes.js";
import { COMMITTED_TOPIC, encodeHeader } from "../../../relay/src/protocol/commitment.js";
import { ZERO_ADDRESS } from "../../../relay/src/protocol/eip712.js";
import { signingKey } from "../../../relay/src/protocol/keys.js";
import { encodeLeaf, LeafKind, SALT_SIZE } from "../../../relay/src/protocol/leaves.js";
import { merkleRoot } from "../../../relay/src/protocol/merkle.js";
import { encodeRlp } from "../../../relay/src/protocol/rlp.js";
import { encodeRoundHeader, roundTree } from "../../../relay/src/protocol/round.js";
import type { Archive } from "../../../relay/src/store/archive/archive.js";
import { CHAIN_ID, Chain, MINUTE, NOTARY, topicOf } from "../../relay/evidence/shipper/chain.js";
import { AGGREGATORS, OWNER, signed } from "../../relay/evidence/shipper/story.js";

export const HOUR = 60 * MINUTE;
export const [AGGREGATOR] = AGGREGATORS;
const ATTESTED = id("Attested(address,address,string)");
/** For which the loggers of a shipment record, at the history's end. */
const SHIPMENT_HOURS = 6;

/** {n: "temperature", u: "Cel", v} and {n: "humidity", u: "%RH", v}, as a device's 32-bit floats. */
function senml(): Buffer {
  const pack = Buffer.from(
    "82a3006b74656d7065726174757265016343656c02fa00000000a3006868756d6964697479016325524802fa00000000",
    "hex",
  );
  pack.writeFloatBE(Math.round(200 + 600 * Math.random()) / 100, 22);
  pack.writeFloatBE(30 + 40 * Math.random(), 44);
  return pack;
}

class Logger {
  readonly key = signingKey(randomBytes(32));
  readonly address = this.key.address;
  private readonly stream = toHex(randomBytes(8));
  private next = 0;

  /** The hour before now. */
  batch({ now, head }: Chain) {
    const salts = randomBytes(62 * SALT_SIZE);
    const leaves: Buffer[] = [];
    const write = (kind: number, timeMs: number, payload: Buffer) => {
      const salt = salts.subarray(SALT_SIZE * leaves.length, SALT_SIZE * (leaves.length + 1));
      leaves.push(encodeLeaf({ kind, timeMs, unixTime: true, payload, salt }));
    };
    if (this.next === 0) write(LeafKind.boot, now - HOUR, Buffer.of(0));
    for (let back = 59; back >= 0; back--) write(LeafKind.reading, now - back * MINUTE, senml());
    write(LeafKind.clock, now, encodeRlp([0, head.number, head.hash]));
    const { stream, next: first } = this;
    const fields = { hashId: 1, stream, first, count: leaves.length, salted: true } as const;
    this.next += leaves.length;
    const [header, root] = [toHex(encodeHeader(fields)), toHex(merkleRoot(1, leaves))];
    const anchor = { chain: `${CHAIN_ID}`, contract: NOTARY, device: this.address, header, root };
    return { type: "batch", ...fields, anchor, leaves, storedAt: now } as const;
  }
}

/** Two loggers record throughout, one of them in rounds. The rest join those rounds near the end. */
export async function writeHistory(archive: Archive, hours: number, shipped: number) {
  const chain = new Chain();
  const send = (from: string, topics: string[], data: string) => {
    const block = chain.mine().number;
    return { block, transaction: chain.send(from, [{ address: NOTARY, topics, data }]) };
  };
  const commit = (from: string, header: string, root: string) =>
    send(from, [COMMITTED_TOPIC, topicOf(from)], header + root.slice(2));
  const attest = (device: string, record: object) => {
    const data = AbiCoder.defaultAbiCoder().encode(["string"], [JSON.stringify(record)]);
    const topics = [ATTESTED, topicOf(OWNER), topicOf(device)];
    chain.send(OWNER, [{ address: NOTARY, topics, data }]);
  };

  const loggers = Array.from({ length: shipped + 1 }, () => new Logger());
  const [direct, inRounds] = loggers as [Logger, Logger];
  chain.mine();
  chain.send(OWNER, [], NOTARY);
  attest(ZERO_ADDRESS, { version: 2, type: "aggregator-opened", aggregator: AGGREGATOR });
  for (const [i, { address }] of loggers.entries())
    attest(address, { version: 1, type: "instrument", serial: `TL-${i}` });

  for (let number = 0; number < hours; number++) {
    chain.now += HOUR;
    const own = direct.batch(chain);
    const present = number < hours - SHIPMENT_HOURS ? [inRounds] : loggers.slice(1);
    const batches = present.map((logger) => logger.batch(chain));
    const entries = new Map(
      present.map(({ address, key }, i) => [
        address,
        signed(batches[i].anchor, AGGREGATOR, {}, key),
      ]),
    );
    const root = toHex(roundTree(entries).hash);
    const round = { chain: `${CHAIN_ID}`, aggregator: AGGREGATOR, number };
    const packed = packEntries(entries).toString("base64");
    await archive.write([
      { type: "round", ...round, contract: NOTARY, root, closedAt: chain.now, entries: packed },
    ]);
    const place = commit(AGGREGATOR, toHex(encodeRoundHeader(number)), root);
    await archive.write([{ type: "round-final", ...round, root, ...place }]);
    for (const { anchor } of batches) {
      const signature = toHex(entries.get(anchor.device).subarray(64));
      Object.assign(anchor, place, { round: { aggregator: AGGREGATOR, number, signature } });
    }
    Object.assign(own.anchor, commit(direct.address, own.anchor.header, own.anchor.root));
    await archive.write([own, ...batches]);
  }
  const [since, until] = [5, 2].map((back) => new Date(chain.now - back * HOUR).toISOString());
  return { chain, addresses: loggers.map(({ address }) => address), since, until };
}
