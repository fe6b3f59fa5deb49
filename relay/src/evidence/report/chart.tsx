// A series as SVG that needs no script. Places are percentages, so that text keeps its size on any page.
import { scaleLinear, scaleUtc } from "d3-scale";
import type { Series } from "./content.js";
import type { Period, Point } from "./figures.js";

/** However many points there are, the chart is drawn in this many columns. */
const COLUMNS = 1000;
/** The axis ends here, so that its length is finite. A value beyond is drawn at the edge. */
const FARTHEST = 1e300;
const DAY_MS = 86_400_000;

type Scale = (value: number) => number;

const percent = (part: number) => `${(100 * part).toFixed(2)}%`;

/** Each column keeps its first, lowest, highest and last value, so that no spike is lost. */
function pathOf(points: Point[], x: Scale, y: Scale): string {
  const columns: { at: number; run: number; values: [number, number, number, number] }[] = [];
  for (const { time, value, run } of points) {
    const at = Math.round(x(time) * COLUMNS);
    const column = columns.at(-1);
    if (column?.at !== at) columns.push({ at, run, values: [value, value, value, value] });
    else {
      const [first, low, high] = column.values;
      column.values = [first, Math.min(low, value), Math.max(high, value), value];
    }
  }
  return columns
    .map(({ at, run, values }, i) => {
      const [first, ...rest] = values
        .map((value) => Math.round(y(value) * COLUMNS))
        .filter((height, k, all) => height !== all[k - 1]);
      const start = columns[i - 1]?.run === run ? `L${at} ${first}` : `M${at} ${first}h0`;
      return start + rest.map((height) => `V${height}`).join("");
    })
    .join("");
}

function Bands({ periods, x, kind }: { periods: Period[]; x: Scale; kind: string }) {
  const bands: [from: number, to: number][] = [];
  for (const { since, until } of periods) {
    const from = Math.floor(x(since) * COLUMNS);
    const to = Math.max(Math.ceil(x(until) * COLUMNS), from + 2);
    const last = bands.at(-1);
    if (last && from <= last[1]) last[1] = Math.max(last[1], to);
    else bands.push([from, to]);
  }
  const d = bands.map(([from, to]) => `M${from} 0H${to}V${COLUMNS}H${from}Z`).join("");
  return <path class={kind} d={d} />;
}

function describeTick(date: Date): string {
  const [ms, text] = [date.getTime(), date.toISOString()];
  if (ms % DAY_MS === 0) return date.toUTCString().slice(5, 11);
  if (ms % 1000 !== 0) return text.slice(17, 23);
  return text.slice(11, ms % 60_000 === 0 ? 16 : 19);
}

/** `span` is what the report covers. The chart is wider if a point lies outside it. */
export function Chart({ series, span }: { series: Series; span: Period }) {
  const { name, points, minimum, maximum, limit = {}, gaps, excursions } = series;
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last) return null;
  const [since, until] = [Math.min(span.since, first.time), Math.max(span.until, last.time)];
  const levels = [limit.low, limit.high].filter((level) => level !== undefined);
  const onAxis = (value: number) => Math.min(Math.max(value, -FARTHEST), FARTHEST);
  const bottom = onAxis(Math.min(minimum, ...levels));
  const top = onAxis(Math.max(maximum, ...levels));
  const margin = (top - bottom) / 12 || 1;
  const x = scaleUtc([since, until], [0, 1]);
  const y = scaleLinear([bottom - margin, top + margin], [1, 0]).clamp(true);
  const describeValue = y.tickFormat(5, Math.max(top, -bottom) < 1e5 ? "~f" : "~s");
  const unknown = [{ since, until: first.time }, ...gaps, { since: last.time, until }];
  const across = (value: number) => ({ x2: "100%", y1: percent(y(value)), y2: percent(y(value)) });
  return (
    <svg class="plot" role="img" aria-label={`Chart of ${name}, from ${minimum} to ${maximum}`}>
      {y.ticks(5).map((value) => (
        <g key={value}>
          <line class="grid" {...across(value)} />
          <text x="-6" y={percent(y(value))} dy="4" text-anchor="end">
            {describeValue(value)}
          </text>
        </g>
      ))}
      {x.ticks(5).map((date) => (
        <text key={+date} x={percent(x(date))} y="100%" dy="15" text-anchor="middle">
          {describeTick(date)}
        </text>
      ))}
      <svg viewBox={`0 0 ${COLUMNS} ${COLUMNS}`} preserveAspectRatio="none" aria-hidden="true">
        <Bands kind="gap" x={x} periods={unknown.filter((each) => each.until > each.since)} />
        <Bands kind="excursion" x={x} periods={excursions} />
        <path class="values" d={pathOf(points, x, y)} />
      </svg>
      {levels.map((level) => (
        <line key={level} class="limit" {...across(level)} />
      ))}
      <rect class="frame" width="100%" height="100%" />
    </svg>
  );
}
