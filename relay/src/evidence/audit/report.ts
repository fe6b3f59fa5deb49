import { formatDuration, formatTime, plural, printable } from "../../common/units.js";
import { describeRecord } from "../owner-records.js";
import type { AuditReport, StreamSummary } from "./audit.js";
import type { Finding } from "./findings.js";
import type { Bounds } from "./timeline.js";

const indices = (first?: number, last?: number): string =>
  first === last ? `index ${first}` : `indices ${first} to ${last}`;

function describeStream(
  { stream, batches, readings, ended }: StreamSummary,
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
    lines.push(`  the chain dates each of those between to within ${formatDuration(widest)}`);
  }
  return lines;
}

function describeFinding({ kind, why, stream, first, last }: Finding, nameStream: boolean): string {
  const place = [nameStream && stream, first !== undefined && indices(first, last)].filter(Boolean);
  return printable([kind, ...(place.length > 0 ? [place.join(" ")] : []), why].join(": "));
}

export function formatReport(report: AuditReport): string {
  const { streams, records = [], findings, counts, bounds } = report;
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
  const tally = Object.entries(counts).map(([kind, count]) => `${count} ${kind}`);
  const verified = `${plural(report.readings, "reading")} verified`;
  const isKnown = ({ stream }: Finding) => streams.length === 1 && streams[0]?.stream === stream;
  return [
    `Device ${report.device}, up to block ${report.block}`,
    ...records.map((record) => `Owner: ${describeRecord(record)}`),
    ...streams.flatMap((stream) => describeStream(stream, bounds)),
    ...findings.map((finding) => describeFinding(finding, !isKnown(finding))),
    ...(total > findings.length ? [`and ${total - findings.length} more`] : []),
    `${report.passed ? "PASSED" : "FAILED"}: ${[verified, ...tally].join(", ")}`,
  ].join("\n");
}
