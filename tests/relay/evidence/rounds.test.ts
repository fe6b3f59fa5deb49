// Rounds, with the aggregator's key in the shipper's hands.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { proofFromExport } from "../../../relay/src/evidence/audit/extract.js";
import { auditAll } from "../../../relay/src/evidence/index.js";
import { formatProof } from "../../../relay/src/evidence/proof/proof.js";
import { toHex } from "../../../relay/src/protocol/bytes.js";
import { ZERO_ADDRESS } from "../../../relay/src/protocol/eip712.js";
import { signingKey } from "../../../relay/src/protocol/keys.js";
import { merkleRoot } from "../../../relay/src/protocol/merkle.js";
import { pathIn, rootOfPath, roundTree } from "../../../relay/src/protocol/round.js";
import { balancer, hashOf, topicOf } from "./shipper/chain.js";
import { audited, expected, filesOf, SERIAL, verified } from "./shipper/checks.js";
import { AGGREGATORS, DEVICE, OWNER, Story, signed } from "./shipper/story.js";

const [FIRST, SECOND] = AGGREGATORS;
const owned = { owner: OWNER };

/** Three batches, each in a round, and after each a round without the device. */
function aggregated(): Story {
  const story = new Story().term("opened", FIRST);
  story.attest(SERIAL);
  story.aggregator = FIRST;
  for (let i = 0; i < 3; i++) story.clock().read(2).commit().round(FIRST);
  return story;
}

/** The export without one batch, and with this in place of its round's line. */
function withheld(story: Story, n: number, replace = (line: string) => line): string[] {
  const { block, transaction } = story.batches[n]!.anchor;
  const facts = story.facts.filter((fact) => fact.block === block);
  return story
    .exported()
    .filter((line) => !line.includes(transaction) && !facts.some((fact) => fact.line === line))
    .map((line) => (line === facts[0]!.round!.line ? replace(line) : line));
}

/** Anchors other readings under the last batch's header, and makes the honest export show those. */
function rewrite(story: Story, aggregator = FIRST, entryFor = signed): void {
  const batch = story.batches.pop()!;
  const leaves = batch.leaves.map((leaf) =>
    Buffer.from(leaf.toString("latin1").replace(/\d (?=\xc2)/, "0 "), "latin1"),
  );
  const { header } = batch.anchor;
  const root = toHex(merkleRoot(1, leaves));
  assert.notEqual(root, batch.anchor.root);
  const anchor = story.anchor(header, root, aggregator, entryFor({ header, root }, aggregator));
  story.batches.push({ ...batch, leaves, anchor });
}

test("the tree is the one that the protocol describes, and each path leads to its root", () => {
  const sha = (...parts: Buffer[]) => createHash("sha256").update(Buffer.concat(parts)).digest();
  const bitsOf = (device: string) => BigInt(device).toString(2).padStart(160, "0");
  for (const count of [1, 2, 3, 40]) {
    const devices = Array.from({ length: count }, (_, i) => hashOf(`${i}`, 20));
    if (count === 3) devices.push(`0x${"ab".repeat(19)}00`, `0x${"ab".repeat(19)}01`);
    const entries = new Map(devices.map((device) => [device, Buffer.alloc(129, device)]));
    const under = (prefix: string): Buffer => {
      const [one, more] = devices.filter((device) => bitsOf(device).startsWith(prefix));
      if (more) return sha(Buffer.of(1), under(`${prefix}0`), under(`${prefix}1`));
      return one
        ? sha(Buffer.from(`00${one.slice(2)}`, "hex"), sha(entries.get(one)!))
        : Buffer.alloc(32);
    };
    const tree = roundTree(entries);
    assert.deepEqual(tree.hash, under(""));
    for (const device of [...devices, DEVICE, OWNER, ZERO_ADDRESS]) {
      const path = pathIn(tree, device);
      assert.equal(path.entry, entries.get(device));
      assert.deepEqual(rootOfPath(device, path), tree.hash);
    }
  }
});

test("one audit covers a stream that switches kind and aggregator, and says what it counted", async () => {
  const story = aggregated();
  story.aggregator = undefined;
  story.read().commit().term("opened", SECOND).term("closed", FIRST).aggregator = SECOND;
  story.read().commit().recommit(story.batches[3]!, false);
  const passed = new RegExp(
    `^PASSED: 8 readings verified; .* rounds of ${FIRST} and ${SECOND},`,
    "m",
  );
  assert.match(await audited(story, owned), passed);
  assert.match(await audited(story, { aggregators: [FIRST, SECOND] }), passed);
  assert.match(await audited(story), /^cannot check: .* name the owner or the aggregator/);
  assert.match(
    await audited(new Story().clock().read().commit()),
    /PASSED: .* direct commits only/,
  );
});

test("a batch or a round that is withheld shows", async () => {
  const story = aggregated();
  assert.match(await audited(story, owned, withheld(story, 2)), /FAILED: .* 3 missing/);
  assert.match(
    await audited(
      story,
      owned,
      withheld(story, 2, () => ""),
    ),
    /^unaccounted: .* round 4 of .*FAILED/ms,
  );
  const lastRound = story.rounds.at(-1)!.line;
  const short = story.exported().filter((line) => line !== lastRound);
  assert.match(await audited(story, owned, short), /FAILED: 6 readings verified, 1 unaccounted/);

  story.aggregator = SECOND;
  story.read().commit().aggregator = FIRST;
  story.read().commit();
  assert.match(
    await audited(story, owned, withheld(story, 3)),
    /^never committed: index 10:.*FAILED/ms,
  );
});

test("an absence cannot be forged", async () => {
  const story = aggregated();
  const digest = toHex(createHash("sha256").update(story.rounds[4]!.path.entry!).digest());
  const { siblings, other } = JSON.parse(story.rounds[5]!.line);
  for (const forged of [
    {},
    { other: { device: DEVICE, digest } },
    { other: { device: OWNER, digest } },
    { siblings, other },
  ]) {
    const lines = withheld(story, 2, (line) =>
      JSON.stringify({ ...JSON.parse(line), entry: undefined, ...forged }),
    );
    assert.match(await audited(story, owned, lines), /FAILED: .* 1 not on chain, .*1 unaccounted/);
  }
});

test("a second version shows, whichever round is left out, and under a round's old number too", async () => {
  const story = aggregated();
  rewrite(story);
  const first = story.rounds[4]!;
  assert.match(await audited(story, owned), /^conflict: .* two versions.*FAILED/ms);
  const hidden = () => story.exported().filter((line) => line !== first.line);
  assert.match(await audited(story, owned, hidden()), /FAILED: .* 1 unaccounted/);
  story.round(FIRST, undefined, first.number);
  assert.match(await audited(story, owned, hidden()), /FAILED: .* 1 unaccounted/);
});

test("a signature counts only from the device, for this chain, contract and aggregator", async () => {
  const stranger = signingKey(hashOf("stranger"));
  for (const [elsewhere, key] of [
    [{ chainId: 1n }],
    [{ contract: OWNER }],
    [{ aggregator: SECOND }],
    [{}, stranger],
  ] as const) {
    const story = aggregated();
    const honest = story.batches.at(-1)!;
    rewrite(story, FIRST, (commitment, aggregator) =>
      signed(commitment, aggregator, elsewhere, key),
    );
    assert.match(await audited(story, owned), /^not on chain: .*FAILED/ms);
    const { anchor, leaves } = story.batches.at(-1)!;
    const forged = {
      ...story.facts.at(-1)!,
      bytes: leaves.at(-1)!,
      block: anchor.block,
      round: story.rounds.at(-1),
    };
    assert.match(
      await verified(story, {}, story.proofOf(forged)),
      /^invalid: the device did not sign/,
    );
    // What the device did not sign cannot spoil its true history either.
    story.batches.splice(-1, 1, honest);
    assert.match(await audited(story, owned), /^PASSED: 6 readings/m);
  }
});

test("a second aggregator shows if it is not mentioned, and does not count if it is named late", async () => {
  const unmentioned = aggregated().term("opened", SECOND);
  unmentioned.recommit(unmentioned.batches[0]!, true, SECOND);
  unmentioned.attest(
    {
      type: "withdrawn",
      corrects: [
        unmentioned.attest(
          { version: 2, type: "aggregator-opened", aggregator: SECOND },
          ZERO_ADDRESS,
        ),
      ],
    },
    ZERO_ADDRESS,
  );
  const lines = unmentioned
    .term("closed", SECOND)
    .exported()
    .filter((line) => !line.includes(SECOND));
  assert.match(await audited(unmentioned, owned, lines), /FAILED: .* 1 unaccounted/);

  for (const ends of [[], ["opened", "closed", "opened"], ["closed", "opened"]] as const) {
    const late = aggregated();
    for (const end of ends) late.term(end, SECOND);
    late.aggregator = SECOND;
    late.read().commit().term("opened", SECOND);
    assert.match(await audited(late, owned), /had no term in block.*FAILED/s);
    assert.match(await verified(late, owned), /^invalid: the owner had no term open/);
    assert.match(await verified(late, { aggregators: [FIRST] }), /^invalid: it is for aggregator/);
    assert.equal(await verified(late, { ...owned, aggregators: [SECOND] }), "valid");
  }
});

test("a lost round spoils no audit that starts after it", async () => {
  const story = aggregated().term("closed", FIRST).term("opened", SECOND);
  const fromBlock = story.chain.head.number;
  story.aggregator = SECOND;
  const lines = withheld(story.clock().read().commit(), 2, () => "");
  assert.match(await audited(story, owned, lines), /^FAILED/m);
  assert.match(await audited(story, { ...owned, fromBlock }, lines), /^PASSED: 1 reading/m);
});

test("an aggregator's rounds are read once, however many devices are checked", async () => {
  const story = aggregated();
  let searches = 0;
  const rpc = balancer(story.chain, ({ params }) => {
    searches += Number(params[0]?.topics?.[1] === topicOf(FIRST));
    return {};
  });
  const devices = [DEVICE, hashOf("b", 20), hashOf("c", 20)];
  const reports = await auditAll(filesOf(story.exported()), {
    ...expected,
    ...owned,
    rpc,
    devices,
  });
  assert.deepEqual(
    reports.map(({ verdict }) => verdict),
    ["passed", "failed", "failed"],
  );
  assert.equal(searches, 1);
});

test("a proof from an export is valid, and needs each part of its round", async () => {
  const story = aggregated();
  const proof = await proofFromExport(filesOf(story.exported()), DEVICE, 5);
  assert.equal(await verified(story, owned, formatProof(proof)), "valid");
  const { round, roundPath, roundEntry } = proof;
  for (const change of [
    ...[{ round: undefined }, { roundPath: undefined }, { round: { ...round!, number: 1 } }],
    ...[{ roundPath: roundPath!.slice(1) }, { roundEntry: roundEntry + roundEntry!.slice(2) }],
    { round: undefined, roundPath: undefined, roundEntry: undefined },
  ]) {
    assert.match(await verified(story, {}, formatProof({ ...proof, ...change })), /^invalid/);
  }
});
