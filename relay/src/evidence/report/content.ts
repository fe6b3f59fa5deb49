// What a report says. It comes from an audit's results and its verified leaves, and nothing else.
import type { Hex } from "../../protocol/bytes.js";
import type { AuditReport } from "../audit/audit.js";
import type { AuditedLeaf } from "../audit/readings.js";
import { type Figures, figuresOf, type Point } from "./figures.js";
import { appliesTo, describeRange, type Limit, strictest } from "./limits.js";
import { samplesOf } from "./samples.js";

export interface Series extends Figures {
  name: string;
  unit: string;
  limit?: Limit;
  points: Point[];
  /** The device's readings that have no sample of it, as when a probe has failed. */
  absentFrom: number;
}

export interface DeviceContent {
  audit: AuditReport;
  /** Those with a limit come first. */
  series: Series[];
  /** Readings in which no number was found. */
  withoutSamples: number;
}

/** What the user chose. The node's URL is not among it, as that often holds a key. */
export interface ReportOptions {
  chainId: bigint;
  contracts: Hex[];
  limits?: Limit[];
  title?: string;
}

export interface ReportContent extends ReportOptions {
  devices: DeviceContent[];
  /** Why the limits may not do what the user meant. */
  warnings: string[];
}

/** Numbers each stretch of a device's leaves that has no hole and lacks no leaf. */
function runsOf(leaves: AuditedLeaf[], { findings }: AuditReport): number[] {
  const holeEnds = new Set(
    findings.filter(({ kind }) => kind === "hole").map(({ stream, last }) => `${stream} ${last}`),
  );
  let run = 0;
  return leaves.map(({ entry: { stream, index } }, i) => {
    const previous = leaves[i - 1]?.entry;
    const follows = previous?.stream === stream && previous.index === index - 1;
    if (!follows || holeEnds.has(`${stream} ${index}`)) run++;
    return run;
  });
}

interface Gathered extends Pick<Series, "name" | "unit" | "points"> {
  undated: number[];
  readings: Set<number>;
}

function deviceContent(audit: AuditReport, leaves: AuditedLeaf[], limits: Limit[]): DeviceContent {
  const runs = runsOf(leaves, audit);
  const found = new Map<string, Gathered>();
  let withSamples = 0;
  for (const [i, leaf] of leaves.entries()) {
    const samples = samplesOf(leaf.entry, leaf.time);
    if (samples.length > 0) withSamples++;
    for (const { name, unit, time, value } of samples) {
      const key = `${unit.length} ${unit}${name}`;
      const series = found.get(key) ?? { name, unit, points: [], undated: [], readings: new Set() };
      found.set(key, series);
      series.readings.add(i);
      if (time === undefined) series.undated.push(value);
      else series.points.push({ time, value, run: runs[i] as number });
    }
  }
  const series = [...found.values()].map(({ name, unit, points, undated, readings }): Series => {
    const limit = strictest(
      limits.filter((each) => appliesTo(each, { name, unit }, found.size === 1)),
    );
    points.sort((a, b) => a.time - b.time);
    const absentFrom = audit.readings - readings.size;
    return { name, unit, limit, points, absentFrom, ...figuresOf(points, undated, limit) };
  });
  const rank = ({ limit, samplesOutOfRange }: Series) =>
    (limit ? 1 : 0) + (samplesOutOfRange ? 1 : 0);
  series.sort((a, b) => rank(b) - rank(a));
  return { audit, series, withoutSamples: audit.readings - withSamples };
}

/** A limit that was applied to nothing must not look like one that was kept. */
function warningsOf(devices: DeviceContent[], limits: Limit[]): string[] {
  const isUsed = (limit: Limit) =>
    devices.some(({ series }) =>
      series.some((each) => appliesTo(limit, each, series.length === 1)),
    );
  const unused = limits.filter((limit) => !isUsed(limit));
  const unlimited = devices.filter(({ series }) => !series.some(({ limit }) => limit));
  return [
    ...unused.map((limit) =>
      limit.name
        ? `No series has the name or unit "${limit.name}", so that limit was not applied.`
        : `The limit ${describeRange(limit)} names no series, and no device has just one, so it was not applied.`,
    ),
    ...(unused.length < limits.length ? unlimited : []).map(
      ({ audit }) => `No limit applies to any reading of device ${audit.device}.`,
    ),
  ];
}

/** Give `onLeaf` to an audit, and then its results to `contentOf`. */
export class ReportBuilder {
  private readonly leaves = new Map<Hex, AuditedLeaf[]>();

  readonly onLeaf = (leaf: AuditedLeaf): void => {
    const own = this.leaves.get(leaf.device);
    if (own) own.push(leaf);
    else this.leaves.set(leaf.device, [leaf]);
  };

  contentOf(audits: AuditReport[], options: ReportOptions): ReportContent {
    const { chainId, contracts, limits = [], title } = options;
    const devices = audits.map((audit) =>
      deviceContent(audit, this.leaves.get(audit.device) ?? [], limits),
    );
    return { chainId, contracts, limits, title, devices, warnings: warningsOf(devices, limits) };
  }
}
