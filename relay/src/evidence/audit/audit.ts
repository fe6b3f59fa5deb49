import type { ChainNode, Finality } from "../../eth/node.js";
import type { Hex } from "../../protocol/bytes.js";
import { LeafKind } from "../../protocol/leaves.js";
import { ChainView } from "../chain-view.js";
import type { Range } from "../final-batch.js";
import { type AnchoredRecord, readRecords } from "../owner-records.js";
import { Ownership } from "../ownership.js";
import type { Expectation } from "../proof/verify.js";
import { type Committed, readCommitments } from "./commitments.js";
import { type Finding, Findings } from "./findings.js";
import { type ExportFiles, readExports } from "./lines.js";
import { LeafState, type Leaves, Matcher } from "./matcher.js";
import { type Bounds, dateLeaves, findBounds, findHoles, verifiedLeaves } from "./timeline.js";

export interface AuditOptions extends Expectation {
  node: ChainNode;
  finality: Finality;
  files: ExportFiles;
  /** No later than the contract's deployment. */
  fromBlock?: number;
  /** These narrow what the export must hold. Whatever else it holds is checked all the same. */
  range?: Range;
  toBlock?: number;
  owner?: Hex;
  maxSilenceMs?: number;
  failOnHoles?: boolean;
}

export interface StreamSummary {
  stream: Hex;
  batches: number;
  /** Verified, and the user's own. */
  readings: number;
  /** The device closed it, so that no tail can have been withheld. */
  ended: boolean;
}

export interface AuditReport {
  passed: boolean;
  device: Hex;
  /** The last block that was read. */
  block: number;
  readings: number;
  streams: StreamSummary[];
  records?: AnchoredRecord[];
  counts: Findings["counts"];
  findings: Finding[];
  bounds: Bounds[];
}

function findAbsent(
  batches: Committed[],
  leaves: Leaves,
  options: AuditOptions,
  findings: Findings,
): void {
  const { range: { from = 0, to } = {}, toBlock = Infinity } = options;
  const stream = batches[0]?.stream;
  const uncommitted = (first: number, last: number) => {
    const why = "the chain has no final commitment for it";
    if (first <= last) findings.add("never committed", why, stream, first, last);
  };
  let next = from;
  for (const { first, count, slot, block } of batches) {
    if (block > toBlock) continue;
    const last = Math.min(first + count - 1, to ?? Infinity);
    uncommitted(next, Math.min(first - 1, last));
    for (let index = Math.max(first, from); index <= last; index++) {
      if (leaves.states[slot + index - first] !== LeafState.absent) continue;
      findings.add("missing", "the device committed it, but the export lacks it", stream, index);
    }
    next = Math.max(next, first + count);
  }
  if (to !== undefined) uncommitted(next, to);
}

function summarise(
  batches: Committed[],
  leaves: Leaves,
  findings: Findings,
  records?: AnchoredRecord[],
): StreamSummary {
  const stream = batches[0]?.stream as Hex;
  const ownership = records && new Ownership(records);
  const summary = { stream, batches: batches.length, readings: 0, ended: false };
  for (const { batch, index, kind, isReading, isUnix, time } of verifiedLeaves(batches, leaves)) {
    if (summary.ended) findings.add("conflict", "it follows the stream's end", stream, index);
    summary.ended ||= kind === LeafKind.end;
    if (!isReading) continue;
    summary.readings++;
    const why = ownership?.objection({
      time: isUnix ? time : undefined,
      notAfter: batch.time,
      block: batch.block,
      mayBeLater: false,
    })?.why;
    if (why) findings.add("owner", why, stream, index);
  }
  return summary;
}

/** Checks an export against what a device committed in final blocks. */
export async function audit(options: AuditOptions): Promise<AuditReport> {
  const { chainId, device, owner, range = {} } = options;
  const findings = new Findings();
  const chain = await ChainView.open(options);
  const block = chain.final.number;
  const commitments = await readCommitments(chain, device, findings);
  const records = owner ? (await readRecords(chain, owner, [device])).get(device) : undefined;

  const matcher = new Matcher(chainId, device, commitments, findings);
  await readExports(options.files, matcher);
  const { leaves } = matcher;

  const streams: StreamSummary[] = [];
  for (const [stream, batches] of commitments.streams) {
    if ((range.stream ?? stream) === stream) findAbsent(batches, leaves, options, findings);
    dateLeaves(batches, leaves);
    findHoles(batches, leaves, findings, options.maxSilenceMs);
    streams.push(summarise(batches, leaves, findings, records));
  }
  const bounds = await findBounds(chain, commitments.streams.values(), leaves, findings);

  if (!streams.some(({ stream }) => (range.stream ?? stream) === stream)) {
    const what = range.stream ? "stream" : "device";
    findings.add("never committed", `this contract has no final commitment from this ${what}`);
  }
  const isWhole = !range.stream && range.to === undefined && options.toBlock === undefined;
  if (isWhole && records?.some(({ type }) => type === "retired") && !streams.at(-1)?.ended) {
    const why = "its owner retired it, yet its stream has no end, so a tail may be withheld";
    findings.add("not ended", why, streams.at(-1)?.stream);
  }
  const readings = streams.reduce((sum, stream) => sum + stream.readings, 0);
  const { counts, listed, hasFault } = findings;
  const passed = !hasFault && !(options.failOnHoles && counts.hole);
  return { passed, device, block, readings, streams, records, counts, findings: listed, bounds };
}
