import { formatTime } from "../../common/units.js";
import type { Blocks } from "../../eth/log-search.js";
import type { BlockStamp } from "../../eth/past.js";
import type { Hex } from "../../protocol/bytes.js";
import { ChainView, type ViewOptions } from "../chain-view.js";
import { chooseDevices } from "../devices.js";
import { isWindow, type Range, type Window } from "../final-batch.js";
import { type AnchoredRecord, readRecords, readTerms, type Term } from "../owner-records.js";
import { Ownership } from "../ownership.js";
import { CannotCheckError } from "../verdict.js";
import { type Committed, readCommitments } from "./commitments.js";
import { type AuditVerdict, type Finding, Findings } from "./findings.js";
import { findHoles, findHolesInWindow, type Lost } from "./holes.js";
import { dateLeaves, LeafState, type Stream } from "./leaves.js";
import { type ExportFile, type ExportFiles, readExports } from "./lines.js";
import { Matcher, readerFor } from "./matcher.js";
import { type AuditedLeaf, type Bounds, judgeStream, type StreamSummary } from "./readings.js";
import { findUnaccounted, Rounds } from "./rounds.js";
import { hasBlock, hasStream, indicesIn, type Scope, touches } from "./scope.js";
import { Survey, surveyFiles } from "./survey.js";
import { narrowToEdges } from "./window.js";

const LACKS = ["missing", "altered", "unverifiable", "never committed", "no edge"] as const;

export interface AuditOptions extends ViewOptions, Window {
  device: Hex;
  files: ExportFiles;
  /** With `fromBlock`, these narrow the scope. Whatever else the files hold must still be true. */
  range?: Range;
  /** "export" takes the block at which the files say that they end. */
  toBlock?: number | "export";
  owner?: Hex;
  /** All their rounds count, besides those in the owner's terms. */
  aggregators?: Hex[];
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
  /** Up to here, the chain was searched for the owner's records and, but for a window, direct commits. */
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

/** What is settled before any device is judged. */
interface Context {
  chain: ChainView;
  options: SharedOptions;
  terms: Term[];
  /** The scope's first block. For a window, it is the first whose time is not before it. */
  fromBlock: number;
}

function scopeOf(context: Context, exportEnd?: number): Scope {
  const { chain, options, fromBlock } = context;
  const { range: { stream, from, to } = {}, toBlock: asked, since, until } = options;
  const finalBlock = chain.final.number;
  const toBlock = asked === "export" ? exportEnd : (asked ?? finalBlock);
  if (toBlock === undefined) {
    throw new CannotCheckError("the files do not say at which block they end; give its number");
  }
  if (Math.max(fromBlock, toBlock) > finalBlock) {
    const block = Math.max(fromBlock, toBlock);
    throw new CannotCheckError(`block ${block} is past the node's last final block, ${finalBlock}`);
  }
  if (fromBlock > toBlock) throw new CannotCheckError("the first block is past the last");
  if ((from ?? 0) > (to ?? Infinity))
    throw new CannotCheckError("the first index is past the last");
  const byItself = until === undefined ? "chain" : "edge";
  const endedBy = asked === undefined ? byItself : asked === "export" ? asked : "user";
  return { stream, from, to, since, until, fromBlock, toBlock, endedBy, aggregators: [] };
}

function checkWindow({ since, until, range = {} }: SharedOptions, { final }: ChainView): void {
  if (Object.values(range).some((value) => value !== undefined)) {
    throw new CannotCheckError("a window covers every stream and index, so it takes no range");
  }
  if (!((since ?? 0) <= (until ?? Infinity)))
    throw new CannotCheckError("the window ends before it starts");
  if ((until ?? since ?? 0) < final.time) return;
  throw new CannotCheckError(
    `the node's last final block is from ${formatTime(final.time)}, which is not past the window`,
  );
}

/** If `isStartUnknown`, earlier batches may lie in rounds that are before the scope and not shown. */
function findAbsent(of: Stream, findings: Findings, isStartUnknown: boolean): void {
  const { batches, leaves, scope } = of;
  const { from = 0, to = Infinity, toBlock } = scope;
  const stream = batches[0]?.stream as Hex;
  if (!hasStream(scope, stream) || !batches.some(({ block }) => hasBlock(scope, block))) return;
  const uncommitted = (first: number, last: number) => {
    const why = `the chain has no commitment for it, up to block ${toBlock}`;
    if (first <= last) findings.add("never committed", why, stream, first, last);
  };
  let next = from;
  if (isStartUnknown && scope.from === undefined) {
    next = (batches.find(({ block }) => hasBlock(scope, block)) as Committed).first;
  }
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

/** Whether a leaf that the scope needs is not shown. That is reported as such, and not as a hole. */
const lacksLeaves = ({ counts }: Findings): boolean =>
  LACKS.some((kind) => counts[kind] !== undefined);

/** Checks that all which the scope needs is there. `closing` has a window's right edge. */
function checkWhole(matcher: Matcher, streams: Stream[], scope: Scope, closing?: Stream): void {
  const { findings, unaccounted } = matcher;
  const lacksEdge = scope.until !== undefined && !closing;
  if (lacksEdge) {
    const why = "no clock leaf names a block after the window, so more of its readings may exist";
    findings.add("no edge", why);
  }
  findUnaccounted(unaccounted, scope, findings);
  const isStartUnknown = unaccounted.some(({ log }) => log.blockNumber < scope.fromBlock);
  for (const stream of streams) findAbsent(stream, findings, isStartUnknown);
  const isTouched = (stream: Stream) =>
    stream.batches.some((batch) => touches(stream.scope, batch));
  if (!lacksEdge && !streams.some(isTouched)) {
    findings.add("never committed", "the device has no final commitment in this scope");
  }
}

function noteAhead({ ahead, findings }: Matcher, scope: Scope, finalBlock: number): void {
  const mayNeed =
    scope.endedBy === "chain" ||
    findings.counts["no edge"] ||
    (isWindow(scope) && findings.counts["never committed"]);
  for (const { stream, first, count, block } of ahead) {
    const why = `it is said to be in block ${block}, and the node's last final block is ${finalBlock}`;
    const kind = mayNeed && hasStream(scope, stream) ? "not final" : "unchecked";
    findings.add(kind, why, stream, first, first + count - 1);
  }
}

async function judge(
  context: Context,
  matcher: Matcher,
  lastSearched: number,
  records?: AnchoredRecord[],
): Promise<AuditReport> {
  const { chain, options, terms } = context;
  const { device, commitments, leaves, findings, exportEnd } = matcher;
  const { maxSilenceMs, onLeaf } = options;
  const finalBlock = chain.final.number;
  const scope = scopeOf(context, exportEnd);
  scope.toBlock = Math.min(scope.toBlock, lastSearched);
  const all: Stream[] = [...commitments.streams.values()].map((batches) => ({
    batches,
    leaves,
    scope,
  }));
  for (const stream of all) dateLeaves(stream);
  const named = [...leaves.details].flatMap(([slot, { block = Infinity }]) =>
    leaves.states[slot] === LeafState.verified && block <= finalBlock ? block : [],
  );
  const blocks = await chain.blocks(named);
  const closing = isWindow(scope) ? narrowToEdges(all, scope, blocks) : undefined;
  const overlapping = terms.filter(
    ({ opened, closed }) => opened <= scope.toBlock && closed > Math.max(opened, scope.fromBlock),
  );
  scope.aggregators = [...new Set(overlapping.map(({ aggregator }) => aggregator))];

  checkWhole(matcher, all, scope, closing);
  noteAhead(matcher, scope, finalBlock);
  const lost = isWindow(scope)
    ? findHolesInWindow(lacksLeaves(findings) ? [] : all, closing, scope, findings, maxSilenceMs)
    : findHoles(all, findings, maxSilenceMs);

  const ownership = records && new Ownership(records);
  const bounds: Bounds[] = [];
  const streams = all
    .map((stream) => judgeStream(stream, { blocks, ownership, findings, bounds, onLeaf }))
    .filter((summary) => summary.batches > 0);

  const isToTheEnd =
    !scope.stream && (scope.to ?? scope.until) === undefined && scope.endedBy !== "user";
  const retiredIn = ownership?.retiredIn ?? Infinity;
  if (isToTheEnd && retiredIn <= scope.toBlock && !streams.at(-1)?.ended) {
    const why = "its owner retired it, yet its stream has no end, so a tail may be withheld";
    findings.add("not ended", why, streams.at(-1)?.stream);
  }

  const leftOut = countLeftOut(isWindow(scope) ? [] : all.flatMap(({ batches }) => batches), scope);
  const { time } = (await chain.blocks([scope.toBlock]))[scope.toBlock] as BlockStamp;
  const verdict = findings.verdict(options.failOnHoles || isWindow(scope));
  return {
    ...{ verdict, passed: verdict === "passed", device, scope },
    ...{ block: scope.toBlock, time, finalBlock },
    ...{ leftOut, exportEnd, readings: streams.reduce((sum, { readings }) => sum + readings, 0) },
    ...{ lost, streams, owner: options.owner, records },
    ...{ counts: findings.counts, findings: findings.listed, unlisted: findings.unlisted, bounds },
  };
}

async function openContext(options: SharedOptions): Promise<Context> {
  const { owner, aggregators = [], since = 0, toBlock } = options;
  const chain = await ChainView.open(options);
  if (isWindow(options)) checkWindow(options, chain);
  const fromBlock = isWindow(options)
    ? since && (await chain.firstBlockFrom(since))
    : (options.fromBlock ?? 0);
  const terms = aggregators.map((aggregator) => ({ aggregator, opened: 0, closed: Infinity }));
  const context = { chain, options, terms, fromBlock };
  // A scope that cannot be checked is refused before the long part.
  if (toBlock !== "export") scopeOf(context);
  if (owner) terms.push(...(await readTerms(chain, owner)));
  return context;
}

/**
 * The blocks to search. A window needs only those between its edges. The files say where these are,
 * and if they lie, an edge is not found.
 */
function blocksToSearch({ chain, options, fromBlock }: Context, surveys: Survey[]): Blocks {
  const { until, toBlock } = options;
  const finalBlock = chain.final.number;
  if (!isWindow(options)) return [0, finalBlock];
  const first = surveys.reduce((block, { firstBlock }) => Math.min(block, firstBlock), fromBlock);
  if (until === undefined || toBlock !== undefined) return [first, finalBlock];
  const last = surveys.reduce((block, { lastBlock }) => Math.max(block, lastBlock), fromBlock);
  return [first, Math.min(last, finalBlock)];
}

/**
 * Checks exports against what some devices committed in final blocks. Each is named by its address,
 * or by a serial in the owner's records. With no names, they are all that the owner has attested.
 */
export async function auditDevices(
  names: string[] | undefined,
  options: SharedOptions,
): Promise<AuditReport[]> {
  const { chainId, owner, onProgress } = options;
  const context = await openContext(options);
  const { chain, terms } = context;
  const devices = await chooseDevices(
    names,
    options,
    owner ? () => readRecords(chain, owner) : undefined,
  );
  const records = owner ? await readRecords(chain, owner, devices) : undefined;
  const progress = (stage: string) => (done: number) => onProgress?.({ stage, done });

  const files: ExportFile[] = [];
  for await (const file of options.files) files.push(file);
  const surveys = new Map(devices.map((device) => [device, new Survey()]));
  const isSurveyed = terms.length > 0 || isWindow(options);
  const lines = isSurveyed && (await surveyFiles(files, surveys, progress("Reading lines")));
  const rounds = await Rounds.read(chain, terms, blocksToSearch(context, [...surveys.values()]));

  const setting = {
    ...{ chainId, finalBlock: chain.final.number, keepsEntries: options.onLeaf !== undefined },
    terms: owner || terms.length > 0 ? terms : undefined,
  };
  const matchers = new Map<Matcher, Blocks>();
  for (const [device, survey] of surveys) {
    const findings = new Findings();
    const within = blocksToSearch(context, [survey]);
    const { anchored, unaccounted } = await rounds.account(device, survey.claims, findings);
    const commitments = await readCommitments(chain, device, anchored, findings, within);
    matchers.set(new Matcher(setting, device, commitments, unaccounted, findings), within);
  }
  const checked = await readExports(
    files,
    readerFor([...matchers.keys()]),
    progress("Checking lines"),
  );
  if (isSurveyed && checked !== lines) {
    throw new CannotCheckError("the files must be read twice, and one changed or is a pipe");
  }

  const reports: AuditReport[] = [];
  for (const [matcher, [, lastSearched]] of matchers) {
    reports.push(await judge(context, matcher, lastSearched, records?.get(matcher.device)));
  }
  return reports;
}

export const audit = async (options: AuditOptions): Promise<AuditReport> =>
  (await auditDevices([options.device], options))[0] as AuditReport;
