// A shipper drops, cuts, splices and narrows the evidence, and the auditor's node lags and prunes.
// `make shipper` runs many more cases. One that fails names its seed: give it as SEED, with CASES=1.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  type AuditedLeaf,
  type AuditReport,
  audit,
  CannotCheckError,
  formatReport,
  verify,
} from "../../../relay/src/evidence/index.js";
import { type Case, caseOf } from "./shipper/cases.js";
import { CHAIN_ID, NOTARY } from "./shipper/chain.js";
import {
  excuses,
  factsInScope,
  hasPlainHole,
  isProofGood,
  isWindow,
  objections,
} from "./shipper/oracle.js";
import { DEVICE } from "./shipper/story.js";

const CASES = Number(process.env.CASES || 400);
const SEED = Number(process.env.SEED || 1);
const expected = { chainId: CHAIN_ID, contracts: [NOTARY], device: DEVICE };

/** A bug in the verifier is not a verdict. */
function asVerdict(error: Error): CannotCheckError & { report?: AuditReport } {
  const cause = error.cause as Error | undefined;
  if (error instanceof CannotCheckError && !/^(Type|Range)Error/.test(`${cause}`)) return error;
  throw error;
}

const statedIn = ({ scope, finalBlock }: AuditReport) => ({ ...scope, finalBlock });

function checkWindowPass(given: Case, report: AuditReport, handed: AuditedLeaf[]): void {
  const { story, question } = given;
  assert.deepEqual(objections(given, statedIn(report)), []);
  const truly = factsInScope(given, statedIn(report));
  const names = new Set(handed.map(({ entry }) => `${entry.stream} ${entry.index}`));
  const readings = truly.filter(({ kind }) => kind === "reading");
  const isHanded = ({ stream, index }) => names.has(`${stream} ${index}`);
  // A stepped clock can move readings over a window's end, but cannot take any from its middle.
  const first = readings.findIndex(isHanded);
  const kept = readings.slice(first, readings.findLastIndex(isHanded) + 1);
  if (new Set(kept.map(({ stream }) => stream)).size === 1) assert.ok(kept.every(isHanded));
  assert.equal(report.readings, handed.filter(({ entry }) => entry.kind === "reading").length);
  if (story.facts.some(({ time, at }) => time !== at)) return;
  assert.ok(readings.every(isHanded));
  assert.ok(!handed.some(({ time }) => time! < question.since! || time! > question.until!));
  assert.ok(
    !hasPlainHole(truly.filter(({ at }) => at !== question.since && at !== question.until)),
  );
}

function checkPass(given: Case, report: AuditReport): void {
  const { question, story, isNodeSound } = given;
  const stated = statedIn(report);
  const line = formatReport(report).split("\n").at(-1)!;
  const { stream = "all streams", to } = question.range;
  assert.ok(
    line.includes(`from block ${question.fromBlock ?? 0} up to block ${report.block} `),
    line,
  );
  assert.ok(line.includes(stream) && (to === undefined || line.includes(` ${to}, from`)), line);
  if (question.toBlock !== "export")
    assert.equal(report.block, question.toBlock ?? report.finalBlock);
  if (isNodeSound) assert.equal(report.finalBlock, story.chain.head.number);

  assert.deepEqual(objections(given, stated), []);
  const facts = factsInScope(given, stated);
  assert.equal(report.readings, facts.filter(({ kind }) => kind === "reading").length);
  assert.equal(
    report.lost.refused,
    facts.reduce((sum, { refused = 0 }) => sum + refused, 0),
  );
  if (!hasPlainHole(facts)) return;
  assert.match(line, /\d holes?[,;]/);
  assert.ok(!question.failOnHoles);
}

async function checkAudit(given: Case): Promise<string> {
  const { story, question, files, rpc, isTampered, isNodeSound, exportEnd } = given;
  const sources = files.map((text, i) => ({ name: `${i}`, stream: () => [text] }));
  const handed: AuditedLeaf[] = [];
  const onLeaf = (leaf: AuditedLeaf) => handed.push(leaf);
  const outcome = await audit(sources, { ...expected, ...question, rpc, onLeaf }).catch(asVerdict);
  const report = outcome instanceof Error ? outcome.report : outcome;
  if (report?.passed) (isWindow(given) ? checkWindowPass : checkPass)(given, report, handed);
  if (isTampered || report?.passed) return outcome.verdict;

  const finalBlock = report?.finalBlock ?? story.chain.head.number;
  const toBlock = question.toBlock === "export" ? exportEnd : (question.toBlock ?? finalBlock);
  const stated = { fromBlock: question.fromBlock ?? 0, toBlock, finalBlock };
  if ([...objections(given, stated), ...excuses(given)].length > 0) return outcome.verdict;
  if ((question.failOnHoles || isWindow(given)) && report?.counts.hole) return outcome.verdict;
  const said = report ? formatReport(report) : `${outcome}`;
  assert.notEqual(outcome.verdict, "failed", said);
  // A part of a stream may lack the clock leaf that the owner's dates call for.
  assert.ok(!isNodeSound || (question.range.from && report?.counts.undated), said);
  return outcome.verdict;
}

async function checkProof(given: Case): Promise<string> {
  const { story, question, proved, rpc, isNodeSound } = given;
  const { owner, aggregators, fromBlock } = question;
  const options = { ...expected, rpc, owner, aggregators, fromBlock };
  const outcome = await verify(story.proofOf(proved), options).catch(asVerdict);
  const head = story.chain.head.number;
  if (outcome.verdict === "valid") {
    assert.ok(isProofGood(given, outcome.finalBlock ?? head));
    assert.ok(!isNodeSound || (outcome.finalBlock ?? head) === head);
  } else if (outcome.verdict === "invalid") {
    const blocks = story.chain.blocks.slice(isNodeSound ? head : proved.block);
    assert.ok(
      blocks.some(({ number }) => !isProofGood(given, number)),
      outcome.reason,
    );
  } else if (isNodeSound) {
    assert.match(outcome.message, /only an audit/);
  }
  return outcome.verdict;
}

test(`in ${CASES} cases, nothing passes that was not shown, and no honest case fails`, async (t) => {
  const tally: Record<string, number> = {};
  for (let seed = SEED; seed < SEED + CASES; seed++) {
    const given = caseOf(seed);
    try {
      const kind = `${given.isTampered ? "tampered" : "untouched"} export, ${given.isNodeSound ? "sound" : "faulty"} node`;
      const verdict = await checkAudit(given);
      for (const key of [
        `${kind}: ${verdict}`,
        `${isWindow(given) ? "window" : "range"}, ${given.story.rounds.length ? "rounds" : "direct"}: ${verdict}`,
        `proof: ${await checkProof(given)}`,
      ]) {
        tally[key] = (tally[key] ?? 0) + 1;
      }
    } catch (cause) {
      throw new Error(`seed ${seed}, ${JSON.stringify(given.question)}: ${cause.message}`, {
        cause,
      });
    }
  }
  for (const key of Object.keys(tally).sort()) t.diagnostic(`${key}: ${tally[key]}`);
  if (CASES >= 400) assert.ok(Object.keys(tally).length >= 26, "the cases reach each verdict");
});
