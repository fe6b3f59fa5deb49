import type { Hex } from "../../protocol/bytes.js";
import { ChainView, type ViewOptions } from "../chain-view.js";
import type { Range } from "../final-batch.js";
import { type AnchoredRecord, readRecords } from "../owner-records.js";
import { Ownership } from "../ownership.js";
import { CannotCheckError } from "../verdict.js";
import { type Committed, readCommitments } from "./commitments.js";
import { type AuditVerdict, type Finding, Findings } from "./findings.js";
import { findHoles, type Lost } from "./holes.js";
import { dateLeaves, LeafState, type Stream } from "./leaves.js";
import { type ExportFiles, readExports } from "./lines.js";
import { Matcher, readerFor } from "./matcher.js";
import { type AuditedLeaf, type Bounds, judgeStream, type StreamSummary } from "./readings.js";
import { hasBlock, hasStream, indicesIn, type Scope, touches } from "./scope.js";

export interface AuditOptions extends ViewOptions {
  device: Hex;
  files: ExportFiles;
  /** With `fromBlock`, these narrow the scope. Whatever else the files hold must still be true. */
  range?: Range;
  /** "export" takes the block at which the files say that they end. */
  toBlock?: number | "export";
  owner?: Hex;
  maxSilenceMs?: number;
  failOnHoles?: boolean;
  /** Called for each verified leaf in the scope, in order. With it, all entries are kept in memory. */
  onLeaf?(leaf: AuditedLeaf): void;
}

type SharedOptions = Omit<AuditOptions, "device">;

export interface AuditReport {
  verdict: AuditVerdict;
  passed: boolean;
  device: Hex;
  scope: Scope;
  /** The scope's last block, and its time as Unix time in milliseconds. */
  block: number;
  time: number;
  /** Up to here, the chain was searched for conflicts and for the owner's records. */
  finalBlock: number;
  /** The device's final batches in blocks before and after the scope's, or in other streams. */
  leftOut: { earlier: number; later: number; otherStreams: number };
  /** Where the files say that they end. It is their word, and no more. */
  exportEnd?: number;
  readings: number;
  lost: Lost;
  streams: StreamSummary[];
  owner?: Hex;
  records?: AnchoredRecord[];
  counts: Findings["counts"];
  findings: Finding[];
  /** Findings past the most that are listed. */
  unlisted: number;
  bounds: Bounds[];
}

function scopeOf(options: SharedOptions, finalBlock: number, exportEnd?: number): Scope {
  const { range: { stream, from, to } = {}, fromBlock = 0, toBlock: asked } = options;
  const toBlock = asked === "export" ? exportEnd : (asked ?? finalBlock);
  if (toBlock === undefined) {
    throw new CannotCheckError("the files do not say at which block they end; give its number");
  }
  if (Math.max(fromBlock, toBlock) > finalBlock) {
    const block = Math.max(fromBlock, toBlock);
    throw new CannotCheckError(`block ${block} is past the node's last final block, ${finalBlock}`);
  }
  if (fromBlock > toBlock) throw new CannotCheckError("the first block is past the last");
  const endedBy = asked === undefined ? "chain" : asked === "export" ? asked : "user";
  return { stream, from, to, fromBlock, toBlock, endedBy };
}

function findAbsent({ batches, leaves, scope }: Stream, findings: Findings): void {
  const { from = 0, to = Infinity, toBlock } = scope;
  const stream = batches[0]?.stream as Hex;
  if (!hasStream(scope, stream) || !batches.some(({ block }) => hasBlock(scope, block))) return;
  const uncommitted = (first: number, last: number) => {
    const why = `the chain has no commitment for it, up to block ${toBlock}`;
    if (first <= last) findings.add("never committed", why, stream, first, last);
  };
  let next = from;
  for (const batch of batches.filter(({ block }) => block <= toBlock)) {
    if (hasBlock(scope, batch.block)) uncommitted(next, Math.min(batch.first - 1, to));
    const [first, last] = indicesIn(scope, batch);
    for (let index = first; index <= last; index++) {
      if (leaves.states[batch.slot + index - batch.first] !== LeafState.absent) continue;
      findings.add("missing", "the device committed it, but the export lacks it", stream, index);
    }
    next = Math.max(next, batch.first + batch.count);
  }
  if (scope.to !== undefined) uncommitted(next, to);
}

function countLeftOut(batches: Committed[], scope: Scope): AuditReport["leftOut"] {
  const own = batches.filter(({ stream }) => hasStream(scope, stream));
  return {
    earlier: own.filter(({ block }) => block < scope.fromBlock).length,
    later: own.filter(({ block }) => block > scope.toBlock).length,
    otherStreams: batches.length - own.length,
  };
}

async function judge(
  chain: ChainView,
  matcher: Matcher,
  options: SharedOptions,
  records?: AnchoredRecord[],
): Promise<AuditReport> {
  const { device, commitments, leaves, findings, exportEnd } = matcher;
  const finalBlock = chain.final.number;
  const scope = scopeOf(options, finalBlock, exportEnd);
  const all = [...commitments.streams.values()].map((batches) => ({ batches, leaves, scope }));
  const batches = all.flatMap((stream) => stream.batches);

  for (const { stream, first, count, block } of matcher.ahead) {
    const why = `it is said to be in block ${block}, and the node's last final block is ${finalBlock}`;
    const isAsked = scope.endedBy === "chain" && hasStream(scope, stream);
    findings.add(isAsked ? "not final" : "unchecked", why, stream, first, first + count - 1);
  }
  for (const stream of all) {
    findAbsent(stream, findings);
    dateLeaves(stream);
  }
  const lost = findHoles(all, findings, options.maxSilenceMs);

  const named = [...leaves.details].flatMap(([slot, { block = Infinity }]) =>
    leaves.states[slot] === LeafState.verified && block <= finalBlock ? block : [],
  );
  const blocks = await chain.blocks([scope.toBlock, ...named]);
  const ownership = records && new Ownership(records);
  const bounds: Bounds[] = [];
  const streams = all
    .map((stream) =>
      judgeStream(stream, { blocks, ownership, findings, bounds, onLeaf: options.onLeaf }),
    )
    .filter((summary) => summary.batches > 0);

  const leftOut = countLeftOut(batches, scope);
  if (!batches.some((batch) => touches(scope, batch))) {
    findings.add("never committed", "the device has no final commitment in this scope");
  }
  const isToTheEnd = !scope.stream && scope.to === undefined && scope.endedBy !== "user";
  const retiredIn = ownership?.retiredIn ?? Infinity;
  if (isToTheEnd && retiredIn <= scope.toBlock && !streams.at(-1)?.ended) {
    const why = "its owner retired it, yet its stream has no end, so a tail may be withheld";
    findings.add("not ended", why, streams.at(-1)?.stream);
  }

  const verdict = findings.verdict(options.failOnHoles);
  return {
    ...{ verdict, passed: verdict === "passed", device, scope },
    ...{ block: scope.toBlock, time: blocks[scope.toBlock]?.time as number, finalBlock },
    ...{ leftOut, exportEnd, readings: streams.reduce((sum, { readings }) => sum + readings, 0) },
    ...{ lost, streams, owner: options.owner, records },
    ...{ counts: findings.counts, findings: findings.listed, unlisted: findings.unlisted, bounds },
  };
}

/** Checks exports against what these devices committed in final blocks, reading each file once. */
export async function auditDevices(devices: Hex[], options: SharedOptions): Promise<AuditReport[]> {
  const { chainId, owner, toBlock, onProgress } = options;
  const chain = await ChainView.open(options);
  // A scope that cannot be checked is refused before the long part.
  if (toBlock !== "export") scopeOf(options, chain.final.number);

  const matchers: Matcher[] = [];
  for (const device of devices) {
    const findings = new Findings();
    const commitments = await readCommitments(chain, device, findings);
    const matcher = new Matcher(chainId, chain.final.number, device, commitments, findings);
    if (options.onLeaf) matcher.leaves.entries = new Array(commitments.slots);
    matchers.push(matcher);
  }
  const records = owner ? await readRecords(chain, owner, devices) : undefined;
  await readExports(options.files, readerFor(matchers), (done) =>
    onProgress?.({ stage: "Checking lines", done }),
  );

  const reports: AuditReport[] = [];
  for (const matcher of matchers) {
    reports.push(await judge(chain, matcher, options, records?.get(matcher.device)));
  }
  return reports;
}

export const audit = async (options: AuditOptions): Promise<AuditReport> =>
  (await auditDevices([options.device], options))[0] as AuditReport;
