import { formatDuration, formatTime, plural, printable } from "../../common/units.js";
import { isWindow, type Window } from "../final-batch.js";
import { describeRecord } from "../owner-records.js";
import type { AuditReport } from "./audit.js";
import type { AuditVerdict, Finding } from "./findings.js";
import type { Firmware } from "./firmware.js";
import type { Bounds, StreamSummary } from "./readings.js";

const indices = (first?: number, last?: number): string =>
  first === last ? `index ${first}` : `indices ${first} to ${last}`;

function describeFirmware({ version, hash, first, last, readings }: Firmware): string {
  const name = [version, hash].filter(Boolean).join(", ") || "that does not name itself";
  return printable(`  ${indices(first, last)}, ${plural(readings, "reading")}: firmware ${name}`);
}

function describeStream(
  { stream, batches, readings, ended, firmware }: StreamSummary,
  all: Bounds[],
): string[] {
  const state = ended ? "ended by the device" : "open, so later readings may exist";
  const lines = [
    `Stream ${stream}: ${plural(readings, "reading")} in ${plural(batches, "batch", "batches")}; ${state}`,
  ];
  const bounds = all.filter((each) => each.stream === stream);
  const bounded = bounds.filter(({ notBefore }) => notBefore !== undefined);
  const [first, last] = [bounded[0], bounds.at(-1)];
  if (first?.notBefore !== undefined) {
    lines.push(`  from index ${first.first} on, written after ${formatTime(first.notBefore)}`);
  }
  if (last) {
    const latest = bounds.reduce((time, { notAfter }) => Math.max(time, notAfter), 0);
    lines.push(`  up to index ${last.last}, written before ${formatTime(latest)}`);
  }
  if (first) {
    const widest = bounded.reduce((ms, b) => Math.max(ms, b.notAfter - (b.notBefore ?? 0)), 0);
    lines.push(`  where a leaf has both bounds, they are at most ${formatDuration(widest)} apart`);
  }
  return [...lines, ...firmware.map(describeFirmware)];
}

function describeFinding({ kind, why, stream, first, last }: Finding, nameStream: boolean): string {
  const place = [nameStream && stream, first !== undefined && indices(first, last)].filter(Boolean);
  return printable([kind, ...(place.length > 0 ? [place.join(" ")] : []), why].join(": "));
}

function describeWindow({ since, until }: Window): string {
  const ends = [
    since !== undefined && `since ${formatTime(since)}`,
    until !== undefined && `until ${formatTime(until)}`,
  ];
  return ends.filter(Boolean).join(" ");
}

function describeScope(report: AuditReport): string {
  const { device, scope, time, leftOut, owner, finalBlock } = report;
  const { stream, from, to, fromBlock, toBlock, endedBy, aggregators } = scope;
  const end = {
    chain: "the last final one",
    user: "as asked",
    export: "where the export says it ends",
    edge: "as far as the window needs",
  };
  const batches = (count: number, which: string) =>
    count > 0 && `${plural(count, "batch", "batches")} ${which}`;
  const omitted = [
    batches(leftOut.earlier, "in earlier blocks"),
    batches(leftOut.later, "in later blocks"),
    batches(leftOut.otherStreams, "of other streams"),
  ].filter(Boolean);
  const range =
    to !== undefined ? indices(from ?? 0, to) : from ? `indices from ${from}` : "all indices";
  return [
    `device ${device}`,
    aggregators.length > 0
      ? `direct commits and rounds of ${aggregators.join(" and ")}`
      : "direct commits only",
    stream ? `stream ${stream}` : "all streams",
    isWindow(scope) ? describeWindow(scope) : range,
    `from block ${fromBlock} up to block ${toBlock} (${formatTime(time)}, ${end[endedBy]})`,
    ...(owner ? [`owner ${owner} as of block ${finalBlock}`] : []),
    ...(omitted.length > 0 ? [`leaving out ${omitted.join(" and ")}`] : []),
  ].join(", ");
}

function tally({ readings, counts, lost, streams, records = [] }: AuditReport): string {
  const unbounded = streams.reduce((sum, stream) => sum + stream.unbounded, 0);
  const loose = streams.reduce((sum, stream) => sum + stream.looselyBounded, 0);
  const late = records.filter((record) => record.late).length;
  return [
    `${plural(readings, "reading")} verified`,
    ...Object.entries(counts).map(([kind, count]) =>
      kind === "hole" ? plural(count, kind) : `${count} ${kind}`,
    ),
    lost.refused > 0 && `${lost.atLeast ? "at least " : ""}${lost.refused} refused`,
    lost.damaged > 0 && `${lost.damaged} damaged`,
    unbounded > 0 && `${unbounded} with no lower bound on their time`,
    loose > 0 && `${loose} with a loose lower bound on their time`,
    late > 0 && `${plural(late, "owner's record")} made after the readings`,
  ]
    .filter(Boolean)
    .join(", ");
}

/** An export ends at some block, and the chain goes on. */
function offerExportEnd({ passed, scope, exportEnd = Infinity }: AuditReport): string[] {
  if (passed || scope.endedBy !== "chain" || exportEnd >= scope.toBlock) return [];
  return [
    `The export says that it ends at block ${exportEnd}. To check only that far, add --to-block export.`,
  ];
}

export function formatReport(report: AuditReport): string {
  const { streams, records = [], findings, unlisted, bounds } = report;
  const isKnown = ({ stream }: Finding) => streams.length === 1 && streams[0]?.stream === stream;
  return [
    `Device ${report.device}, up to block ${report.block}`,
    ...records.map((record) => `Owner: ${describeRecord(record)}`),
    ...streams.flatMap((stream) => describeStream(stream, bounds)),
    ...findings.map((finding) => describeFinding(finding, !isKnown(finding))),
    ...(unlisted > 0 ? [`and ${unlisted} more`] : []),
    ...(report.counts.missing || report.counts.unaccounted ? offerExportEnd(report) : []),
    `${report.verdict.toUpperCase()}: ${tally(report)}; for ${describeScope(report)}`,
  ].join("\n");
}

/** A failure of any device outranks a doubt about another. */
export function verdictOf(reports: AuditReport[]): AuditVerdict {
  const has = (verdict: AuditVerdict) => reports.some((report) => report.verdict === verdict);
  return (["failed", "cannot check"] as const).find(has) ?? "passed";
}

/** Each device's report and, if there are several, a last line for them all. */
export function formatReports(reports: AuditReport[]): string {
  const [first] = reports;
  const each = reports.map(formatReport);
  if (!first || reports.length === 1) return each.join("\n\n");
  const others = reports.filter(({ passed }) => !passed).map(({ device }) => device);
  const readings = reports.reduce((sum, report) => sum + report.readings, 0);
  const holes = reports.reduce((sum, { counts }) => sum + (counts.hole ?? 0), 0);
  const parts = [
    `${reports.length - others.length} of ${reports.length} devices passed`,
    `${plural(readings, "reading")} verified`,
    holes > 0 && plural(holes, "hole"),
    describeWindow(first.scope),
    "each in the scope that its own verdict gives",
  ].filter(Boolean);
  const rest = others.length > 0 ? `; not passed: ${others.join(", ")}` : "";
  return [...each, `${verdictOf(reports).toUpperCase()}: ${parts.join(", ")}${rest}`].join("\n\n");
}
