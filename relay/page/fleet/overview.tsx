import { useMemo } from "preact/hooks";
import type { FleetView } from "../../src/store/fleet.js";
import { compact, count, duration } from "../common/format.js";
import type { Tone } from "../common/parts.js";
import { Chart } from "./chart.js";
import { navigate } from "./route.js";

export const PERIODS = { 60: "Last hour", 1440: "Last day", 10080: "Last week" };

type Sample = FleetView["samples"][number];

/** Each bar is the sum of `value` over its minutes, divided by the sum of `per` or by those minutes. */
interface Series {
  title: string;
  value: keyof Sample;
  per?: keyof Sample;
  scale?: number;
  format(value: number): string;
}

const SERIES: Series[] = [
  { title: "Readings made final, a minute", value: "readings", format: compact },
  { title: "Mean time to stored", value: "stored_ms", per: "stored", format: duration },
  { title: "Mean time to final", value: "final_ms", per: "finalised", format: duration },
  { title: "Spend, ETH an hour", value: "spent_gwei", scale: 60 / 1e9, format: compact },
];

const TIME_STEPS = [1, 10, 100, 1000, 10_000, 60_000, 600_000, 6e6, 6e7].flatMap((ms) => [
  ms,
  2 * ms,
  5 * ms,
]);

const BARS = 60;
const MINUTE_MS = 60_000;

const sumOf = (samples: Sample[], key: keyof Sample) =>
  samples.reduce((total, sample) => total + sample[key], 0);

const measure = ({ value, per, scale = 1 }: Series, samples: Sample[], minutes: number) =>
  (scale * sumOf(samples, value)) / ((per ? sumOf(samples, per) : minutes) || 1);

function chartsOf({ samples, now }: FleetView, minutes: number) {
  const barMs = (minutes / BARS) * MINUTE_MS;
  const start = now - (now % MINUTE_MS) + MINUTE_MS - BARS * barMs;
  const times = Array.from({ length: BARS }, (_, i) => start + i * barMs);
  const bars = times.map((): Sample[] => []);
  for (const sample of samples) bars[Math.floor((sample.minute - start) / barMs)]?.push(sample);
  return SERIES.map((series) => ({
    title: series.title,
    format: series.format,
    steps: series.format === duration ? TIME_STEPS : undefined,
    headline: series.format(measure(series, samples, minutes)),
    times,
    values: bars.map((own) => measure(series, own, minutes / BARS)),
  }));
}

export const countDevices = (statuses: FleetView["statuses"]): number =>
  statuses.reduce((sum, each) => sum + each.count, 0);

export function Tiles({ figures }: { figures: [name: string, value: string, tone?: Tone][] }) {
  return (
    <dl class="tiles">
      {figures.map(([name, value, tone = ""]) => (
        <div key={name} class={`card ${tone}`}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Overview({ fleet, minutes }: { fleet: FleetView; minutes: number }) {
  const { statuses, backlog, samples } = fleet;
  const stuck = countDevices(statuses.filter(({ isStuck }) => isStuck));
  const working = countDevices(statuses.filter(({ status }) => status === "ok"));
  const charts = useMemo(() => chartsOf(fleet, minutes), [fleet, minutes]);
  return (
    <>
      <Tiles
        figures={[
          ["Devices", count(countDevices(statuses))],
          ["Working", count(working), "good"],
          ["Need attention", count(stuck), stuck > 0 ? "bad" : ""],
          ["Backlog on devices", count(backlog)],
          ["Made final in this period", count(sumOf(samples, "readings"))],
        ]}
      />
      <div class="heading">
        <h2>Activity, in UTC</h2>
        <select
          aria-label="Period"
          value={minutes}
          onChange={({ currentTarget }) => navigate({ minutes: currentTarget.value })}
        >
          {Object.entries(PERIODS).map(([value, name]) => (
            <option key={value} value={value}>
              {name}
            </option>
          ))}
        </select>
      </div>
      <div class="charts">
        {charts.map((chart) => (
          <Chart key={chart.title} {...chart} bars />
        ))}
      </div>
    </>
  );
}
