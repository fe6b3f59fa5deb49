// The proofs and exports that an auditor is handed.

import assert from "node:assert/strict";
import { after } from "node:test";
import { UserError } from "../../../relay/src/common/errors.js";
import { openExports } from "../../../relay/src/common/files.js";
import { connect } from "../../../relay/src/eth/node.js";
import { audit } from "../../../relay/src/evidence/audit/audit.js";
import { exportLines } from "../../../relay/src/evidence/export.js";
import { gatherOffline } from "../../../relay/src/evidence/proof/offline.js";
import { formatProof, parseProof } from "../../../relay/src/evidence/proof/proof.js";
import { verifyProof } from "../../../relay/src/evidence/proof/verify.js";
import { finalBatches, proofFromStore } from "../../../relay/src/store/final-batches.js";
import { saved } from "../../relay/cli/cli.js";
import { EPOCH, History, reading, startWorld } from "../../relay/evidence/history.js";
import { audited, verified } from "../../relay/evidence/shipper/checks.js";
import { AGGREGATORS, Story } from "../../relay/evidence/shipper/story.js";
import { fuzzText } from "./fuzz.js";

const world = await startWorld();
after(() => world.stop());
const { anvil, chainId, contract, store } = world;
const history = new History(world);
const device = history.address;
await history.commit([...(await history.boot(EPOCH)), reading(EPOCH, "a"), reading(EPOCH, "b")]);
const expected = { chainId, contracts: [contract], device };
const node = connect(anvil.url, chainId);

const proof = await proofFromStore(store, device, 2);
proof.offline = await gatherOffline(node, proof);
const blockHash = (await anvil.provider.getBlock(proof.block))!.hash!;
let exported = "";
for await (const batch of finalBatches(store, device)) exported += exportLines(batch);

fuzzText("a damaged proof fails, or says the same", formatProof(proof), async (text) => {
  const parsed = parseProof(Buffer.from(text));
  await verifyProof(parsed, expected, { blockHash });
  assert.equal(formatProof(parsed), formatProof(proof));
});

fuzzText("a damaged export fails its audit, or holds each reading", exported, async (text) => {
  const report = await audit({
    ...expected,
    node,
    finality: 0,
    files: openExports([saved(text, "export")]),
  });
  if (!report.passed) throw new UserError("the audit failed");
  assert.equal(report.readings, 2);
  for (const value of ['"a"', '"b"']) assert.ok(text.includes(value));
});

const story = new Story();
story.aggregator = AGGREGATORS[0];
story.clock().read(2).commit();
for (let i = 0; i < 3; i++) story.round(story.aggregator);
const named = { aggregators: [story.aggregator] };
const inRound = story.proofOf(story.facts.at(-1)!);

fuzzText("a damaged proof from a round fails, or says the same", inRound, async (text) => {
  const verdict = await verified(story, named, text);
  if (verdict !== "valid") throw new UserError(verdict);
  assert.deepEqual(parseProof(Buffer.from(text)), JSON.parse(inRound));
});

fuzzText(
  "a damaged export of rounds fails, or holds each round",
  story.exported().join("\n"),
  async (text) => {
    const report = await audited(story, named, [text]);
    if (!/^PASSED/m.test(report)) throw new UserError(report);
    assert.match(report, /^PASSED: 2 readings/m);
    for (const { number } of story.rounds) assert.match(text, new RegExp(`"round":\\s*${number}`));
  },
);
