// One page of a device's final readings, as charts and as a table.
import { useMemo, useRef } from "preact/hooks";
import type { Entry } from "../../src/evidence/entry.js";
import { samplesOf } from "../../src/evidence/report/samples.js";
import type { DeviceDetail } from "../../src/store/fleet.js";
import type { ReadingPage } from "../../src/transport/http/readings.js";
import { momentsOf, Notice } from "../common/parts.js";
import { usePolled, withQuery } from "./api.js";
import { Chart } from "./chart.js";
import { Failure, Step } from "./controls.js";
import { linkTo, navigate, type Route } from "./route.js";

const PAGE_SIZE = 250;
const MAX_CHARTS = 8;

const precise = (value: number) => `${Number(value.toPrecision(6))}`;

function chartsOf(entries: Entry[]) {
  const series = new Map<string, [time: number, value: number][]>();
  for (const { name, unit, time, value } of entries.flatMap((entry) => samplesOf(entry))) {
    if (time === undefined) continue;
    const title = unit ? `${name}, ${unit}` : name;
    if (!series.has(title)) series.set(title, []);
    series.get(title)?.push([time, value]);
  }
  return [...series].slice(0, MAX_CHARTS).map(([title, points]) => {
    const times = points.sort(([a], [b]) => a - b).map(([time]) => time);
    const values = points.map(([, value]) => value);
    const headline = `${precise(Math.min(...values))} to ${precise(Math.max(...values))}`;
    return { title, headline, times, values };
  });
}

function Row({ entry }: { entry: Entry }) {
  const { stream, index, kind } = entry;
  return momentsOf(entry).map(([when, what], i) => (
    <tr key={when}>
      <td class="number">{i === 0 && index}</td>
      <td class="time">{when}</td>
      <td class="value">
        {kind !== "reading" && <span class="badge">{kind}</span>} {what}
      </td>
      <td class="number">
        {i === 0 && (
          <a href={linkTo({ stream, proof: index })} aria-label={`Proof of index ${index}`}>
            Proof
          </a>
        )}
      </td>
    </tr>
  ));
}

function FindTime({ since }: { since?: string }) {
  const input = useRef<HTMLInputElement>(null);
  const submit = (event: Event) => {
    event.preventDefault();
    navigate({ since: `${input.current?.value}Z`, from: "", stream: "" });
  };
  return (
    <form onSubmit={submit}>
      <label>
        From, in UTC{" "}
        <input ref={input} type="datetime-local" defaultValue={since?.slice(0, 16)} required />
      </label>
      <button type="submit">Find</button>
    </form>
  );
}

function Pager({ page, isLatest }: { page?: ReadingPage; isLatest: boolean }) {
  const to = (from: number | "") => () =>
    navigate({ from, since: "", stream: from === "" ? "" : (page?.stream ?? "") });
  // Going back, a hole at the page's start is stepped over whole.
  const starts = [page?.entries[0]?.index, page?.lost[0]?.first];
  const first = Math.min(...starts.map((index) => index ?? Infinity));
  const hasOlder = first > 0 && first < Infinity;
  return (
    <div class="pager">
      <Step text="Older" go={hasOlder && to(Math.max(0, first - PAGE_SIZE))} />
      <Step text="Newer" go={typeof page?.next === "number" && to(page.next)} />
      <Step text="Latest" go={!isLatest && to("")} />
    </div>
  );
}

export function Readings({ device, route }: { device: DeviceDetail; route: Route }) {
  const { address, streams } = device;
  const { since, stream } = route;
  const from = since ? undefined : (route.from ?? "last");
  const wanted = withQuery(`devices/${address}/readings`, {
    stream,
    from,
    since,
    limit: PAGE_SIZE,
  });
  const { data: page, error, path } = usePolled<ReadingPage>(wanted);
  const charts = useMemo(() => chartsOf(page?.entries ?? []), [page]);

  return (
    <>
      <div class="heading">
        <h3>Final readings</h3>
        {streams.length > 1 && (
          <select
            aria-label="Stream"
            value={stream ?? page?.stream ?? streams.at(-1)}
            onChange={({ currentTarget }) => navigate({ stream: currentTarget.value, from: "" })}
          >
            {streams.toReversed().map((each) => (
              <option key={each} value={each}>{`Stream ${each}`}</option>
            ))}
          </select>
        )}
        <FindTime since={since} />
        <Pager page={page} isLatest={from === "last"} />
      </div>
      <Failure what="the readings" error={error} />
      {page?.lost.map(({ first, last }) => (
        <Notice key={first} tone="bad">
          {`The relay does not have indices ${first} to ${last}: they are lost.`}
        </Notice>
      ))}
      {page?.entries.length === 0 && (
        <Notice tone="">{`This stream has no final readings ${since ? "from that time on" : "here"}.`}</Notice>
      )}
      <div class="charts" aria-busy={path !== wanted}>
        {charts.map((chart) => (
          <Chart key={chart.title} {...chart} format={precise} />
        ))}
      </div>
      {page && page.entries.length > 0 && (
        <div class="card table" aria-busy={path !== wanted}>
          <table>
            <thead>
              <tr>
                <th class="number">Index</th>
                <th>Taken</th>
                <th colSpan={2}>Reading</th>
              </tr>
            </thead>
            <tbody id="readings">
              {(from === "last" ? page.entries.toReversed() : page.entries).map((entry) => (
                <Row key={`${entry.stream} ${entry.index}`} entry={entry} />
              ))}
            </tbody>
          </table>
        </div>
      )}
    </>
  );
}
